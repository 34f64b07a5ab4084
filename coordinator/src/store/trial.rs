//! Checks the files of a store that is open, whose own reads may come from memory.

use std::fs;

use tempfile::TempDir;
use tunefinch_proto::records::Acknowledged;

use super::folder::{self, STORE, TRIAL};
use super::opening::open_pages;
use super::{Store, StoreError};

/// A copy of a store's files, and what it should hold.
pub struct Trial {
    folder: TempDir,
    acknowledged: Acknowledged,
}

impl Store {
    /// Must be called between commits.
    pub fn copy_for_trial(&self) -> Result<Trial, StoreError> {
        let trials = self.home().join(TRIAL);
        fs::create_dir_all(&trials)?;
        let folder = TempDir::new_in(trials)?;
        folder::copy(&self.home().join(STORE), folder.path())?;
        Ok(Trial { folder, acknowledged: self.ledger().record().clone() })
    }
}

impl Trial {
    /// Fails if a coordinator that started now would refuse the store.
    pub fn check(self) -> Result<(), StoreError> {
        open_pages(self.folder.path(), &self.acknowledged)?.check()
    }
}
