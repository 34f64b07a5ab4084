//! How a sound changes over a second and a half.

use std::array::from_fn;
use std::f32::consts::TAU;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::spectrum::{Analyser, FRAME, Window};
use crate::SAMPLE_RATE;

const HOP: usize = 512;
const LEVELS: usize = 128;
/// Weights over neighbouring hops: long enough that the lowest pitch does not pass for a pulse.
const SMOOTHING: [f32; 5] = [1.0, 3.0, 4.0, 3.0, 1.0];
/// Cycles in the whole render: 1.3 to 20 Hz.
const RATES: std::ops::RangeInclusive<usize> = 2..=30;
/// Anything quieter counts as this level: -60 dBFS.
const LEAST_POWER: f32 = 1e-6;

/// The sine and cosine at each of [`LEVELS`] steps round a circle.
static TURN: LazyLock<[(f32, f32); LEVELS]> =
    LazyLock::new(|| from_fn(|at| libm::sincosf(TAU * at as f32 / LEVELS as f32)));

/// How a sound's level and timbre change over time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// The level's rise from start to end, by a straight line through it.
    pub envelope_db: f32,
    /// The level's standard deviation about that line.
    pub depth_db: f32,
    /// The level's strongest rate of change, which means little at a small depth.
    pub rate_hz: f32,
    /// The mean distance in timbre from one frame to the next.
    pub flux_db: f32,
}

impl Motion {
    /// How much audio it is measured over.
    pub const SAMPLES: usize = HOP * (LEVELS + SMOOTHING.len());

    /// Measures the motion of `samples`.
    ///
    /// # Panics
    /// If there are fewer than [`Self::SAMPLES`].
    pub fn of(samples: &[f32], analyser: &mut Analyser) -> Self {
        let levels = levels_db(samples);
        let time = |at: usize| (at as f32 + 0.5) / LEVELS as f32 - 0.5;
        let mean_of =
            |value: &dyn Fn(usize) -> f32| (0..LEVELS).map(value).sum::<f32>() / LEVELS as f32;
        let mean = mean_of(&|at| levels[at]);
        // Time runs over a range of one, so its variance is a twelfth.
        let envelope_db = 12.0 * mean_of(&|at| levels[at] * time(at));
        let ripple: [f32; LEVELS] = from_fn(|at| levels[at] - mean - envelope_db * time(at));
        let strength = |cycles: usize| {
            let turn = |at: usize| TURN[at * cycles % LEVELS];
            libm::hypotf(
                mean_of(&|at| ripple[at] * turn(at).0),
                mean_of(&|at| ripple[at] * turn(at).1),
            )
        };
        let strongest =
            RATES.map(|cycles| (strength(cycles), cycles)).max_by(|a, b| a.0.total_cmp(&b.0));

        let frames: Vec<_> = samples
            .chunks_exact(FRAME)
            .map(|frame| analyser.spectrum(frame, Window::Hann).descriptors())
            .collect();
        let flux = frames.windows(2).map(|pair| pair[0].timbre_distance(&pair[1])).sum::<f32>();
        Self {
            envelope_db,
            depth_db: mean_of(&|at| ripple[at] * ripple[at]).sqrt(),
            rate_hz: strongest.map_or(0, |(_, cycles)| cycles) as f32 * SAMPLE_RATE as f32
                / (HOP * LEVELS) as f32,
            flux_db: flux / (frames.len() - 1) as f32,
        }
    }
}

/// The sums of one hop's samples and of their squares.
struct HopSums {
    samples: f32,
    squares: f32,
}

/// The level at each hop, smoothed over its neighbours and with their mean removed.
fn levels_db(samples: &[f32]) -> [f32; LEVELS] {
    let sums_of = |hop: &[f32]| {
        let mut sums = HopSums { samples: 0.0, squares: 0.0 };
        for sample in hop {
            sums.samples += sample;
            sums.squares += sample * sample;
        }
        sums
    };
    let hops: Vec<_> = samples.chunks_exact(HOP).map(sums_of).collect();
    let total = HOP as f32 * SMOOTHING.iter().sum::<f32>();
    from_fn(|at| {
        let mut mean = 0.0;
        let mut mean_square = 0.0;
        for (hop, weight) in hops[at..].iter().zip(SMOOTHING) {
            mean += weight * hop.samples / total;
            mean_square += weight * hop.squares / total;
        }
        10.0 * libm::log10f((mean_square - mean * mean).max(LEAST_POWER))
    })
}
