//! How the store can fail.

use std::io;
use std::path::PathBuf;

use tunefinch_proto::Invalid;
use tunefinch_proto::records::FORMAT;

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
        "{} has store format '{found}', and this release reads formats 1 to {FORMAT}; it is left \
         untouched",
        home.display()
    )]
    Format { home: PathBuf, found: String },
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
            sled::Error::Io(error) => error.into(),
            other => Self::Damaged(other.to_string()),
        }
    }
}

impl From<Invalid> for StoreError {
    fn from(Invalid(reason): Invalid) -> Self {
        Self::Damaged(reason)
    }
}
