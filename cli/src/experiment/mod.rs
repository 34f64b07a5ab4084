//! Reruns of the papers' experiments.

pub mod sounds;
pub mod survey;
mod table;
pub mod tunes;

pub use table::Table;
