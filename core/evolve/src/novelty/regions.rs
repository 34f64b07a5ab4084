//! Boxes of pitch, brightness and noisiness, by which a search tells where sounds are scarce.

use std::collections::BTreeMap;

use rand::Rng;
use rand::seq::IndexedRandom;
use tunefinch_sound::analysis::Descriptors;

use super::octaves::octaves;
use super::{Sound, View};

/// Boxes to an octave of pitch, of brightness and of noisiness.
const FINENESS: [f32; 3] = [3.0, 1.9, 0.95];
/// A scarce box is the emptiest of this many random ones.
const TOURNAMENT_SIZE: usize = 6;

/// A box, by its number along each axis.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Region([u8; 3]);

impl Region {
    fn of(descriptors: &Descriptors) -> Self {
        let octaves = octaves(descriptors);
        Self(std::array::from_fn(|axis| (octaves[axis] * FINENESS[axis]) as u8))
    }
}

/// The positions of an archive's sounds, ascending, in each box.
#[derive(Default)]
pub struct Regions(BTreeMap<Region, Vec<u32>>);

/// The boxes that have a sound in one view, and how many each has.
pub struct Census(Vec<(Region, usize)>);

impl Census {
    /// The `most` of `sounds` that would leave their boxes emptiest, in the order given.
    pub fn scarcest(self, sounds: Vec<Sound>, most: usize) -> Vec<Sound> {
        struct Ranked {
            /// How many sounds its box holds once it is added.
            count: usize,
            order: usize,
            sound: Sound,
        }

        if sounds.len() <= most {
            return sounds;
        }
        let mut counts = BTreeMap::from_iter(self.0);
        let mut ranked = Vec::with_capacity(sounds.len());
        for (order, sound) in sounds.into_iter().enumerate() {
            let count = counts.entry(Region::of(&sound.profile.descriptors)).or_default();
            *count += 1;
            ranked.push(Ranked { count: *count, order, sound });
        }
        ranked.sort_by_key(|ranked| ranked.count);
        ranked.truncate(most);
        ranked.sort_by_key(|ranked| ranked.order);
        ranked.into_iter().map(|ranked| ranked.sound).collect()
    }
}

impl Regions {
    pub(super) fn insert(&mut self, position: u32, descriptors: &Descriptors) {
        self.0.entry(Region::of(descriptors)).or_default().push(position);
    }

    /// Counts the sounds in `view`, at a cost that follows the number of boxes, not of sounds.
    pub fn census(&self, view: &View) -> Census {
        let in_view = |positions| view.among(positions).map(<[u32]>::len).sum();
        let counts = self.0.iter().map(|(&region, positions)| (region, in_view(positions)));
        Census(counts.filter(|&(_, count)| count > 0).collect())
    }

    /// The position of a sound from the emptiest of a few boxes. `census` must be of `view`.
    pub fn draw_scarce(&self, census: &Census, view: &View, rng: &mut impl Rng) -> Option<u32> {
        let entrants = (0..TOURNAMENT_SIZE).filter_map(|_| census.0.choose(rng));
        let (region, count) = entrants.min_by_key(|(_, count)| count)?;
        view.among(&self.0[region]).flatten().nth(rng.next_u32() as usize % count).copied()
    }
}
