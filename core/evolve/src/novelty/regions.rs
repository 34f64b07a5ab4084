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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::novelty::fixtures::{pitched, rng, sound};

    fn regions(pitches: &[f32]) -> Regions {
        let mut regions = Regions::default();
        for (position, &pitch) in (0..).zip(pitches) {
            regions.insert(position, &pitched(pitch));
        }
        regions
    }

    fn draws(regions: &Regions, view: &View) -> Vec<u32> {
        let census = regions.census(view);
        let rng = &mut rng(1);
        (0..1000).filter_map(|_| regions.draw_scarce(&census, view, rng)).collect()
    }

    #[test]
    fn a_sound_alone_in_its_box_is_drawn_far_more_often_than_a_crowd() {
        let draws = draws(&regions(&[100.0, 100.0, 100.0, 800.0]), &View::first(4));
        // The crowded box wins only a tournament that it has to itself, which is one in 64.
        let lone = draws.iter().filter(|&&position| position == 3).count();
        assert!((960..1000).contains(&lone), "{lone}");
    }

    #[test]
    fn only_sounds_in_view_are_drawn() {
        let regions = regions(&[100.0, 100.0, 100.0, 100.0, 800.0]);
        let mut drawn = draws(&regions, &View::first(3).since(1));
        drawn.sort_unstable();
        drawn.dedup();
        assert_eq!(drawn, [1, 2]);
        assert!(draws(&regions, &View::default()).is_empty());
    }

    #[test]
    fn the_scarcest_finds_are_kept_in_their_order_and_count_against_each_other() {
        let census = regions(&[100.0, 100.0, 200.0]).census(&View::first(3));
        let finds = [100.0, 200.0, 800.0, 801.0, 802.0, 400.0].map(|pitch| sound(pitched(pitch)));
        let kept = census.scarcest(finds.to_vec(), 3);
        let pitches: Vec<_> = kept.iter().map(|sound| sound.profile.descriptors.peak_hz).collect();
        assert_eq!(pitches, [200.0, 800.0, 400.0]);
    }
}
