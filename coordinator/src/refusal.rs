//! Why the coordinator will not do what a call asks.

use tunefinch_evolve::{BadOutcome, EntryId, JobId, Name};

/// The coordinator's reason for refusing a call, which changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("there is no job {0}")]
    NoJob(JobId),
    #[error("there is no style named '{0}'")]
    NoStyle(Name),
    #[error("there is no archive named '{0}'")]
    NoArchive(Name),
    #[error("no sound or tune has the id {0}")]
    NoEntry(String),
    #[error("several entries have an id that starts {0}, such as {1} and {2}; give more of it")]
    AmbiguousId(String, EntryId, EntryId),
    #[error(
        "archive '{0}' compares sounds by how they move or answer inputs, which is known only \
         of its own"
    )]
    NotComparable(Name),
    #[error("{0} is a tune, not a sound")]
    NotASound(String),
    #[error("a style named '{0}' already exists; pass --force to replace it")]
    StyleExists(Name),
    #[error("the built-in style cannot be removed")]
    BuiltIn,
    #[error(
        "archive '{0}' belongs to another search method, which measures sounds differently; \
         name another with --archive"
    )]
    OtherMethod(Name),
    #[error("{0} jobs are already under way, which is the limit")]
    TooManyJobs(usize),
    #[error(
        "job {0} came unfinished from a backup, which holds no checkpoints, so it cannot go on"
    )]
    NoCheckpoints(JobId),
    #[error(
        "job {job} was started by release {release}, and this release has another algorithm for \
         it, so it cannot go on; what it found is kept"
    )]
    OtherAlgorithm { job: JobId, release: String },
    #[error(
        "archive '{0}' holds sounds of another search method than the backup's; restore \
         into another home"
    )]
    OtherMethodInBackup(Name),
    #[error("the result is refused because {0}")]
    BadResult(BadOutcome),
}
