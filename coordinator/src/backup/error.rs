//! How writing or restoring a backup can fail.

use std::io;

use tunefinch_proto::records::FORMAT;

use crate::scheduler_thread::Stopping;
use crate::{Refusal, StoreError};

/// Why a backup could not be written or restored.
#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("this is not a tunefinch backup, or its start is damaged")]
    Foreign,
    #[error("the backup has format {0}, and this release reads formats 1 to {FORMAT}")]
    Format(u32),
    #[error("the backup is damaged at line {line}: {reason}")]
    Damaged { line: u64, reason: String },
    #[error("cannot write the backup: {0}")]
    Write(io::Error),
    #[error("the backup lacks {}", .0.join("; and "))]
    Lacking(Vec<String>),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Stopping(#[from] Stopping),
}
