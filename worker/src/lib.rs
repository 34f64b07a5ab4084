//! The loop by which nodes pull tasks, and the worker that runs searches with it on rayon.

mod assignment;
mod backoff;
mod blobs;
mod libraries;
mod pull;
mod searcher;

pub use assignment::{Assignment, TaskError};
pub use backoff::backoff;
pub use blobs::BlobCache;
pub use pull::{NodeError, Runner, pull_tasks};
pub use searcher::run_worker;
