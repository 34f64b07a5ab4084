//! The 42-band mel filter bank and the two kinds of MFCC made from it.

use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::LazyLock;

use fearless_simd::{Simd, dispatch, f32x16, prelude::*};

use super::spectrum::{BIN_HZ, BINS, LANES, Spectrum};
use crate::SAMPLE_RATE;

const BANDS: usize = 42;
/// How many MFCCs are kept.
pub const COEFFICIENTS: usize = 12;
/// What lies over 60 dB under the peak is ignored. A lower floor would make near-silence the most
/// novel thing there is.
pub(super) const FLOOR: f32 = 1e-3;

struct Triangle {
    first_bin: usize,
    weights: Vec<[f32; LANES]>,
}

/// Triangles of height 1 with edges evenly spaced in HTK mel from 20 Hz to the Nyquist frequency.
static TRIANGLES: LazyLock<[Triangle; BANDS]> = LazyLock::new(|| {
    let low = 20.0 + 700.0;
    let high = f64::from(SAMPLE_RATE) / 2.0 + 700.0;
    let edge = |index: usize| {
        (low * libm::pow(high / low, index as f64 / (BANDS + 1) as f64) - 700.0) / f64::from(BIN_HZ)
    };
    from_fn(|band| {
        let [left, top, right] = [band, band + 1, band + 2].map(edge);
        let weight = |bin: f64| {
            ((bin - left) / (top - left)).min((right - bin) / (right - top)).max(0.0) as f32
        };
        let first_bin = left.ceil() as usize;
        let starts = (first_bin..(right.ceil() as usize).min(BINS)).step_by(LANES);
        Triangle {
            first_bin,
            weights: starts.map(|start| from_fn(|lane| weight((start + lane) as f64))).collect(),
        }
    })
});

/// The DCT-II basis, shape `[band][coefficient]`.
static COSINES: LazyLock<[[f32; LANES]; BANDS]> = LazyLock::new(|| {
    from_fn(|band| {
        from_fn(|j| libm::cos(PI * j as f64 * (band as f64 + 0.5) / BANDS as f64) as f32)
    })
});

fn cosine_transform(bands: [f32; BANDS]) -> [f32; LANES] {
    let mut sums = [0.0; LANES];
    for (value, cosines) in bands.into_iter().zip(COSINES.iter()) {
        sums = from_fn(|j| sums[j] + value * cosines[j]);
    }
    sums
}

#[inline(always)]
fn filter<S: Simd>(simd: S, magnitudes: &[f32]) -> [f32; BANDS] {
    let mut bands = [0.0; BANDS];
    for (band, triangle) in bands.iter_mut().zip(TRIANGLES.iter()) {
        let mut sum = f32x16::splat(simd, 0.0);
        for (weights, bins) in
            triangle.weights.iter().zip(magnitudes[triangle.first_bin..].chunks_exact(LANES))
        {
            sum += f32x16::from_slice(simd, weights) * f32x16::from_slice(simd, bins);
        }
        *band = sum.reduce_sum();
    }
    bands
}

impl Spectrum {
    fn mel_bands(&self) -> [f32; BANDS] {
        dispatch!(self.level, simd => filter(simd, &self.magnitudes))
    }

    /// Coefficients 0 to 11 of `ln(1 + band)`, as in the authors' program. They grow with level.
    pub fn mfcc(&self) -> [f32; COEFFICIENTS] {
        let sums = cosine_transform(self.mel_bands().map(libm::log1pf));
        from_fn(|j| 2.0 * sums[j])
    }

    /// Coefficients 1 to 12 of the bands in dB below the strongest, scaled so that the distance
    /// between two is the RMS difference of their smoothed mel spectra in dB.
    pub fn mfcc_level_free(&self) -> [f32; COEFFICIENTS] {
        let bands = self.mel_bands();
        let strongest = bands.into_iter().fold(0.0, f32::max);
        if strongest == 0.0 {
            return [0.0; COEFFICIENTS];
        }
        let sums =
            cosine_transform(bands.map(|band| 20.0 * libm::log10f((band / strongest).max(FLOOR))));
        from_fn(|j| sums[j + 1] * (std::f32::consts::SQRT_2 / BANDS as f32))
    }
}
