//! Boxes of pitch, brightness and noisiness, by which a search tells where sounds are scarce.

use std::collections::BTreeMap;

use rand::Rng;
use rand::seq::IndexedRandom;
use tunefinch_sound::analysis::Descriptors;

use super::octaves::octaves;
use super::{Sound, View};

/// Boxes to an octave.
const FINENESS: [f32; 3] = [3.0, 1.9, 0.95];
const RIVALS: usize = 6;

/// The positions of an archive's sounds, ascending, in each box.
#[derive(Default)]
pub struct Regions(BTreeMap<[u8; 3], Vec<u32>>);

/// The boxes that have a sound in one view, and how many each has.
pub struct Census(Vec<([u8; 3], usize)>);

fn region_of(descriptors: &Descriptors) -> [u8; 3] {
    let octaves = octaves(descriptors);
    std::array::from_fn(|axis| (octaves[axis] * FINENESS[axis]) as u8)
}

impl Census {
    /// The `most` of `sounds` that would leave their boxes emptiest, in the order given.
    pub fn scarcest(self, sounds: Vec<Sound>, most: usize) -> Vec<Sound> {
        if sounds.len() <= most {
            return sounds;
        }
        let mut counts = BTreeMap::from_iter(self.0);
        let with_count = |(order, sound): (usize, Sound)| {
            let count = counts.entry(region_of(&sound.profile.descriptors)).or_default();
            *count += 1;
            (*count, order, sound)
        };
        let mut ranked: Vec<_> = sounds.into_iter().enumerate().map(with_count).collect();
        ranked.sort_by_key(|&(count, ..)| count);
        ranked.truncate(most);
        ranked.sort_by_key(|&(_, order, _)| order);
        ranked.into_iter().map(|(.., sound)| sound).collect()
    }
}

impl Regions {
    pub(super) fn insert(&mut self, position: u32, descriptors: &Descriptors) {
        self.0.entry(region_of(descriptors)).or_default().push(position);
    }

    /// Its cost follows the number of boxes, not of sounds.
    pub fn census(&self, view: &View) -> Census {
        let counted = self
            .0
            .iter()
            .map(|(&region, positions)| (region, view.among(positions).map(<[_]>::len).sum()));
        Census(counted.filter(|&(_, count)| count > 0).collect())
    }

    /// A sound from the emptiest of a few boxes.
    pub fn draw_scarce(&self, census: &Census, view: &View, rng: &mut impl Rng) -> Option<u32> {
        let rivals = (0..RIVALS).filter_map(|_| census.0.choose(rng));
        let (region, count) = rivals.min_by_key(|(_, count)| count)?;
        view.among(&self.0[region]).flatten().nth(rng.next_u32() as usize % count).copied()
    }
}
