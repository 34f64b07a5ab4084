//! Balances stems by loudness into a stereo track.

use std::f32::consts::FRAC_PI_4;

use ebur128::{EbuR128, Mode};
use rayon::prelude::*;
use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::peak;

/// A usual level for streamed music.
const TARGET_LUFS: f32 = -16.0;
/// -1.5 dBFS, which leaves room for peaks between samples.
const CEILING: f32 = 0.84;

/// One part of a track.
pub struct Stem {
    pub samples: Vec<f32>,
    /// Its loudness beside the other stems, in dB; `None` leaves it as it is.
    pub level_db: Option<f32>,
    /// From -1 (left) to 1 (right).
    pub pan: f32,
}

/// Interleaved stereo at -16 LUFS, or as near below as avoids clipping.
pub fn mix(stems: &[Stem]) -> Vec<f32> {
    let (mut stereo, gain) = unmastered(stems);
    for sample in &mut stereo {
        *sample *= gain;
    }
    stereo
}

/// Each stem alone as it is in the mix, so that they add up to it.
pub fn stems_of_mix(stems: &[Stem]) -> impl Iterator<Item = Vec<f32>> {
    let (whole, gain) = unmastered(stems);
    let length = whole.len();
    stems.iter().map(move |stem| {
        let mut stereo = vec![0.0; length];
        stem.add_to(&mut stereo, gain * stem.gain());
        stereo
    })
}

/// The stems' sum, and the gain that it needs.
fn unmastered(stems: &[Stem]) -> (Vec<f32>, f32) {
    let frames = stems.iter().map(|stem| stem.samples.len()).max().unwrap_or(0);
    let mut stereo = vec![0.0; 2 * frames];
    let gains: Vec<f32> = stems.par_iter().map(Stem::gain).collect();
    for (stem, gain) in stems.iter().zip(gains) {
        stem.add_to(&mut stereo, gain);
    }
    let gain = gain_to_reach(TARGET_LUFS, &stereo, 2).min(CEILING / peak(&stereo));
    (stereo, gain)
}

impl Stem {
    /// The gain that brings it to its level.
    fn gain(&self) -> f32 {
        match self.level_db {
            Some(level_db) => gain_to_reach(TARGET_LUFS + level_db, &self.samples, 1),
            None => 1.0,
        }
    }

    fn add_to(&self, stereo: &mut [f32], gain: f32) {
        let (right, left) = ((self.pan + 1.0) * FRAC_PI_4).sin_cos();
        for (frame, sample) in stereo.chunks_exact_mut(2).zip(&self.samples) {
            frame[0] += gain * left * sample;
            frame[1] += gain * right * sample;
        }
    }
}

/// Zero for audio too quiet or short to have a loudness.
fn gain_to_reach(lufs: f32, interleaved: &[f32], channels: u32) -> f32 {
    let measure = || {
        let mut meter = EbuR128::new(channels, SAMPLE_RATE, Mode::I)?;
        meter.add_frames_f32(interleaved)?;
        meter.loudness_global()
    };
    let loudness = measure().expect("the meter takes whole frames of mono or stereo") as f32;
    if loudness.is_finite() { 10f32.powf((lufs - loudness) / 20.0) } else { 0.0 }
}
