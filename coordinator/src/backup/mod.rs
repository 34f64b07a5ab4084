//! Checks, backs up and restores a store while it is being served, and salvages a damaged one.

mod error;
mod read;
mod restore;
mod salvage;
mod snapshot;
mod verify;
mod write;

pub use error::BackupError;
pub use read::inspect;
pub(crate) use restore::restore;
pub use salvage::{Salvaged, salvage};
pub(crate) use snapshot::Snapshot;
pub(crate) use verify::verify;
pub(crate) use write::write;
