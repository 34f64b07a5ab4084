//! Durable records of any size, with a count of commits and a checksum over all of them.
//!
//! sled spills large pages into blob files that it never syncs. So each record is cut into
//! pieces of about 4 KB, under its key plus a piece number, and those stay in sled's one file.

use std::collections::BTreeMap;
use std::path::Path;

use super::StoreError;
use super::database::{Database, Pairs};
use super::piece::{Piece, summand};

const PIECE_BYTES: usize = 4000;
/// The key of the totals, which sorts before every record's.
const TOTALS: &[u8] = b"#";
const FIRST_RECORD: &[u8] = b"a";

/// A key and its value.
pub type Record = (Vec<u8>, Vec<u8>);
/// The records of one commit, by key. `None` removes every record whose key starts so.
pub type Writes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

#[derive(Clone)]
pub struct Pages(Database);

#[derive(Clone, Copy, Default)]
struct Totals {
    commits: u64,
    /// Over every piece. sled can lose a page from the middle of its log without noticing.
    sum: u64,
}

fn piece_key(key: &[u8], piece: u16) -> Vec<u8> {
    [key, &piece.to_be_bytes()].concat()
}

fn record_key(piece_key: &[u8]) -> &[u8] {
    &piece_key[..piece_key.len().saturating_sub(2)]
}

/// Joins pieces into records, and passes over any that is empty. `bytes_in` takes a piece's bytes
/// out of what is stored.
pub fn joined(
    pieces: impl Pairs,
    bytes_in: fn(&[u8]) -> Option<&[u8]>,
) -> impl Iterator<Item = Result<Record, StoreError>> {
    let mut pieces = pieces.peekable();
    let mut next = move || {
        let mut key = Vec::new();
        let mut value = Vec::new();
        // An error is taken as part of the record, which may have more pieces.
        while let Some(piece) = pieces.next_if(|piece| {
            value.is_empty() || !piece.as_ref().is_ok_and(|(next, _)| record_key(next) != key)
        }) {
            let (piece_key, stored) = piece?;
            record_key(&piece_key).clone_into(&mut key);
            value.extend_from_slice(bytes_in(&stored).ok_or_else(StoreError::unreadable)?);
        }
        Ok((!value.is_empty()).then_some((key, value)))
    };
    std::iter::from_fn(move || next().transpose())
}

fn unframed(frame: &[u8]) -> Option<&[u8]> {
    Piece::trusted(frame).map(|piece| piece.bytes)
}

impl Pages {
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        Database::open(folder).map(Self)
    }

    /// Whether its file is still the one in `folder`.
    pub fn is_in(&self, folder: &Path) -> bool {
        self.0.is_in(folder)
    }

    /// How many commits it has had.
    pub fn commits(&self) -> Result<u64, StoreError> {
        Ok(self.totals()?.commits)
    }

    fn totals(&self) -> Result<Totals, StoreError> {
        let Some(stored) = self.0.get(TOTALS)? else { return Ok(Totals::default()) };
        let (&[commits, sum], []) = stored.as_chunks() else {
            return Err(StoreError::unreadable());
        };
        Ok(Totals { commits: u64::from_le_bytes(commits), sum: u64::from_le_bytes(sum) })
    }

    /// One atomic, durable commit, whose number it returns.
    pub fn write(&self, writes: Writes) -> Result<u64, StoreError> {
        let commit = self.commits()? + 1;
        self.write_as(commit, writes)?;
        Ok(commit)
    }

    /// Adds records to a copy of a store, which takes its count of commits. It is not atomic.
    pub fn fill(&self, commits: u64, records: Vec<Record>) -> Result<(), StoreError> {
        // sled writes a page again as it grows and splits. With the keys in place first, each
        // piece is written once, and the file is a third smaller.
        for (key, value) in &records {
            for number in 0..value.len().div_ceil(PIECE_BYTES) {
                self.0.reserve(&piece_key(key, number as u16))?;
            }
        }
        self.write_as(commits, records.into_iter().map(|(key, value)| (key, Some(value))).collect())
    }

    fn write_as(&self, commit: u64, writes: Writes) -> Result<(), StoreError> {
        let mut sum = self.totals()?.sum;
        let mut batch = sled::Batch::default();
        // One key may start with another, and a piece must leave the sum only once.
        let mut stale = BTreeMap::new();
        for key in writes.keys() {
            for piece in self.0.with_prefix(key) {
                let (piece_key, frame) = piece?;
                stale.insert(piece_key, summand(&frame));
            }
        }
        for (piece_key, summand) in stale {
            sum = sum.wrapping_sub(summand);
            batch.remove(piece_key);
        }
        for (key, value) in &writes {
            let chunks = value.as_deref().unwrap_or_default().chunks(PIECE_BYTES);
            let count = chunks.len() as u16;
            let removal = (count == 0).then_some(&[][..]);
            for (bytes, number) in chunks.chain(removal).zip(0..) {
                let frame = Piece { commit, number, count, key, bytes }.framed();
                sum = sum.wrapping_add(summand(&frame));
                batch.insert(piece_key(key, number), frame);
            }
        }
        batch.insert(TOTALS, [commit, sum].map(u64::to_le_bytes).concat());
        self.0.apply(batch)
    }

    /// Reads every piece, and fails unless they are just those that were written.
    pub fn check(&self) -> Result<(), StoreError> {
        let mut sum = 0u64;
        for piece in self.0.range(FIRST_RECORD.to_vec()..) {
            let (key, frame) = piece?;
            Piece::checked(&frame)
                .filter(|piece| key == piece_key(piece.key, piece.number))
                .ok_or_else(StoreError::unreadable)?;
            sum = sum.wrapping_add(summand(&frame));
        }
        if sum != self.totals()?.sum {
            return Err(StoreError::Damaged("its records do not match their checksum".into()));
        }
        Ok(())
    }

    pub fn all(&self) -> impl Iterator<Item = Result<Record, StoreError>> + use<> {
        joined(self.0.range(FIRST_RECORD.to_vec()..), unframed)
    }

    pub fn with_prefix(
        &self,
        prefix: &[u8],
    ) -> impl Iterator<Item = Result<Record, StoreError>> + use<> {
        joined(self.0.with_prefix(prefix), unframed)
    }

    /// `end` is left out.
    pub fn between(
        &self,
        start: &[u8],
        end: &[u8],
    ) -> impl Iterator<Item = Result<Record, StoreError>> + use<> {
        joined(self.0.range(start.to_vec()..end.to_vec()), unframed)
    }

    /// Both ends are included.
    pub fn last_between(&self, first: &[u8], last: &[u8]) -> Result<Option<Record>, StoreError> {
        for piece in self.0.range(piece_key(first, 0)..=piece_key(last, u16::MAX)).rev() {
            let (key, frame) = piece?;
            if unframed(&frame) != Some(&[]) {
                return self.with_prefix(record_key(&key)).next().transpose();
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::*;

    fn put(pages: &Pages, key: &str, value: Option<Vec<u8>>) {
        pages.write([(key.into(), value)].into()).unwrap();
    }

    fn all(pages: &Pages) -> Vec<Record> {
        pages.all().collect::<Result<_, _>>().unwrap()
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

        put(&pages, "a3", None);
        assert!(pages.last_between(b"a0", b"a3").unwrap() == Some(("a1".into(), long.clone())));
        put(&pages, "a", None);
        assert!(all(&pages) == [("b1".into(), long)]);
        pages.check().unwrap();
    }

    #[test]
    fn check_finds_a_piece_that_is_missing_or_out_of_date() {
        for is_missing in [true, false] {
            let folder = TempDir::new().unwrap();
            let pages = Pages::open(folder.path()).unwrap();
            put(&pages, "key", Some(vec![1]));
            let key = piece_key(b"key", 0);
            let old = pages.0.get(&key).unwrap().unwrap();
            put(&pages, "key", Some(vec![2]));
            pages.check().unwrap();

            let mut batch = sled::Batch::default();
            if is_missing {
                batch.remove(key)
            } else {
                batch.insert(key, old)
            }
            pages.0.apply(batch).unwrap();
            assert!(matches!(pages.check(), Err(StoreError::Damaged(_))));
        }
    }
}
