//! Checks, backs up and restores a store while it is being served.

mod format;
mod restore;
mod verify;
mod write;

use std::io;

use tunefinch_evolve::{ContentHash, Name};
use tunefinch_proto::ArchiveSize;

pub use format::inspect;
pub(crate) use restore::restore;
pub(crate) use verify::verify;
pub(crate) use write::write;

use crate::catalog::Stars;
use crate::keeper::Stopping;
use crate::scheduler::{JobRecord, Scheduler};
use crate::{Refusal, StoreError};

/// Why a backup could not be written or restored.
#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("this is not a tunefinch backup")]
    Foreign,
    #[error("the backup has format {0}, and this release reads format {own}", own = format::FORMAT)]
    Format(u32),
    #[error("the backup is damaged at line {line}: {reason}")]
    Damaged { line: u64, reason: String },
    #[error("cannot write the backup: {0}")]
    Write(io::Error),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Stopping(#[from] Stopping),
}

/// What a store held at one moment. Entries are only ever appended, so their numbers are enough.
pub(crate) struct Snapshot {
    jobs: Vec<JobRecord>,
    styles: Vec<(Name, ContentHash)>,
    archives: Vec<ArchiveSize>,
    stars: Stars,
}

impl Snapshot {
    /// Of every archive, or `only` one.
    pub fn of(scheduler: &Scheduler, only: Option<&Name>) -> Result<Self, Refusal> {
        let (catalog, is_wanted) =
            (scheduler.catalog(), |name: &Name| only.is_none_or(|only| only == name));
        if let Some(name) = only.filter(|name| catalog.shelf(name).is_none()) {
            return Err(Refusal::NoArchive(name.clone()));
        }
        Ok(Self {
            jobs: scheduler.records().filter(|job| is_wanted(&job.spec.archive)).cloned().collect(),
            styles: catalog.styles.clone().into_iter().collect(),
            archives: catalog.sizes().into_iter().filter(|size| is_wanted(&size.name)).collect(),
            stars: catalog.stars.clone(),
        })
    }
}
