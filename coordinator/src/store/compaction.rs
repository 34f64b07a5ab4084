//! Writes a store anew, without the space that old and removed records took.
//!
//! The new store is built aside and read back, and only then given the name that says it is whole.
//! A process that dies before that leaves the old store; one that dies after it leaves a move that
//! the next one finishes.

use std::path::Path;
use std::{fs, io};

use tunefinch_proto::records::Acknowledged;

use super::database::wait_until_closed;
use super::folder::{self, NEW_STORE, SCRATCH, STORE};
use super::pages::{Pages, Record};
use super::{Store, StoreError};
use crate::sync_folder;

/// Bounds the memory that a copy takes, whatever the size of the home.
const BATCH_BYTES: usize = 4 << 20;

impl Store {
    /// The bytes that its records and blobs take on disk.
    pub fn bytes(&self) -> Result<u64, StoreError> {
        let files = folder::files_in(&self.home().join(STORE))?;
        Ok(files.iter().map(|(_, length)| length).sum::<u64>() + self.blobs.bytes()?)
    }

    /// It needs room for the new store beside the old, and without that changes nothing.
    pub fn compact(&self) -> Result<(), StoreError> {
        let home = self.home();
        let old = self.pages()?;
        // A record that sled has lost unnoticed may still be salvaged from the old file.
        self.noting_damage(old.check())?;
        let unsealed = Acknowledged { files_checksum: 0, ..self.ledger().record().clone() };
        self.ledger().write(unsealed)?;
        build(home, old.commits()?, old.all(), |_| Ok(()))?;
        drop(old);
        self.replace_pages(|| {
            promote(home)?;
            folder::replace_store(home)?;
            Pages::open(&home.join(STORE))
        })
    }
}

/// Builds a store of `records` in the scratch folder of `home`, and lets `inspect` see it once it
/// has been read back. If anything fails, it leaves no trace.
pub(super) fn build<T>(
    home: &Path,
    commits: u64,
    records: impl Iterator<Item = Result<Record, StoreError>>,
    inspect: impl FnOnce(&Pages) -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    let scratch = home.join(SCRATCH);
    folder::remove(&scratch)?;
    let result = copy(records, commits, &scratch).and_then(|()| {
        let pages = Pages::open(&scratch)?;
        if pages.commits()? != commits || pages.check().is_err() {
            return Err(io::Error::other("the new store does not read back as written").into());
        }
        inspect(&pages)
    });
    if result.is_err() {
        folder::remove(&scratch)?;
    }
    result
}

/// Names the store that [`build`] made as whole.
pub(super) fn promote(home: &Path) -> io::Result<()> {
    wait_until_closed(&home.join(SCRATCH));
    fs::rename(home.join(SCRATCH), home.join(NEW_STORE))?;
    sync_folder(home)
}

fn copy(
    records: impl Iterator<Item = Result<Record, StoreError>>,
    commits: u64,
    folder: &Path,
) -> Result<(), StoreError> {
    let new = Pages::open(folder)?;
    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    for record in records {
        let (key, value) = record?;
        batch_bytes += value.len();
        batch.push((key, value));
        if batch_bytes >= BATCH_BYTES {
            new.fill(commits, std::mem::take(&mut batch))?;
            batch_bytes = 0;
        }
    }
    new.fill(commits, batch)
}
