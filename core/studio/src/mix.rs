//! Balances stems by loudness into a stereo track.
//!
//! No stem and no mix is ever held whole. Each pass over them sounds its notes again.

use std::f32::consts::FRAC_PI_4;

use ebur128::{EbuR128, Mode};
use rayon::prelude::*;
use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::{pcm16, peak};

use crate::formats::stereo_wav_header;
use crate::playback::{BLOCK, Playback};

/// A usual level for streamed music.
const TARGET_LUFS: f32 = -16.0;
/// -1.5 dBFS, which leaves room for peaks between samples.
const CEILING: f32 = 0.84;
/// The blocks that are sounded side by side: twelve seconds.
const BLOCKS_AT_ONCE: usize = 64;
/// Two channels of 16 bits.
const FRAME_BYTES: usize = 4;

/// One part of a track.
pub struct Stem {
    pub playback: Playback,
    /// The samples of silence after its last note.
    pub tail: usize,
    /// Its loudness beside the other stems, in dB; `None` leaves it as it is.
    pub level_db: Option<f32>,
    /// From -1 (left) to 1 (right).
    pub pan: f32,
}

/// The next stretch of a WAV file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WavPiece {
    Bytes(Vec<u8>),
    /// This many bytes that are all zero.
    Silence(usize),
}

/// Stems in stereo at -16 LUFS, or as near below as avoids clipping.
pub struct Mix {
    /// Each stem, with the gain that brings it to its level.
    stems: Vec<(Stem, f32)>,
    frames: usize,
    /// The gain that the stems' sum needs.
    gain: f32,
}

impl Mix {
    /// Measures each stem, and then their sum.
    pub fn of(stems: Vec<Stem>) -> Self {
        let frames = stems.iter().map(Stem::length).max().unwrap_or(0);
        let gains: Vec<f32> = stems.par_iter().map(Stem::gain).collect();
        let mix = Self { stems: stems.into_iter().zip(gains).collect(), frames, gain: 1.0 };
        let with_peak = |index, frames| {
            let stereo = mix.sum(index, frames).unwrap_or_else(|| vec![0.0; 2 * frames]);
            (peak(&stereo), stereo)
        };
        let mut highest = 0.0f32;
        let sums = blocks(frames, with_peak).map(|(peak, stereo)| {
            highest = highest.max(peak);
            stereo
        });
        let gain = gain_to_reach(TARGET_LUFS, sums, 2).min(CEILING / highest);
        Self { gain, ..mix }
    }

    /// The mix as a 16-bit WAV file, whole.
    pub fn wav(&self) -> Vec<u8> {
        let mut file = Vec::with_capacity(stereo_wav_header(0).len() + FRAME_BYTES * self.frames);
        for piece in self.wav_pieces() {
            match piece {
                WavPiece::Bytes(bytes) => file.extend(bytes),
                WavPiece::Silence(bytes) => file.resize(file.len() + bytes, 0),
            }
        }
        file
    }

    /// The mix as a 16-bit WAV file, made as it is asked for.
    pub fn wav_pieces(&self) -> impl Iterator<Item = WavPiece> {
        self.pieces(self.gain, |index, frames| self.sum(index, frames))
    }

    /// As [`Self::wav_pieces`], for one stem alone as it is in the mix. They add up to it.
    pub fn stem_pieces(&self, stem: usize) -> impl Iterator<Item = WavPiece> {
        let (stem, gain) = &self.stems[stem];
        self.pieces(1.0, move |index, frames| {
            let mut stereo = None;
            stem.add_to(&mut stereo, index, frames, self.gain * gain);
            stereo
        })
    }

    fn pieces(
        &self,
        gain: f32,
        stereo: impl Fn(usize, usize) -> Option<Vec<f32>> + Sync,
    ) -> impl Iterator<Item = WavPiece> {
        let piece = move |index, frames| {
            let Some(stereo) = stereo(index, frames) else {
                return WavPiece::Silence(FRAME_BYTES * frames);
            };
            let words = stereo.iter().map(|sample| pcm16(sample * gain).to_le_bytes());
            WavPiece::Bytes(words.collect::<Vec<_>>().into_flattened())
        };
        let header = WavPiece::Bytes(stereo_wav_header(FRAME_BYTES * self.frames));
        std::iter::once(header).chain(blocks(self.frames, piece))
    }

    /// One block of the stems' sum, interleaved; `None` if it is silent.
    fn sum(&self, index: usize, frames: usize) -> Option<Vec<f32>> {
        let mut stereo = None;
        for (stem, gain) in &self.stems {
            stem.add_to(&mut stereo, index, frames, *gain);
        }
        stereo
    }
}

impl Stem {
    fn length(&self) -> usize {
        self.playback.length() + self.tail
    }

    /// The gain that brings it to its level.
    fn gain(&self) -> f32 {
        let Some(level_db) = self.level_db else { return 1.0 };
        let block = |index, frames| {
            let mut samples = self.playback.block(index).unwrap_or_default();
            samples.resize(frames, 0.0);
            samples
        };
        gain_to_reach(TARGET_LUFS + level_db, blocks(self.length(), block), 1)
    }

    /// Adds its block of that `index` to `stereo`, which is `None` until something sounds.
    fn add_to(&self, stereo: &mut Option<Vec<f32>>, index: usize, frames: usize, gain: f32) {
        let Some(samples) = self.playback.block(index) else { return };
        let stereo = stereo.get_or_insert_with(|| vec![0.0; 2 * frames]);
        let (right, left) = ((self.pan + 1.0) * FRAC_PI_4).sin_cos();
        for (frame, sample) in stereo.as_chunks_mut::<2>().0.iter_mut().zip(&samples) {
            frame[0] += gain * left * sample;
            frame[1] += gain * right * sample;
        }
    }
}

/// What `make` gives for each block's index and length, in order. It runs ahead on all threads.
fn blocks<T: Send>(
    frames: usize,
    make: impl Fn(usize, usize) -> T + Sync,
) -> impl Iterator<Item = T> {
    let count = frames.div_ceil(BLOCK);
    (0..count).step_by(BLOCKS_AT_ONCE).flat_map(move |first| {
        let indices = (first..count.min(first + BLOCKS_AT_ONCE)).into_par_iter();
        indices.map(|index| make(index, BLOCK.min(frames - index * BLOCK))).collect::<Vec<_>>()
    })
}

/// Zero for audio too quiet or short to have a loudness.
fn gain_to_reach(lufs: f32, interleaved: impl Iterator<Item = Vec<f32>>, channels: u32) -> f32 {
    let measure = || {
        let mut meter = EbuR128::new(channels, SAMPLE_RATE, Mode::I)?;
        for block in interleaved {
            meter.add_frames_f32(&block)?;
        }
        meter.loudness_global()
    };
    let loudness = measure().expect("the meter takes whole frames of mono or stereo") as f32;
    if loudness.is_finite() { 10f32.powf((lufs - loudness) / 20.0) } else { 0.0 }
}
