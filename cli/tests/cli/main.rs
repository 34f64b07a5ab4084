//! Runs the built command as a user would.

mod album;
mod bad_input;
mod cluster;
mod controls;
mod instruments;
mod lstm;
mod outside;
mod sandbox;
mod sounds;
mod steering;
mod tunes;
