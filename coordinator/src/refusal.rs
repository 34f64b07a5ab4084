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
    #[error("job {job} is training a style named '{name}'; choose another name, or cancel it")]
    StyleInTraining { name: Name, job: JobId },
    #[error(
        "another style has taken the name '{0}', which this job may not replace; export that one \
         if it is wanted, remove it with `tunefinch style remove {0}`, and resume the job"
    )]
    StyleNameTaken(Name),
    #[error(
        "job {0} has this idempotency key, and was asked for something else; use a new key, or none"
    )]
    KeyReused(JobId),
    #[error("job {0} is under way; first stop it with `tunefinch jobs cancel {0}`")]
    UnderWay(JobId),
    #[error(
        "job {0} is unfinished, and would go on from entries that this removes; first let it \
         finish, or forget it with `tunefinch jobs remove {0}`, which keeps what it found"
    )]
    NeededByJob(JobId),
    #[error("entries have been removed since this listing began; start it again")]
    StaleListing,
    #[error("a backup, a restore or a check is reading the store; try again when it is done")]
    StoreInUse,
    #[error("this coordinator serves no explorer; run `tunefinch explore` without --link")]
    NoExplorer,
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
