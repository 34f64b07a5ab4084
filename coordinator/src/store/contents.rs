//! Which records a store holds, and the numbers in its entries' keys.
//!
//! An entry's position is its rank in its archive, and falls when earlier ones are removed. The
//! number in its key stays, so that a removal rewrites only the packs that it touches.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tunefinch_evolve::{ContentHash, JobId, Name};
use tunefinch_proto::records::Acknowledged;

#[derive(Default)]
pub struct Contents {
    pub sounds: BTreeMap<Name, Numbers>,
    pub tunes: BTreeMap<Name, Numbers>,
    pub jobs: BTreeSet<JobId>,
    pub styles: BTreeMap<Name, ContentHash>,
}

impl Contents {
    /// What the ledger should say of a store that is open, after that many commits.
    pub fn acknowledged(&self, commits: u64) -> Acknowledged {
        let total = |archives: &BTreeMap<Name, Numbers>| {
            archives.values().map(|numbers| numbers.0.len() as u64).sum()
        };
        let styles = self.styles.iter().map(|(name, hash)| (name.to_string(), hash.to_string()));
        Acknowledged {
            commits,
            sounds: total(&self.sounds),
            tunes: total(&self.tunes),
            jobs: self.jobs.len() as u64,
            files_checksum: 0,
            styles: styles.collect(),
        }
    }
}

/// The ascending numbers of one archive's sounds or tunes, by position.
#[derive(Default)]
pub struct Numbers(Vec<u32>);

impl Numbers {
    /// The number that the next entry takes.
    pub fn next(&self) -> u64 {
        self.0.last().map_or(0, |&last| u64::from(last) + 1)
    }

    /// Adds `count` entries, numbered on from `first`.
    pub fn extend(&mut self, first: u64, count: usize) {
        self.0.extend((first as u32..).take(count));
    }

    /// The numbers from the first of those `positions` that are held to the last.
    pub fn spanning(&self, positions: Range<u32>) -> Range<u64> {
        let end = self.0.len().min(positions.end as usize);
        let held = self.0.get(positions.start as usize..end).unwrap_or_default();
        match (held.first(), held.last()) {
            (Some(&first), Some(&last)) => first.into()..u64::from(last) + 1,
            _ => 0..0,
        }
    }

    /// Takes out the entries at the ascending `positions`, and returns their numbers.
    pub fn remove(&mut self, positions: &[u32]) -> Vec<u64> {
        let removed: Vec<u64> = positions.iter().map(|&at| self.0[at as usize].into()).collect();
        self.0.retain(|&number| removed.binary_search(&number.into()).is_err());
        removed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_keep_their_numbers_when_earlier_ones_go() {
        let mut numbers = Numbers::default();
        numbers.extend(0, 6);
        assert_eq!(numbers.remove(&[0, 2, 5]), [0, 2, 5]);
        assert_eq!(numbers.remove(&[1]), [3]);
        assert_eq!((numbers.spanning(0..1), numbers.spanning(0..9)), (1..2, 1..5));
        assert!(numbers.spanning(2..9).is_empty() && numbers.spanning(7..9).is_empty());
        assert_eq!(numbers.next(), 5);
    }
}
