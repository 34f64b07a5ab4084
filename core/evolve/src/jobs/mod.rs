//! The kinds of job. Each has a module with its options, defaults, checks and plan.

mod album;
mod compose;
mod discover;
mod kind;
mod recipes;
mod request;
mod sample;
mod sizing;
mod train;
mod wishes;
mod work;

pub use album::Album;
pub use compose::{Compose, Effort, FitnessKind, Init};
pub use discover::Discover;
pub use kind::JobKind;
pub use recipes::{Choices, Recipe, Schedule, Settings, Variant};
pub use request::{JobReport, JobRequest};
pub use sample::Sample;
pub use train::{BOOK_BREAK, Train};
pub use tunefinch_lstm::{Architecture, CellKind, Optimiser};
pub use wishes::Wishes;
pub use work::Work;
