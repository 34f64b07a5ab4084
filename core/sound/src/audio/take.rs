//! A take: a few seconds of a network, rendered for listening.

use super::level::{FULL_LEVEL, centred, fade_ends, peak, samples_in};
use super::render::{render_gliding, render_raw};
use crate::WARM_UP;
use crate::analysis::{Analyser, Descriptors, FRAME, Window};
use crate::ctrnn::{Network, Voice};

/// How long a sound is rendered for, to be heard or played.
pub const TAKE_SECONDS: f32 = 2.5;
/// A take that repeats itself less closely would not loop smoothly.
const MIN_PERIODICITY: f32 = 0.98;
/// A peak under -80 dBFS is rounding noise, which must not be raised to full level.
const NOISE_PEAK: f32 = 1e-4;
/// Samples between the changes of a gliding voice: too few to hear as steps.
pub const GLIDE_STEP: usize = 64;
/// The share of a wandering mean that is left after a sample: a cut-off of 7 Hz.
const MEAN_MEMORY: f32 = 0.999;

/// A network's output after the warm-up, with its mean removed.
pub struct Take {
    samples: Vec<f32>,
}

/// How a take that stays audible behaves over its whole length.
#[derive(Clone, Copy, Debug)]
pub struct Steadiness {
    /// The descriptors of the last frame.
    pub descriptors: Descriptors,
    /// The greatest distance of any frame's timbre from the first's, in dB.
    pub timbre_drift: f32,
    /// The fundamental, if every frame has one and they agree to five cents.
    pub pitch_hz: Option<f32>,
    /// How like itself the least regular frame is some periods later, up to 1; 0 if unpitched.
    pub periodicity: f32,
}

impl Steadiness {
    /// Whether it would loop smoothly, and sound clean in a chord.
    pub fn is_periodic(&self) -> bool {
        self.periodicity >= MIN_PERIODICITY
    }
}

impl Take {
    /// A take under the standard inputs, which lasts [`TAKE_SECONDS`].
    pub fn of(network: &Network) -> Self {
        Self::record(vec![Voice::standard(network)], samples_in(TAKE_SECONDS)).remove(0)
    }

    /// A take of each voice, rendered side by side.
    pub fn record(mut voices: Vec<Voice>, samples: usize) -> Vec<Self> {
        let outputs = render_raw(&mut voices, WARM_UP, samples);
        outputs.into_iter().map(|output| Self { samples: centred(output) }).collect()
    }

    /// A take of a voice that changes to what `voice_at` gives for each time, in seconds. Its mean
    /// moves, so it is filtered out.
    pub fn record_gliding(voice_at: impl Fn(f32) -> Voice, samples: usize) -> Self {
        let mut samples =
            render_gliding(|seconds| vec![voice_at(seconds)], WARM_UP, samples, GLIDE_STEP)
                .remove(0);
        let opening = &samples[..FRAME.min(samples.len())];
        let mut mean = opening.iter().sum::<f32>() / opening.len() as f32;
        for sample in &mut samples {
            mean += (1.0 - MEAN_MEMORY) * (*sample - mean);
            *sample -= mean;
        }
        Self { samples }
    }

    /// The samples, at the network's own level.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// How steady it is; `None` if any frame fails the audibility gate.
    pub fn steadiness(&self, analyser: &mut Analyser) -> Option<Steadiness> {
        let mut frames = Vec::new();
        let mut pitches = Vec::new();
        let mut periodicity = 1.0f32;
        for frame in self.samples.chunks_exact(FRAME) {
            let spectrum = analyser.spectrum(frame, Window::Hann);
            let descriptors = spectrum.audible_descriptors().ok()?;
            let pitch = spectrum.fundamental_hz(&descriptors);
            periodicity = periodicity.min(pitch.map_or(0.0, |pitch| spectrum.periodicity(pitch)));
            frames.push(descriptors);
            pitches.push(pitch);
        }
        let first = frames.first()?;
        Some(Steadiness {
            descriptors: *frames.last()?,
            timbre_drift: frames
                .iter()
                .map(|frame| frame.timbre_distance(first))
                .fold(0.0, f32::max),
            pitch_hz: agreed_pitch(pitches),
            periodicity,
        })
    }

    /// Whether it holds only rounding noise.
    pub fn is_silent(&self) -> bool {
        self.peak() < NOISE_PEAK
    }

    /// The samples at full level, faded in and out so that they do not click.
    pub fn at_full_level(&self) -> Vec<f32> {
        let gain = if self.is_silent() { 0.0 } else { FULL_LEVEL / self.peak() };
        let mut samples: Vec<f32> = self.samples.iter().map(|sample| sample * gain).collect();
        fade_ends(&mut samples);
        samples
    }

    fn peak(&self) -> f32 {
        peak(&self.samples)
    }
}

/// The mean of the frames' pitches, if each frame has one within five cents of it.
fn agreed_pitch(pitches: Vec<Option<f32>>) -> Option<f32> {
    let pitches: Vec<f32> = pitches.into_iter().collect::<Option<_>>()?;
    let mean = pitches.iter().sum::<f32>() / pitches.len() as f32;
    let is_near = |pitch: &f32| (1200.0 * libm::log2f(pitch / mean)).abs() < 5.0;
    pitches.iter().all(is_near).then_some(mean)
}
