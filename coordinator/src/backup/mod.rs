//! Checks, backs up and restores a store while it is being served.

mod error;
mod read;
mod restore;
mod snapshot;
mod verify;
mod write;

pub use error::BackupError;
pub use read::inspect;
pub(crate) use restore::restore;
pub(crate) use snapshot::Snapshot;
pub(crate) use verify::verify;
pub(crate) use write::write;
