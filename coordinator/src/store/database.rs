//! sled, made durable, and kept from panicking on a damaged file.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::RangeBounds;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};
use std::time::Duration;
use std::{io, thread};

use same_file::Handle;
use sled::IVec;

use super::StoreError;
use crate::sync_folder;

/// The file in sled's folder that holds every record.
pub const DATA_FILE: &str = "db";
/// sled's own default. Nothing that it writes lies across two segments.
const SEGMENT_BYTES: usize = 512 << 10;
const LOCK_TRIES: usize = 2500;
const LOCK_RETRY: Duration = Duration::from_millis(2);
const CACHE_BYTES: u64 = 32 << 20;

/// Keys and their values, in order.
pub trait Pairs: DoubleEndedIterator<Item = Result<(IVec, IVec), StoreError>> {}

impl<T: DoubleEndedIterator<Item = Result<(IVec, IVec), StoreError>>> Pairs for T {}

/// Clones share it.
#[derive(Clone)]
pub struct Database {
    db: sled::Db,
    file: Arc<Handle>,
    /// The file's length after the last commit.
    length: Arc<AtomicU64>,
}

impl Database {
    /// sled cuts off for good whatever follows the first damage that it meets.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let is_new = !folder.join(DATA_FILE).exists();
        wait_until_closed(folder);
        if folder.exists() {
            remove_half_written(folder, is_new)?;
        }
        let config = sled::Config::new()
            .path(folder)
            .segment_size(SEGMENT_BYTES)
            .cache_capacity(CACHE_BYTES)
            .flush_every_ms(None);
        let db = contained(|| config.open())?;
        if is_new {
            folder.ancestors().take(2).try_for_each(sync_folder)?;
        }
        let file = Handle::from_file(File::options().write(true).open(folder.join(DATA_FILE))?)?;
        Ok(Self { db, file: Arc::new(file), length: Arc::default() })
    }

    /// Whether its file is still the one in `folder`.
    pub fn is_in(&self, folder: &Path) -> bool {
        Handle::from_path(folder.join(DATA_FILE)).is_ok_and(|now| now == *self.file)
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<IVec>, StoreError> {
        contained(|| self.db.get(key))
    }

    pub fn with_prefix(&self, prefix: &[u8]) -> impl Pairs + use<> {
        Scan(Some(self.db.scan_prefix(prefix)))
    }

    pub fn range<R: RangeBounds<Vec<u8>>>(&self, keys: R) -> impl Pairs + use<R> {
        Scan(Some(self.db.range(keys)))
    }

    /// Stores an empty value, which is durable only after the next [`Self::apply`].
    pub fn reserve(&self, key: &[u8]) -> Result<(), StoreError> {
        contained(|| self.db.insert(key, &[])).map(drop)
    }

    /// Returns once all of `batch` would survive a power loss.
    pub fn apply(&self, batch: sled::Batch) -> Result<(), StoreError> {
        self.check_not_cut()?;
        contained(|| {
            self.db.apply_batch(batch)?;
            self.db.flush()
        })?;
        // sled's flush uses sync_file_range, which does not survive a power loss.
        self.file.as_file().sync_data()?;
        self.length.store(self.file.as_file().metadata()?.len(), Ordering::Relaxed);
        Ok(())
    }

    /// sled would write on past a cut, and hide it. It shortens the file only by whole segments.
    fn check_not_cut(&self) -> Result<(), StoreError> {
        let length = self.file.as_file().metadata()?.len();
        let ends_a_segment = length > 0 && length.is_multiple_of(SEGMENT_BYTES as u64);
        if length < self.length.load(Ordering::Relaxed) && !ends_a_segment {
            return Err(StoreError::Damaged("its file 'store/db' has been cut short".into()));
        }
        Ok(())
    }
}

/// Ends at its first error, which sled would repeat for ever.
struct Scan(Option<sled::Iter>);

impl Scan {
    fn step(
        &mut self,
        step: impl FnOnce(&mut sled::Iter) -> Option<sled::Result<(IVec, IVec)>>,
    ) -> Option<Result<(IVec, IVec), StoreError>> {
        let pairs = self.0.as_mut()?;
        let pair = contained(|| step(pairs).transpose());
        if pair.is_err() {
            self.0 = None;
        }
        pair.transpose()
    }
}

impl Iterator for Scan {
    type Item = Result<(IVec, IVec), StoreError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.step(Iterator::next)
    }
}

impl DoubleEndedIterator for Scan {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.step(DoubleEndedIterator::next_back)
    }
}

/// sled panics on some kinds of damage. That becomes an error, and is not printed as a crash.
fn contained<T>(call: impl FnOnce() -> sled::Result<T>) -> Result<T, StoreError> {
    thread_local!(static IS_IN_SLED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let is_sleds = thread::current().name().is_some_and(|name| name.starts_with("sled-"));
            if is_sleds || IS_IN_SLED.get() {
                tracing::debug!(%panic, "sled failed");
            } else {
                report(panic);
            }
        }));
    });
    IS_IN_SLED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(call));
    IS_IN_SLED.set(false);
    Ok(result.map_err(|_| StoreError::unreadable())??)
}

/// Gives `visit` the raw bytes of each segment of a data file, without sled's help.
pub fn for_each_segment(mut file: File, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let mut segment = Vec::new();
    for start in (0..file.metadata()?.len()).step_by(SEGMENT_BYTES) {
        segment.clear();
        file.seek(SeekFrom::Start(start))?;
        // A bad sector costs only the rest of its own segment.
        let _ = (&file).take(SEGMENT_BYTES as u64).read_to_end(&mut segment);
        visit(&segment);
    }
    Ok(())
}

/// sled's threads may hold its files for a moment after this process dropped it. The home's own
/// lock keeps every other process out.
pub fn wait_until_closed(folder: &Path) {
    let Ok(file) = File::open(folder.join(DATA_FILE)) else { return };
    for _ in 0..LOCK_TRIES {
        if file.try_lock().is_ok() {
            return;
        }
        thread::sleep(LOCK_RETRY);
    }
}

/// sled writes a snapshot as it opens, and `conf` just before it first makes its data file. If it
/// is killed meanwhile, it later calls the store corrupt, though it needs nothing from either.
fn remove_half_written(folder: &Path, is_new: bool) -> io::Result<()> {
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        let is_snapshot = path.extension().is_some_and(|extension| extension == "generating");
        if is_snapshot || is_new && path.ends_with("conf") {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
