//! Picks the most varied of many sounds, each the farthest from all picked before.
//!
//! Place and timbre each have their own nearest pick, so that a sound must be new in both.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use tunefinch_sound::analysis::COEFFICIENTS;

use super::Profile;
use super::index::{Block, LANES, Point};

/// In dB. A sound whose timbre is nearer than this to a pick's is soon worth little, wherever it
/// lies.
const DISTINCT: f32 = 2.2;
/// The first picks have so much to choose from that they can keep further apart.
const FIRST_PICKS: usize = 200;
const FIRST_DISTINCT: f32 = 3.6;
/// Once it is distinct, timbre tells only among the first few picks, which lie far apart.
const TIMBRE_WEIGHT: f32 = 0.001;
/// The share of its worth that even a twin in timbre keeps.
const TWIN_WORTH: f32 = 0.01;

/// The gap of a sound before anything has been picked.
const WIDEST_GAP: f32 = 1e9;
/// The gap in place of a sound that has been proposed, and of an unused lane.
const CLOSED: f32 = -1.0;

/// One value for a sound's place, and one for its timbre.
#[derive(Clone, Copy, Default)]
struct Aspects<T> {
    /// Pitch, brightness and noisiness.
    place: T,
    /// All the other axes.
    timbre: T,
}

/// For a block of sounds, the squared distances to their nearest picks.
type Gaps = Aspects<[f32; LANES]>;

/// Farthest-point picking among a fixed list of sounds.
pub struct Picker {
    points: Vec<Aspects<Point>>,
    blocks: Aspects<Vec<Block>>,
    gaps: Vec<Gaps>,
    kept: usize,
}

fn points_of(profile: &Profile) -> Aspects<Point> {
    let mut points = Aspects { place: Point::default(), timbre: profile.point() };
    points.place[..3].swap_with_slice(&mut points.timbre[COEFFICIENTS..][..3]);
    points
}

impl Picker {
    /// A picker whose picks are indices into `profiles`.
    pub fn new(profiles: &[Profile]) -> Self {
        let points: Vec<_> = profiles.iter().map(points_of).collect();
        let mut blocks = Aspects::<Vec<Block>>::default();
        let unused = Gaps { place: [CLOSED; LANES], timbre: [CLOSED; LANES] };
        let mut gaps = vec![unused; points.len().div_ceil(LANES)];
        for (index, point) in points.iter().enumerate() {
            Block::append(&mut blocks.place, index, &point.place);
            Block::append(&mut blocks.timbre, index, &point.timbre);
            gaps[index / LANES].place[index % LANES] = WIDEST_GAP;
            gaps[index / LANES].timbre[index % LANES] = WIDEST_GAP;
        }
        Self { points, blocks, gaps, kept: 0 }
    }

    /// The next `count` picks, supposing that each is kept. None is proposed again, and one that
    /// is not kept leaves its place open to others.
    pub fn propose(&mut self, count: usize) -> Vec<usize> {
        let mut supposed = self.gaps.clone();
        let mut picks: Vec<usize> = Vec::new();
        while picks.len() < count {
            let distinct =
                if self.kept + picks.len() < FIRST_PICKS { FIRST_DISTINCT } else { DISTINCT };
            let last = picks.last().map(|&pick| &self.points[pick]);
            let Some(pick) = narrow_gaps(&self.blocks, last, distinct, &mut supposed) else {
                break;
            };
            supposed[pick / LANES].place[pick % LANES] = CLOSED;
            self.gaps[pick / LANES].place[pick % LANES] = CLOSED;
            picks.push(pick);
        }
        picks
    }

    /// Makes later picks keep away from this sound.
    pub fn keep(&mut self, profile: &Profile) {
        narrow_gaps(&self.blocks, Some(&points_of(profile)), DISTINCT, &mut self.gaps);
        self.kept += 1;
    }
}

/// Narrows `gaps` to take in the sound just `picked`, and returns the index of the sound that is
/// then the most unlike all picks.
fn narrow_gaps(
    blocks: &Aspects<Vec<Block>>,
    picked: Option<&Aspects<Point>>,
    distinct: f32,
    gaps: &mut [Gaps],
) -> Option<usize> {
    dispatch!(Level::new(), simd => narrow_gaps_with(simd, blocks, picked, distinct, gaps))
}

#[inline(always)]
fn narrow_gaps_with<S: Simd>(
    simd: S,
    blocks: &Aspects<Vec<Block>>,
    picked: Option<&Aspects<Point>>,
    distinct: f32,
    gaps: &mut [Gaps],
) -> Option<usize> {
    let mut best = None;
    let mut best_worth = -f32::MIN_POSITIVE;
    for (number, gaps) in gaps.iter_mut().enumerate() {
        let mut place = f32x16::from_slice(simd, &gaps.place);
        let mut timbre = f32x16::from_slice(simd, &gaps.timbre);
        if let Some(picked) = picked {
            place = blocks.place[number].squared_distances(simd, &picked.place).min(place);
            place.store_slice(&mut gaps.place);
            timbre = blocks.timbre[number].squared_distances(simd, &picked.timbre).min(timbre);
            timbre.store_slice(&mut gaps.timbre);
        }
        let distinctness = (timbre / (distinct * distinct)).min(f32x16::splat(simd, 1.0));
        let squared = distinctness * distinctness;
        let worth = (place + timbre * TIMBRE_WEIGHT) * (squared * squared + TWIN_WORTH);
        let worth = place.simd_lt(0.0).select(place, worth);
        let most = worth.reduce_max();
        if most > best_worth {
            best_worth = most;
            let lane = worth.as_slice().iter().position(|&own| own == most);
            best = lane.map(|lane| LANES * number + lane);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use tunefinch_sound::analysis::Descriptors;

    use super::*;
    use crate::novelty::fixtures::{along, rng, scattered, sound};

    fn profile(peak_hz: f32, timbre: f32) -> Profile {
        sound(Descriptors { peak_hz, ..along(timbre) }).profile
    }

    #[test]
    fn each_pick_is_the_farthest_from_those_before() {
        let profiles =
            [profile(100.0, 0.0), profile(110.0, 2.0), profile(400.0, 4.0), profile(1600.0, 6.0)];
        assert_eq!(Picker::new(&profiles).propose(4), [0, 3, 2, 1]);
    }

    #[test]
    fn a_twin_in_timbre_comes_after_a_nearer_sound_of_another_timbre() {
        let profiles = [profile(100.0, 0.0), profile(1600.0, 0.0), profile(200.0, 2.0)];
        assert_eq!(Picker::new(&profiles).propose(3), [0, 2, 1]);
    }

    #[test]
    fn only_a_pick_that_is_kept_repels_later_ones() {
        let profiles = [profile(100.0, 0.0), profile(101.0, 0.1), profile(800.0, 4.0)];
        for (is_kept, next) in [(true, 2), (false, 1)] {
            let mut picker = Picker::new(&profiles);
            assert_eq!(picker.propose(1), [0]);
            if is_kept {
                picker.keep(&profiles[0]);
            }
            assert_eq!(picker.propose(1), [next]);
        }
    }

    #[test]
    fn every_sound_is_proposed_exactly_once() {
        let rng = &mut rng(1);
        let mut profiles: Vec<_> = (0..35).map(|_| sound(scattered(rng)).profile).collect();
        profiles.extend_from_within(..2);
        let mut picker = Picker::new(&profiles);
        let mut picks = [picker.propose(10), picker.propose(100)].concat();
        picks.sort_unstable();
        assert_eq!(picks, (0..37).collect::<Vec<_>>());
    }
}
