//! Renders one network under inputs that may move, or the path from one network to another.

use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::{GLIDE_STEP, Take, render_gliding, render_raw, samples_in};
use tunefinch_sound::ctrnn::{Input, Network, NetworkError, Voice};

/// The share of a morph that each end is held for, so that it can be heard as itself.
const HELD_SHARE: f32 = 0.1;

/// A network, with inputs that have been found to fit it.
pub struct DrivenNetwork {
    network: Network,
    inputs: Vec<Input>,
}

impl DrivenNetwork {
    /// Fails unless there is an input for each input neuron, and both its ends are in range.
    pub fn new(network: Network, inputs: Vec<Input>) -> Result<Self, NetworkError> {
        let driven = Self { network, inputs };
        driven.voice(|input| input.from)?;
        driven.voice(|input| input.to)?;
        Ok(driven)
    }

    /// The output from the first update, with no warm-up, gain or fade.
    pub fn raw(&self, samples: usize) -> Vec<f32> {
        let mut outputs = match self.still_voice() {
            Some(voice) => render_raw(&mut [voice], 0, samples),
            None => {
                let voices_at = |seconds| vec![self.voice_at(seconds, samples)];
                render_gliding(voices_at, 0, samples, GLIDE_STEP)
            }
        };
        outputs.remove(0)
    }

    /// The output after the warm-up, for listening.
    pub fn take(&self, samples: usize) -> Take {
        match self.still_voice() {
            Some(voice) => Take::record(vec![voice], samples).remove(0),
            None => Take::record_gliding(|seconds| self.voice_at(seconds, samples), samples),
        }
    }

    fn voice(&self, value: impl Fn(&Input) -> f32) -> Result<Voice, NetworkError> {
        Voice::new(&self.network, &self.inputs.iter().map(value).collect::<Vec<_>>())
    }

    /// `None` if any input moves.
    fn still_voice(&self) -> Option<Voice> {
        if !self.inputs.iter().all(|input| input.is_constant()) {
            return None;
        }
        Some(self.voice(|input| input.from).expect("both ends were checked"))
    }

    fn voice_at(&self, seconds: f32, samples: usize) -> Voice {
        let length = samples as f32 / SAMPLE_RATE as f32;
        self.voice(|input| input.at(seconds, length)).expect("both ends were checked")
    }
}

/// One network turning into another over `length` seconds; `None` if their shapes differ.
pub fn morph(from: &Network, to: &Network, length: f32) -> Option<Take> {
    if from.shape() != to.shape() {
        return None;
    }
    let voice_at = |seconds: f32| {
        let progress = (seconds / length - HELD_SHARE) / (1.0 - 2.0 * HELD_SHARE);
        Voice::standard(&from.towards(to, progress).expect("the shapes are the same"))
    };
    Some(Take::record_gliding(voice_at, samples_in(length)))
}
