//! What the coordinator keeps on disk: records in sled, and large values as files.

mod blobs;
mod compaction;
mod contents;
mod database;
mod error;
mod folder;
mod format;
mod keys;
mod ledger;
mod migration;
mod opening;
mod pages;
mod piece;
mod reading;
mod salvage;
mod state;
mod trial;
mod writing;

pub use blobs::Blobs;
pub use error::{Loss, StoreError};
pub(crate) use format::check_format;
pub(crate) use ledger::Ledger;
pub use opening::{Opened, open};
pub use reading::StoredEntry;
pub(crate) use salvage::Salvage;
pub use state::Store;
