//! How the store can fail.

use std::path::PathBuf;
use std::{fmt, io};

use tunefinch_evolve::{ContentHash, Inventory};
use tunefinch_proto::Invalid;
use tunefinch_proto::records::FORMAT;

use crate::wording::listed;

/// Any of these in a commit stops the coordinator.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the disk is full. All that was acknowledged is safe; free some space and start again")]
    Full,
    #[error("the store failed: {0}")]
    Io(io::Error),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error(
        "the store in {} is damaged: {reason}. It is left untouched. {loss}",
        home.display()
    )]
    Refused { home: PathBuf, reason: String, loss: Box<Loss> },
    #[error("blobs/{hash} is {}", if *is_missing { "missing" } else { "damaged" })]
    Blob { hash: ContentHash, is_missing: bool },
    #[error("the home's store has been deleted or moved, so nothing more can be kept in it")]
    Gone,
    #[error(
        "{} has store format '{found}', and this release reads formats 1 to {FORMAT}; it is left \
         untouched",
        home.display()
    )]
    Format { home: PathBuf, found: u32 },
}

impl StoreError {
    pub(super) fn unreadable() -> Self {
        Self::Damaged("part of it cannot be read".into())
    }

    pub(super) fn missing() -> Self {
        Self::Damaged("its file 'store/db' is missing or empty".into())
    }
}

/// What a damaged store held, if that is known, and what is left of it.
#[derive(Debug)]
pub struct Loss {
    pub acknowledged: Option<Inventory>,
    pub readable: Inventory,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.acknowledged.map(|acknowledged| acknowledged.without(self.readable)) {
            None => write!(f, "What it has lost is not known.")?,
            Some(lost) if lost == Inventory::default() => {
                write!(f, "No entry, style or job is lost.")?
            }
            Some(lost) => write!(f, "It has lost {}.", listed(lost))?,
        }
        if self.readable == Inventory::default() {
            return write!(f, " Nothing can be read; restore a backup into a new home");
        }
        write!(
            f,
            " What can still be read: {}. Save that with `tunefinch archive salvage FILE`, and \
             restore the file into a new home",
            listed(self.readable)
        )
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Io(error),
        }
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
            // sled's own words name its internals, or ask for a bug report.
            other => {
                tracing::debug!(%other, "sled failed");
                Self::unreadable()
            }
        }
    }
}

impl From<Invalid> for StoreError {
    fn from(Invalid(reason): Invalid) -> Self {
        Self::Damaged(reason)
    }
}
