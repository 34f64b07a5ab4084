//! Tunes a take to any key, by resampling it. Scaling a network's dt would not keep it in tune.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::{resample, samples_in, smooth_rise};

/// A loop is at least this long, so that a take that is not quite periodic keeps its life.
const LOOP_SECONDS: f32 = 0.3;
const CROSSFADE_SECONDS: f32 = 0.05;
/// Skips the resampling filter's run-up.
const LEAD_IN_SECONDS: f32 = 0.02;
/// The resampling filter's run-up, in samples of the take.
const RUN_UP: f64 = 48.0;

/// A loop for each of some MIDI keys. Clones share them.
#[derive(Clone)]
pub struct Tones(pub(crate) Arc<BTreeMap<u8, Vec<f32>>>);

/// A pitched take, playable at any key for any length.
pub struct Sampler<'a> {
    take: &'a [f32],
    pitch_hz: f32,
}

impl<'a> Sampler<'a> {
    /// `take` should last a second or more, and `pitch_hz` is its fundamental.
    pub fn new(take: &'a [f32], pitch_hz: f32) -> Self {
        Self { take, pitch_hz }
    }

    /// The loops of `keys`, in equal temperament at A = 440 Hz, made on all threads.
    pub fn tones(&self, keys: impl IntoIterator<Item = u8>) -> Tones {
        let keys: BTreeSet<u8> = keys.into_iter().collect();
        Tones(Arc::new(keys.into_par_iter().map(|key| (key, self.looped(key))).collect()))
    }

    /// A whole number of periods at `key`, joined to their own start by a crossfade.
    pub(crate) fn looped(&self, key: u8) -> Vec<f32> {
        let hz = 440.0 * ((f64::from(key) - 69.0) / 12.0).exp2();
        let ratio = f64::from(self.pitch_hz) / hz;
        let period = f64::from(SAMPLE_RATE) / hz;
        // Far above the take's own pitch, there is less of it to loop.
        let room = (self.take.len() as f64 * ratio / samples_in(2.0 * LOOP_SECONDS) as f64).min(1.0)
            as f32;
        let [lead_in, fade, shortest] =
            [LEAD_IN_SECONDS, CROSSFADE_SECONDS, LOOP_SECONDS].map(|time| samples_in(time * room));
        // Far below the take's pitch, the filter's run-up is stretched too.
        let lead_in = lead_in.max((RUN_UP * ratio) as usize);
        let loop_length = whole_periods(shortest, period);

        let needed = ((2 * lead_in + loop_length + fade) as f64 / ratio) as usize;
        let mut source = resample(&self.take[..needed.min(self.take.len())], ratio);
        source.resize(source.len().max(lead_in + loop_length + fade), 0.0);
        let (body, overrun) = source[lead_in..].split_at_mut(loop_length);
        for (index, (early, late)) in body.iter_mut().zip(&overrun[..fade]).enumerate() {
            *early = late + smooth_rise(index as f32 / fade as f32) * (*early - late);
        }
        body.to_vec()
    }
}

/// The length, from `shortest` to a third more, that comes nearest to a whole number of periods.
fn whole_periods(shortest: usize, period: f64) -> usize {
    let fewest = (shortest as f64 / period).ceil().max(1.0) as usize;
    let lengths = (fewest..=fewest + fewest / 3).map(|periods| periods as f64 * period);
    let misfit = |length: f64| (length - length.round()).abs();
    lengths
        .min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)))
        .map_or(shortest, |length| length.round() as usize)
}
