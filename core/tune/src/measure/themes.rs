//! The two measures of repetition, which are the costly ones.

use fearless_simd::{Simd, prelude::*};

/// Pairs of bars whose onsets differ in 0, 1 or 2 steps score 1, 0.3 or 0.1. The sum is in tenths.
#[inline(always)]
pub(super) fn repeated_rhythms(bars: &[u32]) -> u32 {
    let mut both_ways = 0;
    for &bar in bars {
        for &other in bars {
            let differences = (bar ^ other).count_ones();
            both_ways += 7 * u32::from(differences == 0)
                + 2 * u32::from(differences <= 1)
                + u32::from(differences <= 2);
        }
    }
    (both_ways - 10 * bars.len() as u32) / 2
}

/// Buffers for counting repeated runs of pitches.
#[derive(Default)]
pub(super) struct RunCounter {
    /// The pitches, a gap that matches nothing, and the pitches again.
    ring: Vec<u8>,
    /// For each note, the longest run from it that also starts elsewhere.
    matches: Vec<u8>,
}

impl RunCounter {
    /// Occurrences of runs of up to `longest` pitches that occur twice and are not all one pitch.
    ///
    /// From each note, those are the runs longer than its streak of equal pitches and no longer
    /// than its best match. Each lane follows the match at one distance round the ring.
    #[inline(always)]
    pub fn count<S: Simd>(&mut self, simd: S, pitches: &[u8], longest: u8) -> u32 {
        const VECTORS: usize = 3;
        let notes = pitches.len();
        let width = S::u8s::LEN;
        self.ring.clear();
        self.ring.extend_from_slice(pitches);
        self.ring.push(0);
        self.ring.extend_from_slice(pitches);
        self.ring.resize(2 * notes + 1 + VECTORS * width, 0);
        self.matches.clear();
        self.matches.resize(notes, 0);

        let zero = S::u8s::splat(simd, 0);
        for nearest in (1..=notes).step_by(VECTORS * width) {
            let mut runs = [zero; VECTORS];
            // A distance past the ring's length would come back round to the note itself.
            let mut increments = [zero; VECTORS];
            for (v, increment) in increments.iter_mut().enumerate() {
                *increment =
                    S::u8s::from_fn(simd, |lane| u8::from(nearest + v * width + lane <= notes));
            }
            for (note, (&pitch, best)) in pitches.iter().zip(&mut self.matches).enumerate().rev() {
                let others = &self.ring[note + nearest..][..VECTORS * width];
                let mut longest_here = zero;
                for v in 0..VECTORS {
                    let same =
                        S::u8s::from_slice(simd, &others[v * width..][..width]).simd_eq(pitch);
                    runs[v] = same.select(runs[v].saturating_add(increments[v]), zero);
                    longest_here = longest_here.max(runs[v]);
                }
                *best = longest_here.reduce_max().max(*best);
            }
        }

        let mut total = 0;
        let mut streak = 0u8;
        let mut following = 0;
        for (&pitch, &best) in pitches.iter().zip(&self.matches).rev() {
            streak = (streak * u8::from(pitch == following)).saturating_add(1);
            total += u32::from(best.min(longest).saturating_sub(streak));
            following = pitch;
        }
        total
    }
}
