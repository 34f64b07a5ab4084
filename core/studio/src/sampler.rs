//! Plays notes on a take, by resampling it. Scaling a network's dt would not keep it in tune.

use std::collections::BTreeMap;

use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::{resample, samples_in, smooth_rise};

/// A loop is at least this long, so that a take that is not quite periodic keeps its life.
const LOOP_SECONDS: f32 = 0.3;
const CROSSFADE_SECONDS: f32 = 0.05;
/// Skips the resampling filter's run-up.
const LEAD_IN_SECONDS: f32 = 0.02;
/// The resampling filter's run-up, in samples of the take.
const RUN_UP: f64 = 48.0;

/// A note to play; times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoteEvent {
    pub start: f32,
    pub length: f32,
    /// MIDI note number.
    pub key: u8,
    /// From 0 to 1.
    pub level: f32,
}

/// How a note's level rises and falls; times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Envelope {
    pub attack: f32,
    /// The time constant of the fall to the sustain level.
    pub decay: f32,
    pub sustain: f32,
    pub release: f32,
}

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

    /// The notes in equal temperament at A = 440 Hz, until the last has died away.
    pub fn play(&self, notes: &[NoteEvent], envelope: Envelope) -> Vec<f32> {
        let attack = samples_in(envelope.attack).max(1);
        let release = samples_in(envelope.release).max(1);
        let longest = notes.iter().map(|note| samples_in(note.length)).max().unwrap_or(0);
        let held: Vec<f32> = (0..longest + release)
            .map(|age| {
                let fall = (-(age as f32) / samples_in(envelope.decay).max(1) as f32).exp();
                smooth_rise((age as f32 / attack as f32).min(1.0))
                    * (envelope.sustain + (1.0 - envelope.sustain) * fall)
            })
            .collect();
        let released: Vec<f32> =
            (0..release).map(|age| 1.0 - smooth_rise(age as f32 / release as f32)).collect();

        let mut tones = BTreeMap::new();
        let mut output = Vec::new();
        for note in notes {
            let tone = tones.entry(note.key).or_insert_with(|| self.looped(note.key));
            let start = samples_in(note.start);
            let length = samples_in(note.length);
            output.resize(output.len().max(start + length + release), 0.0);
            let gate = std::iter::repeat_n(&1.0, length).chain(&released);
            for ((sum, gate), (tone, held)) in
                output[start..].iter_mut().zip(gate).zip(tone.iter().cycle().zip(&held))
            {
                *sum += note.level * gate * held * tone;
            }
        }
        output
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
