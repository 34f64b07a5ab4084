//! The fundamental frequency, which is often not the strongest partial.
//!
//! The strongest partial is some harmonic, so the period is a whole number of its cycles.
//! Those few lags are tried, with the autocorrelation taken straight from the power spectrum,
//! which is exact between samples too.

use std::f32::consts::TAU;

use fearless_simd::{Simd, dispatch, f32x16, prelude::*};
use tunefinch_maths::{SINE_SCALE, add_sine};

use super::descriptors::{Descriptors, HEARD_BINS};
use super::spectrum::{BIN_HZ, FRAME, Spectrum};
use crate::SAMPLE_RATE;

const LOWEST_HZ: f32 = 25.0;
const HIGHEST_HARMONIC: usize = 24;
/// The autocorrelation below which a sound has no pitch.
const PITCHED: f32 = 0.85;
/// A longer period must beat a shorter one by this, or every faint subharmonic would win.
const SHORTER_PERIOD_MARGIN: f32 = 0.03;
/// A narrow band of noise resembles itself a period later, but not this many seconds later.
const LONG_LAG: f32 = 0.04;

impl Spectrum {
    /// The fundamental of the frame that `descriptors` describe, or `None` if it is unpitched.
    pub fn fundamental_hz(&self, descriptors: &Descriptors) -> Option<f32> {
        let peak_hz = descriptors.peak_hz;
        let mut likenesses = Vec::new();
        for harmonic in 1..=HIGHEST_HARMONIC.min((peak_hz / LOWEST_HZ) as usize) {
            let likeness = self.autocorrelation(harmonic as f32 / peak_hz);
            likenesses.push(likeness);
            if likeness > 1.0 - SHORTER_PERIOD_MARGIN {
                break;
            }
        }
        let best = likenesses.iter().copied().fold(PITCHED, f32::max);
        let harmonic = 1 + likenesses
            .iter()
            .position(|&likeness| likeness >= (best - SHORTER_PERIOD_MARGIN).max(PITCHED))?;
        let fundamental = peak_hz / harmonic as f32;
        (self.periodicity(fundamental) >= PITCHED).then_some(fundamental)
    }

    /// How like itself the sound is many periods of `pitch_hz` later, from -1 to 1.
    pub fn periodicity(&self, pitch_hz: f32) -> f32 {
        self.autocorrelation((LONG_LAG * pitch_hz).ceil() / pitch_hz)
    }

    /// How like itself the sound is `lag` seconds later, from -1 to 1.
    fn autocorrelation(&self, lag: f32) -> f32 {
        let windowed =
            dispatch!(self.level, simd => self.cosine_weighted_power(simd, lag * BIN_HZ));
        windowed / hann_autocorrelation(lag * SAMPLE_RATE as f32 / FRAME as f32)
    }

    #[inline(always)]
    fn cosine_weighted_power<S: Simd>(&self, simd: S, turns_per_bin: f32) -> f32 {
        let zero = f32x16::splat(simd, 0.0);
        let mut weighted = zero;
        let mut total = zero;
        self.for_each_vector(
            simd,
            1..HEARD_BINS.end,
            #[inline(always)]
            |numbers, magnitudes| {
                let power = magnitudes * magnitudes;
                weighted += power * add_sine([numbers * turns_per_bin + 0.25], &[zero])[0];
                total += power;
            },
        );
        SINE_SCALE as f32 * weighted.reduce_sum() / total.reduce_sum().max(f32::MIN_POSITIVE)
    }
}

/// The window's own autocorrelation, at a lag given as a share of its length.
fn hann_autocorrelation(lag: f32) -> f32 {
    (1.0 - lag) * (2.0 + libm::cosf(TAU * lag)) / 3.0 + libm::sinf(TAU * lag) / TAU
}
