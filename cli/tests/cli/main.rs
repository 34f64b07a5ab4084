//! Runs the built command as a user would.

mod album;
mod backups;
mod bad_input;
mod cluster;
mod controls;
mod explorer;
mod faults;
mod format_1;
mod golden;
mod guards;
mod instruments;
mod lstm;
mod manual;
mod operation;
mod outside;
mod sandbox;
mod sounds;
mod steering;
mod tunes;
