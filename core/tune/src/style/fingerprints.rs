//! Hashed passages of a tunebook, to tell how much of a new tune is copied from it.
//!
//! A melody is a string of moves: a note's length and the interval to the next, so key does not
//! matter. Runs of moves go into a Bloom filter, from which no tune can be read back. The answer
//! is never too low, and is seldom too high.

use crate::{Beats, CalledOff, PlayedNote};

/// The runs that are stored. A run in between is shared if all its parts of the length below are.
const RUNS: [usize; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 22, 32];
const BITS_PER_RUN: usize = 7;
const PROBES: u64 = 6;
/// Hashes are kept apart by their top byte, so that no one sort takes long.
const BUCKETS: usize = 256;

/// One filter for each book that a style has learned from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fingerprints(pub Vec<Vec<u8>>);

pub(super) fn mix(mut value: u64) -> u64 {
    value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// Lengths are in twelfths of a quarter note, which holds sixteenths and triplets.
fn moves(notes: &[PlayedNote]) -> Vec<u64> {
    let twelfth = Beats::QUARTER.scaled(1, 12).expect("twelfths are exact");
    let to_next = |pair: &[PlayedNote]| {
        let length = pair[1].onset.round_to(twelfth) - pair[0].onset.round_to(twelfth);
        (length as u64) << 8
            | u64::from(pair[1].pitch.number().wrapping_sub(pair[0].pitch.number()))
    };
    notes.windows(2).map(to_next).collect()
}

pub(super) fn hash(run: &[u64]) -> u64 {
    mix(run.iter().fold(run.len() as u64, |hash, &step| {
        (hash.rotate_left(23) ^ step).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }))
}

fn probes(hash: u64, bytes: usize) -> impl Iterator<Item = (usize, u8)> {
    (0..PROBES).map(move |probe| {
        let bit = mix(hash.wrapping_add(probe)) % (8 * bytes as u64);
        ((bit / 8) as usize, 1 << (bit % 8))
    })
}

/// The runs of the melodies so far, which become a filter once their number is known.
pub(super) struct RunHashes(Vec<Vec<u64>>);

fn drop_repeats(hashes: &mut Vec<u64>) {
    // The stable sort merges what is new into what is already in order.
    hashes.sort();
    hashes.dedup();
}

impl RunHashes {
    pub fn new() -> Self {
        // Buckets of one size would all be full, and be sorted, at about the same melody.
        Self((BUCKETS..2 * BUCKETS).map(Vec::with_capacity).collect())
    }

    pub fn add(&mut self, melody: &[PlayedNote]) {
        let moves = moves(melody);
        let mut own: Vec<u64> =
            RUNS.iter().flat_map(|&length| moves.windows(length).map(hash)).collect();
        own.sort_unstable();
        own.dedup();
        for hash in own {
            let bucket = &mut self.0[(hash >> 56) as usize];
            // Tunes share many runs, so a full bucket seldom needs all the room that it would take.
            if bucket.len() == bucket.capacity() {
                drop_repeats(bucket);
                bucket.reserve_exact(bucket.len() / 4 + 1);
            }
            bucket.push(hash);
        }
    }

    pub fn into_fingerprints(
        mut self,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Fingerprints, CalledOff> {
        for bucket in &mut self.0 {
            CalledOff::check(&is_called_off)?;
            drop_repeats(bucket);
        }
        let runs: usize = self.0.iter().map(Vec::len).sum();
        let mut filter = vec![0; runs * BITS_PER_RUN / 8 + 8];
        for bucket in self.0 {
            CalledOff::check(&is_called_off)?;
            for hash in bucket {
                for (byte, bit) in probes(hash, filter.len()) {
                    filter[byte] |= bit;
                }
            }
        }
        Ok(Fingerprints(vec![filter]))
    }
}

impl Fingerprints {
    /// Adds the filters that it lacks.
    pub fn extend(&mut self, other: &Self) {
        for filter in &other.0 {
            if !self.0.contains(filter) {
                self.0.push(filter.clone());
            }
        }
    }

    /// The notes in the longest passage that `notes` share with one of the books, leaving out those
    /// that are among the user's `own`.
    pub fn longest_shared(&self, notes: &[PlayedNote], own: &[PlayedNote]) -> u32 {
        let filters = || self.0.iter().filter(|filter| !filter.is_empty());
        new_passages(notes, own)
            .map(|moves| {
                1 + filters().map(|filter| longest_run(filter, &moves)).max().unwrap_or(0) as u32
            })
            .max()
            .unwrap_or(0)
    }
}

/// The moves of each stretch of `notes` that has none of `own`.
pub(super) fn new_passages(
    notes: &[PlayedNote],
    own: &[PlayedNote],
) -> impl Iterator<Item = Vec<u64>> {
    let is_own = |note: &PlayedNote| {
        own.binary_search_by_key(&note.onset, |own| own.onset)
            .is_ok_and(|at| own[at].pitch == note.pitch)
    };
    notes.split(is_own).filter(|passage| !passage.is_empty()).map(moves)
}

fn longest_run(filter: &[u8], moves: &[u64]) -> usize {
    // From each move, the longest run that may be shared, as far as the lengths tried can tell.
    let mut reach: Vec<usize> = (0..moves.len()).map(|start| moves.len() - start).collect();
    let mut longest = 0;
    for length in RUNS {
        let mut following = 0;
        for start in (0..moves.len()).rev() {
            let is_stored = || {
                probes(hash(&moves[start..start + length]), filter.len())
                    .all(|(byte, bit)| filter[byte] & bit != 0)
            };
            following = if reach[start] >= length && is_stored() { following + 1 } else { 0 };
            reach[start] = reach[start].min(length - 1 + following);
        }
        longest = reach.iter().copied().max().unwrap_or(0);
        if longest < length {
            break;
        }
    }
    longest
}
