//! All that a program needs to use tunefinch: a link to a cluster, jobs and their results, and
//! the files that go in and come out. Nothing here prints; an [`Observer`] hears of progress.
//!
//! `examples/album.rs` makes an album in a few lines.

pub mod album;
pub mod backups;
pub mod books;
mod cluster;
pub mod corpus;
pub mod entries;
mod error;
mod events;
pub mod experiment;
pub mod exports;
pub mod files;
pub mod json;
pub mod networks;
pub mod node;
mod options;
pub mod play;
pub mod plot;
pub mod recordings;
pub mod removals;
pub mod sounds;
pub mod staging;
pub mod styles;
mod tracker;
pub mod tunes;

use tunefinch_coordinator::wording;

pub use cluster::Cluster;
pub use error::{Error, Result, SurveyError};
pub use events::{Event, Observer};
pub use options::ClusterOptions;
pub use tracker::{HeldJobs, JobTracker};
pub use wording::{counted, listed};
