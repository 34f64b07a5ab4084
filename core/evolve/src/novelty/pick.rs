//! Picks the most varied of many sounds, each the farthest from all picked before.
//!
//! Place and timbre each have their own nearest pick, so that a sound must be new in both.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use tunefinch_sound::analysis::COEFFICIENTS;

use super::Profile;
use super::index::{Block, Point};
/// In dB. A sound whose timbre is nearer than this to a pick's is soon worth little, wherever it lies.
const DISTINCT: f32 = 2.2;
/// The first picks have so much to choose from that they can keep further apart.
const FIRST_PICKS: usize = 200;
const FIRST_DISTINCT: f32 = 3.6;
/// Beyond that, timbre tells only among the first few picks, which lie far apart.
const TIMBRE_WEIGHT: f32 = 0.001;
/// The share of its worth that even a twin in timbre keeps.
const TWIN_WORTH: f32 = 0.01;

/// For sixteen sounds, the squared distances to the nearest picks in place and in timbre. The
/// first is negative for a sound that has been proposed, and for an unused lane.
type Gaps = [[f32; 16]; 2];

/// Farthest-point picking among a fixed list of sounds.
pub struct Picker {
    points: Vec<[Point; 2]>,
    blocks: [Vec<Block>; 2],
    gaps: Vec<Gaps>,
    kept: usize,
}

/// A sound's pitch, brightness and noisiness; and all its other axes.
fn place_and_timbre(profile: &Profile) -> [Point; 2] {
    let (mut place, mut timbre) = (Point::default(), profile.point());
    place[..3].swap_with_slice(&mut timbre[COEFFICIENTS..][..3]);

    [place, timbre]
}

impl Picker {
    /// Picks are places in `profiles`.
    pub fn new(profiles: &[Profile]) -> Self {
        let (points, mut blocks) =
            (profiles.iter().map(place_and_timbre).collect::<Vec<_>>(), [Vec::new(), Vec::new()]);
        let mut gaps = vec![[[-1.0; 16]; 2]; points.len().div_ceil(16)];
        for (count, pair) in points.iter().enumerate() {
            blocks
                .iter_mut()
                .zip(pair)
                .for_each(|(blocks, point)| Block::append(blocks, count, point));
            gaps[count / 16].iter_mut().for_each(|gaps| gaps[count % 16] = 1e9);
        }
        Self { points, blocks, gaps, kept: 0 }
    }

    /// The next `count` picks, supposing that each is kept. None is proposed again, and one that
    /// is not kept leaves its place open to others.
    pub fn propose(&mut self, count: usize) -> Vec<usize> {
        let (mut supposed, mut picks) = (self.gaps.clone(), Vec::<usize>::new());
        while picks.len() < count {
            let distinct =
                if self.kept + picks.len() < FIRST_PICKS { FIRST_DISTINCT } else { DISTINCT };
            let last = picks.last().map(|&pick| &self.points[pick]);
            let Some(pick) = dispatch!(Level::new(), simd => narrow_gaps(simd, &self.blocks, last, distinct, &mut supposed))
            else {
                break;
            };
            (supposed[pick / 16][0][pick % 16], self.gaps[pick / 16][0][pick % 16]) = (-1.0, -1.0);
            picks.push(pick);
        }
        picks
    }

    /// Makes later picks keep away from this sound.
    pub fn keep(&mut self, profile: &Profile) {
        let kept = place_and_timbre(profile);
        dispatch!(Level::new(), simd => narrow_gaps(simd, &self.blocks, Some(&kept), DISTINCT, &mut self.gaps));
        self.kept += 1;
    }
}

/// Returns the sound that is then the most unlike all picks.
#[inline(always)]
fn narrow_gaps<S: Simd>(
    simd: S,
    blocks: &[Vec<Block>; 2],
    picked: Option<&[Point; 2]>,
    distinct: f32,
    gaps: &mut [Gaps],
) -> Option<usize> {
    let (mut best, mut best_worth) = (None, -f32::MIN_POSITIVE);
    for (number, gaps) in gaps.iter_mut().enumerate() {
        let mut narrowed = [f32x16::from_slice(simd, &gaps[0]), f32x16::from_slice(simd, &gaps[1])];
        for kind in 0..2 {
            if let Some(picked) = picked {
                narrowed[kind] =
                    blocks[kind][number].squared_distances(simd, &picked[kind]).min(narrowed[kind]);
                narrowed[kind].store_slice(&mut gaps[kind]);
            }
        }
        let [place, timbre] = narrowed;
        let distinctness = (timbre / (distinct * distinct)).min(f32x16::splat(simd, 1.0));
        let squared = distinctness * distinctness;
        let worth = (place + timbre * TIMBRE_WEIGHT) * (squared * squared + TWIN_WORTH);
        let worth = place.simd_lt(0.0).select(place, worth);
        let most = worth.reduce_max();
        if most > best_worth {
            best_worth = most;
            best =
                worth.as_slice().iter().position(|&own| own == most).map(|lane| 16 * number + lane);
        }
    }
    best
}
