//! Durable records of any size, on sled.
//!
//! sled spills large pages into blob files that it never syncs. So each record is cut into
//! pieces of at most 4 KB, under its key plus a piece number, and those stay in sled's one file.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::StoreError;
use crate::home::sync_folder;

const PIECE_BYTES: usize = 4000;
const LOCK_TRIES: usize = 2500;
const LOCK_RETRY: Duration = Duration::from_millis(2);
const CACHE_BYTES: u64 = 32 << 20;

pub type Record = (Vec<u8>, Vec<u8>);

#[derive(Clone)]
pub struct Pages {
    db: sled::Db,
    file: Arc<File>,
}

fn piece_key(key: &[u8], piece: u16) -> Vec<u8> {
    [key, &piece.to_be_bytes()].concat()
}

fn record_key(piece_key: &[u8]) -> &[u8] {
    &piece_key[..piece_key.len().saturating_sub(2)]
}

fn joined(pieces: sled::Iter) -> impl Iterator<Item = Result<Record, StoreError>> {
    let mut pieces = pieces.peekable();
    std::iter::from_fn(move || {
        let (key, mut value) = match pieces.next()? {
            Ok((key, value)) => (record_key(&key).to_vec(), value.to_vec()),
            Err(error) => return Some(Err(error.into())),
        };
        while let Some(Ok((_, piece))) =
            pieces.next_if(|piece| piece.as_ref().is_ok_and(|(next, _)| record_key(next) == key))
        {
            value.extend_from_slice(&piece);
        }
        Some(Ok((key, value)))
    })
}

/// sled's threads may hold its files for a moment after this process dropped it. The home's own
/// lock keeps every other process out.
pub fn wait_until_closed(folder: &Path) {
    let Ok(file) = File::open(folder.join("db")) else { return };
    for _ in 0..LOCK_TRIES {
        if file.try_lock().is_ok() {
            return;
        }
        std::thread::sleep(LOCK_RETRY);
    }
}

/// sled writes a snapshot as it opens, and `conf` just before it first makes `db`. If it is killed
/// meanwhile, it later calls the store corrupt, though it needs nothing from either file. Returns
/// whether there was such a file.
fn remove_half_written(folder: &Path) -> io::Result<bool> {
    let mut has_removed = false;
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        let is_snapshot = path.extension().is_some_and(|extension| extension == "generating");
        if is_snapshot || path.ends_with("conf") && !folder.join("db").exists() {
            fs::remove_file(path)?;
            has_removed = true;
        }
    }
    Ok(has_removed)
}

impl Pages {
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let is_new = !folder.join("db").exists();
        let open = || {
            wait_until_closed(folder);
            sled::Config::new().path(folder).cache_capacity(CACHE_BYTES).flush_every_ms(None).open()
        };
        let db = match open() {
            Err(sled::Error::Corruption { .. }) if remove_half_written(folder)? => open()?,
            opened => opened?,
        };
        if is_new {
            folder.ancestors().take(2).try_for_each(sync_folder)?;
        }
        Ok(Self { db, file: Arc::new(File::options().write(true).open(folder.join("db"))?) })
    }

    /// One atomic, durable batch. `None` removes every record whose key starts so.
    pub fn write(&self, writes: BTreeMap<Vec<u8>, Option<Vec<u8>>>) -> Result<(), StoreError> {
        let mut batch = sled::Batch::default();
        for (key, value) in writes {
            for stale in self.db.scan_prefix(&key).keys() {
                batch.remove(stale?);
            }
            for (piece, number) in value.unwrap_or_default().chunks(PIECE_BYTES).zip(0..) {
                batch.insert(piece_key(&key, number), piece);
            }
        }
        self.db.apply_batch(batch)?;
        self.db.flush()?;
        // sled's flush uses sync_file_range, which does not survive a power loss.
        Ok(self.file.sync_data()?)
    }

    pub fn with_prefix(
        &self,
        prefix: &[u8],
    ) -> impl Iterator<Item = Result<Record, StoreError>> + use<> {
        joined(self.db.scan_prefix(prefix))
    }

    /// `end` is left out.
    pub fn between(
        &self,
        start: &[u8],
        end: &[u8],
    ) -> impl Iterator<Item = Result<Record, StoreError>> + use<> {
        joined(self.db.range(start..end))
    }

    /// Both ends are included.
    pub fn last_between(&self, first: &[u8], last: &[u8]) -> Result<Option<Record>, StoreError> {
        let found = self
            .db
            .range(piece_key(first, 0)..=piece_key(last, u16::MAX))
            .keys()
            .next_back()
            .transpose()?;
        found.and_then(|key| self.with_prefix(record_key(&key)).next()).transpose()
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn put(pages: &Pages, key: &str, value: Option<Vec<u8>>) {
        pages.write([(key.into(), value)].into()).unwrap();
    }

    fn all(pages: &Pages) -> Vec<Record> {
        pages.with_prefix(&[]).collect::<Result<_, _>>().unwrap()
    }

    #[test]
    fn record_of_any_size_replaces_the_last_whole_and_stays_in_sleds_own_file() {
        let folder = TempDir::new().unwrap();
        for length in [1 << 20, PIECE_BYTES + 1, PIECE_BYTES, 1] {
            let value: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
            put(&Pages::open(folder.path()).unwrap(), "key", Some(value.clone()));
            assert!(all(&Pages::open(folder.path()).unwrap()) == [("key".into(), value)]);
        }
        assert_eq!(fs::read_dir(folder.path().join("blobs")).unwrap().count(), 0);
    }

    #[test]
    fn store_that_was_killed_while_it_opened_opens_whole() {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("conf"), "segment_size: 524288\n").unwrap();
        for key in ["a", "b"] {
            put(&Pages::open(folder.path()).unwrap(), key, Some(vec![1]));
        }
        fs::write(folder.path().join("snap.0000000FFFFFFFFF.generating"), "half").unwrap();
        let records = all(&Pages::open(folder.path()).unwrap());
        assert_eq!(records, [("a".into(), vec![1]), ("b".into(), vec![1])]);
    }

    #[test]
    fn records_are_found_by_range_and_removed_by_prefix() {
        let folder = TempDir::new().unwrap();
        let pages = Pages::open(folder.path()).unwrap();
        let long = vec![7; 3 * PIECE_BYTES];
        for key in ["a1", "a3", "b1"] {
            put(&pages, key, Some(long.clone()));
        }
        assert_eq!(pages.between(b"a1", b"b1").count(), 2);
        assert!(pages.last_between(b"a0", b"a3").unwrap() == Some(("a3".into(), long.clone())));
        assert_eq!(pages.last_between(b"a2", b"a2").unwrap(), None);

        put(&pages, "a", None);
        assert!(all(&pages) == [("b1".into(), long)]);
    }
}
