//! What the coordinator keeps on disk: records in sled, and large values as files.

mod blobs;
mod error;
mod format;
mod keys;
mod migration;
mod pages;
mod records;

pub use blobs::Blobs;
pub use error::StoreError;
pub(crate) use format::check_format;
pub use migration::open;
pub use records::{Store, StoredEntry};
