//! Runs the built command as a user would.

mod album;
mod backups;
mod bad_input;
mod cluster;
mod controls;
mod damage;
mod delivery;
mod explorer;
mod faults;
mod format_1;
mod golden;
mod guards;
mod homes;
mod instruments;
mod lstm;
mod manual;
mod operation;
mod outside;
mod removal;
mod sandbox;
mod secrets;
mod sounds;
mod steering;
mod tunes;
