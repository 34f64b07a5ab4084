//! Picks the most varied of many sounds, each the farthest from all picked before.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use tunefinch_sound::analysis::COEFFICIENTS;

use super::Profile;
use super::index::{Block, Point};
use super::metric::point;

/// Timbre has twelve axes, and at full weight would drown the other three.
const TIMBRE_WEIGHT: f32 = 0.5;

/// Indices into `profiles`, the most varied first, until none is left.
pub fn most_varied(profiles: &[Profile]) -> impl Iterator<Item = usize> + use<> {
    let weighted = |profile: &Profile| {
        let mut point = point(&profile.descriptors);
        point[..COEFFICIENTS].iter_mut().for_each(|value| *value *= TIMBRE_WEIGHT);
        point
    };
    let points: Vec<Point> = profiles.iter().map(weighted).collect();
    let mut blocks = Vec::new();
    points.iter().enumerate().for_each(|(count, point)| Block::append(&mut blocks, count, point));
    // Squared, to the nearest picked; negative once picked, and for unused lanes.
    let mut gaps = vec![f32::MAX; points.len()];
    gaps.resize(16 * blocks.len(), -1.0);

    let mut next = (!points.is_empty()).then_some(0);
    std::iter::from_fn(move || {
        let picked = next?;
        gaps[picked] = -1.0;
        let widest =
            dispatch!(Level::new(), simd => narrow_gaps(simd, &blocks, &points[picked], &mut gaps));
        next = gaps.iter().position(|&gap| gap == widest && gap >= 0.0);
        Some(picked)
    })
}

/// Returns the widest gap left.
#[inline(always)]
fn narrow_gaps<S: Simd>(simd: S, blocks: &[Block], picked: &Point, gaps: &mut [f32]) -> f32 {
    let mut widest = f32x16::splat(simd, -1.0);
    for (block, gaps) in blocks.iter().zip(gaps.chunks_exact_mut(16)) {
        let narrowed = block.squared_distances(simd, picked).min(f32x16::from_slice(simd, gaps));
        narrowed.store_slice(gaps);
        widest = widest.max(narrowed);
    }
    widest.reduce_max()
}
