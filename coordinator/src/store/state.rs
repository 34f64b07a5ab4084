//! An open store, as all its clones share it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tunefinch_proto::records::Acknowledged;

use super::contents::Contents;
use super::folder::{self, STORE};
use super::ledger::Ledger;
use super::pages::Pages;
use super::{Blobs, StoreError};

/// Clones share one database. Only one thread may write, and nothing may be reading entries while
/// it removes some or compacts.
#[derive(Clone)]
pub struct Store {
    shared: Arc<Shared>,
    pub blobs: Blobs,
}

struct Shared {
    home: PathBuf,
    /// `None` while one database replaces another.
    pages: Mutex<Option<Pages>>,
    contents: Mutex<Contents>,
    ledger: Mutex<Ledger>,
    /// sled's files as they were when they matched the ledger's checksum, if they did.
    checked_files: Option<Vec<(PathBuf, u64)>>,
    has_shown_damage: AtomicBool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    pub(super) fn new(
        home: &Path,
        pages: Pages,
        contents: Contents,
        ledger: Ledger,
        checked_files: Option<Vec<(PathBuf, u64)>>,
    ) -> Result<Self, StoreError> {
        let shared = Shared {
            home: home.to_owned(),
            pages: Mutex::new(Some(pages)),
            contents: Mutex::new(contents),
            ledger: Mutex::new(ledger),
            checked_files,
            has_shown_damage: AtomicBool::new(false),
        };
        Ok(Self { shared: Arc::new(shared), blobs: Blobs::open(home)? })
    }

    pub(super) fn home(&self) -> &Path {
        &self.shared.home
    }

    pub(super) fn contents(&self) -> MutexGuard<'_, Contents> {
        lock(&self.shared.contents)
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.shared.ledger)
    }

    pub(super) fn pages(&self) -> Result<Pages, StoreError> {
        lock(&self.shared.pages).clone().ok_or(StoreError::Gone)
    }

    /// Closes the database, and serves the one that `reopen` gives. If that fails, so does every
    /// later call.
    pub(super) fn replace_pages(
        &self,
        reopen: impl FnOnce() -> Result<Pages, StoreError>,
    ) -> Result<(), StoreError> {
        let mut pages = lock(&self.shared.pages);
        *pages = None;
        *pages = Some(reopen()?);
        Ok(())
    }

    /// Passes `result` on. If it shows damage, the next opening checks the store in full.
    pub(super) fn noting_damage<T>(&self, result: Result<T, StoreError>) -> Result<T, StoreError> {
        if matches!(result, Err(StoreError::Damaged(_))) {
            self.shared.has_shown_damage.store(true, Ordering::Relaxed);
        }
        result
    }

    /// Fails if the home has been deleted or moved. Writes to its open files would still succeed,
    /// and be lost.
    pub fn check_in_place(&self) -> Result<(), StoreError> {
        let is_in_place =
            self.pages()?.is_in(&self.home().join(STORE)) && self.ledger().is_in_place();
        if is_in_place { Ok(()) } else { Err(StoreError::Gone) }
    }

    /// Records the checksum of sled's files if `may_seal`, which lets the next opening trust them
    /// at once. Any later change, or a failure here, only makes that opening check them in full.
    pub fn close(&self, may_seal: bool) -> Result<(), StoreError> {
        self.check_in_place()?;
        let folder = self.home().join(STORE);
        let mut ledger = self.ledger();
        let record = ledger.record().clone();
        // An opening that commits nothing changes no byte, unless it writes a new snapshot.
        let is_unchanged = record.files_checksum != 0
            && self.shared.checked_files == Some(folder::files_in(&folder)?);
        let files_checksum = if self.shared.has_shown_damage.load(Ordering::Relaxed) {
            0
        } else if may_seal && !is_unchanged {
            folder::checksum(&folder)?
        } else {
            return Ok(());
        };
        Ok(ledger.write(Acknowledged { files_checksum, ..record })?)
    }
}
