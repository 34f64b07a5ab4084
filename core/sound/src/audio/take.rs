//! A take: a few seconds of a network, rendered for listening.

use fearless_simd::Level;

use super::level::{FULL_LEVEL, centred, fade_ends, peak, samples_in};
use super::render_gliding;
use crate::WARM_UP;
use crate::analysis::{Analyser, Descriptors, FRAME, Window};
use crate::ctrnn::{BLOCK, Network, Voice, record};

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

/// Each voice's `samples` outputs after the next `skip`, which must be whole blocks, untouched.
pub fn render_raw(voices: &mut [Voice], skip: usize, samples: usize) -> Vec<Vec<f32>> {
    let mut outputs = vec![vec![0.0; samples.next_multiple_of(BLOCK)]; voices.len()];
    record(
        Level::new(),
        voices,
        skip,
        &mut outputs.iter_mut().map(Vec::as_mut_slice).collect::<Vec<_>>(),
    );
    outputs.iter_mut().for_each(|output| output.truncate(samples));
    outputs
}

/// A network's output after the warm-up, with its mean removed.
pub struct Take {
    samples: Vec<f32>,
}

/// How a take that stays audible behaves over its whole length.
#[derive(Clone, Copy, Debug)]
pub struct Steadiness {
    /// Those of the last frame.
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
    /// Under the standard inputs, for [`TAKE_SECONDS`].
    pub fn of(network: &Network) -> Self {
        Self::record(vec![Voice::standard(network)], samples_in(TAKE_SECONDS)).remove(0)
    }

    /// One for each voice, rendered side by side.
    pub fn record(mut voices: Vec<Voice>, samples: usize) -> Vec<Self> {
        let outputs = render_raw(&mut voices, WARM_UP, samples);
        outputs.into_iter().map(|output| Self { samples: centred(output) }).collect()
    }

    /// Of a voice that becomes `voice_at` each time in seconds. Its mean moves, so it is filtered out.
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

    /// `None` if any frame fails the audibility gate.
    pub fn steadiness(&self, analyser: &mut Analyser) -> Option<Steadiness> {
        let (mut frames, mut periodicity) = (Vec::new(), 1.0f32);
        for frame in self.samples.chunks_exact(FRAME) {
            let spectrum = analyser.spectrum(frame, Window::Hann);
            let descriptors = spectrum.audible_descriptors().ok()?;
            let pitch = spectrum.fundamental_hz(&descriptors);
            periodicity = periodicity.min(pitch.map_or(0.0, |pitch| spectrum.periodicity(pitch)));
            frames.push((descriptors, pitch));
        }
        let (first, last) = (frames.first()?.0, frames.last()?.0);
        let pitches: Option<Vec<f32>> = frames.iter().map(|&(_, pitch)| pitch).collect();
        let pitch_hz = pitches.and_then(|pitches| {
            let mean = pitches.iter().sum::<f32>() / pitches.len() as f32;
            pitches
                .iter()
                .all(|pitch| (1200.0 * libm::log2f(pitch / mean)).abs() < 5.0)
                .then_some(mean)
        });
        let timbre_drift =
            frames.iter().map(|(frame, _)| frame.timbre_distance(&first)).fold(0.0, f32::max);
        Some(Steadiness { descriptors: last, timbre_drift, pitch_hz, periodicity })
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
