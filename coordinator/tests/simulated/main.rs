//! The real scheduler, store and tasks, with the network and the clock simulated.

mod cluster;
mod faults;
mod jobs;
mod nodes;
mod removal;
mod restoring;
mod scales;
mod scheduling;
