//! A network made playable: tuned, and able to hold a note for ever.

use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::analysis::{Analyser, FRAME};
use tunefinch_sound::audio::{FULL_LEVEL, Steadiness, Take, centred, peak};
use tunefinch_sound::ctrnn::Network;

use crate::cycle::{CYCLE, cycle_of};
use crate::sampler::Sampler;

/// As many as the highest key needs for its loop.
const FROZEN_CYCLES: usize = 160;
const MIDDLE_C_HZ: f32 = 261.625_57;
/// -16 dBFS, which leaves room for a chord.
const EVEN_RMS: f32 = 0.158;

/// A take with the pitch that it is played from.
pub struct Instrument {
    samples: Vec<f32>,
    /// The pitch that `samples` have, or are given.
    samples_hz: f32,
    /// The network's own fundamental, if it has one.
    pub pitch_hz: Option<f32>,
}

impl Instrument {
    /// `None` if the network is silent. One whose pitch does not last is frozen where the search
    /// heard it, and one with no pitch sounds as it is on middle C.
    pub fn of(network: &Network) -> Option<Self> {
        let take = Take::of(network);
        let mut analyser = Analyser::default();
        let steady = take.steadiness(&mut analyser).filter(Steadiness::is_periodic);
        if let Some(hz) = steady.and_then(|steady| steady.pitch_hz) {
            let samples = take.samples().to_vec();
            return Some(Self { samples, samples_hz: hz, pitch_hz: Some(hz) });
        }
        if let Some((hz, cycle)) = cycle_of(&take.samples()[..FRAME], &mut analyser) {
            let samples = cycle.repeat(FROZEN_CYCLES);
            let samples_hz = SAMPLE_RATE as f32 / CYCLE as f32;
            return Some(Self { samples, samples_hz, pitch_hz: Some(hz) });
        }
        if take.is_silent() {
            return None;
        }
        Some(Self { samples: take.samples().to_vec(), samples_hz: MIDDLE_C_HZ, pitch_hz: None })
    }

    /// Plays it at any key.
    pub fn sampler(&self) -> Sampler<'_> {
        Sampler::new(&self.samples, self.samples_hz)
    }

    /// The MIDI key nearest to its own pitch.
    pub fn root_key(&self) -> u8 {
        (60.0 + 12.0 * (self.pitch_hz.unwrap_or(MIDDLE_C_HZ) / MIDDLE_C_HZ).log2()).round() as u8
    }

    /// A seamless loop in tune with `key`, as loud as any other key's.
    pub fn even_loop(&self, key: u8) -> Vec<f32> {
        let mut body = centred(self.sampler().looped(key));
        let rms =
            (body.iter().map(|sample| sample * sample).sum::<f32>() / body.len() as f32).sqrt();
        let gain = (EVEN_RMS / rms).min(FULL_LEVEL / peak(&body)).min(f32::MAX);
        for sample in &mut body {
            *sample *= gain;
        }
        body
    }
}
