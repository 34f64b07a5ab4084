//! Measures and shapes the level of samples.

use std::f32::consts::PI;

use crate::SAMPLE_RATE;

/// The peak that finished audio is brought to: -1 dBFS.
pub const FULL_LEVEL: f32 = 0.891;
const FADE_SECONDS: f32 = 0.01;

/// A time as a number of samples.
pub fn samples_in(seconds: f32) -> usize {
    (f64::from(seconds) * f64::from(SAMPLE_RATE)).round() as usize
}

/// The samples with their mean removed.
pub fn centred(mut samples: Vec<f32>) -> Vec<f32> {
    let mean = samples.iter().copied().map(f64::from).sum::<f64>() / samples.len() as f64;
    for sample in &mut samples {
        *sample -= mean as f32;
    }
    samples
}

/// Fades in and out, so that neither end clicks.
pub fn fade_ends(samples: &mut [f32]) {
    let length = samples.len();
    let fade = samples_in(FADE_SECONDS).min(length / 2);
    for index in 0..fade {
        let gain = smooth_rise(index as f32 / fade as f32);
        samples[index] *= gain;
        samples[length - 1 - index] *= gain;
    }
}

/// The greatest magnitude of any sample.
pub fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| if sample.abs() > peak { sample.abs() } else { peak })
}

/// Goes from 0 to 1 as `progress` does, with no corner at either end.
pub fn smooth_rise(progress: f32) -> f32 {
    0.5 - 0.5 * libm::cosf(PI * progress)
}
