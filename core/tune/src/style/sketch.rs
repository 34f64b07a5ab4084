//! Finds a tune's near twins among many.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::fingerprints::{hash, mix, new_passages};
use crate::PlayedNote;

/// Moves in a figure: enough that unrelated tunes share few.
const FIGURE: usize = 5;
const SKETCH_HASHES: u64 = 32;
/// The hashes that twins have in common, at least.
const TWIN_HASHES: usize = SKETCH_HASHES as usize / 4;

/// A summary of a melody's figures by which its near twins can be found (MinHash).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch(pub Vec<u16>);

impl Sketch {
    /// The sketch of the figures that have none of the user's `own` notes.
    pub fn of(notes: &[PlayedNote], own: &[PlayedNote]) -> Self {
        let figures: Vec<u64> = new_passages(notes, own)
            .flat_map(|moves| moves.windows(FIGURE).map(hash).collect::<Vec<_>>())
            .collect();
        Self(
            (0..SKETCH_HASHES)
                .filter_map(|salt| figures.iter().map(|figure| mix(figure ^ mix(salt))).min())
                .map(|least| least as u16)
                .collect(),
        )
    }

    /// Whether about a quarter or more of their figures are common to both.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).filter(|(a, b)| a == b).count() >= TWIN_HASHES
    }
}

/// Numbers sketches from 0 as they are added, and files each under all its hashes.
#[derive(Default)]
pub struct SketchIndex {
    sharing: HashMap<(u8, u16), Vec<u32>>,
    added: u32,
}

impl SketchIndex {
    /// How many have been added, which is also the number of the next.
    pub fn added(&self) -> u32 {
        self.added
    }

    /// Files `sketch` under the next number.
    pub fn add(&mut self, sketch: &Sketch) {
        for place in (0..=u8::MAX).zip(sketch.0.iter().copied()) {
            self.sharing.entry(place).or_default().push(self.added);
        }
        self.added += 1;
    }

    /// The numbers of all its twins, among others and perhaps more than once.
    pub fn candidates(&self, sketch: &Sketch) -> impl Iterator<Item = u32> {
        let places = (0..=u8::MAX).zip(sketch.0.iter().copied());
        let mut lists: Vec<_> = places.filter_map(|place| self.sharing.get(&place)).collect();
        // A twin is in so many lists that the longest, of figures that all tunes have, can go.
        lists.sort_unstable_by_key(|list| list.len());
        lists.truncate(lists.len().saturating_sub(TWIN_HASHES - 1));
        lists.into_iter().flatten().copied()
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn every_twin_is_a_candidate() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut sketch = |_| Sketch((0..SKETCH_HASHES).map(|_| rng.random_range(0..8)).collect());
        let sketches: Vec<_> = (0..300).map(&mut sketch).collect();
        let mut index = SketchIndex::default();
        let mut twins = 0;
        for own in &sketches {
            for (number, _) in
                (0..index.added()).zip(&sketches).filter(|(_, other)| own.is_twin_of(other))
            {
                assert!(index.candidates(own).any(|candidate| candidate == number));
                twins += 1;
            }
            index.add(own);
        }
        assert!(twins > 1000);
    }
}
