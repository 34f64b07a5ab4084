//! A network made playable: tuned, and able to hold a note for ever.

use super::cycle::{CYCLE, cycle_of};
use super::take::{FULL_LEVEL, peak};
use super::{Sampler, Steadiness, Take};
use crate::SAMPLE_RATE;
use crate::analysis::{Analyser, FRAME};
use crate::ctrnn::Network;

/// As many as the highest key needs for its loop.
const FROZEN_CYCLES: usize = 160;
const MIDDLE_C_HZ: f32 = 261.625_57;
/// -16 dBFS, which leaves room for a chord.
const EVEN_RMS: f32 = 0.158;

/// A take with the pitch that it is played from.
pub struct Instrument {
    take: Take,
    /// The pitch that `take` has, or is given.
    take_hz: f32,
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
        if let Some(take_hz) = steady.and_then(|steady| steady.pitch_hz) {
            return Some(Self { take, take_hz, pitch_hz: Some(take_hz) });
        }
        let Some((pitch_hz, cycle)) = cycle_of(&take.samples[..FRAME], &mut analyser) else {
            return (!take.is_silent()).then_some(Self {
                take,
                take_hz: MIDDLE_C_HZ,
                pitch_hz: None,
            });
        };
        let take = Take { samples: cycle.repeat(FROZEN_CYCLES) };
        Some(Self { take, take_hz: SAMPLE_RATE as f32 / CYCLE as f32, pitch_hz: Some(pitch_hz) })
    }

    /// Plays it at any key.
    pub fn sampler(&self) -> Sampler<'_> {
        Sampler::new(&self.take, self.take_hz)
    }

    /// The MIDI key nearest to its own pitch.
    pub fn root_key(&self) -> u8 {
        (60.0 + 12.0 * (self.pitch_hz.unwrap_or(MIDDLE_C_HZ) / MIDDLE_C_HZ).log2()).round() as u8
    }

    /// A seamless loop in tune with `key`, as loud as any other key's.
    pub fn even_loop(&self, key: u8) -> Vec<f32> {
        let mut body = Take::centred(self.sampler().looped(key)).samples;
        let rms =
            (body.iter().map(|sample| sample * sample).sum::<f32>() / body.len() as f32).sqrt();
        let gain = (EVEN_RMS / rms).min(FULL_LEVEL / peak(&body)).min(f32::MAX);
        body.iter_mut().for_each(|sample| *sample *= gain);
        body
    }
}
