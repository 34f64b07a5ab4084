//! What a search may measure beyond one steady frame: change over time, and response to inputs.

use serde::{Deserialize, Serialize};
use tunefinch_sound::analysis::{Analyser, Descriptors, FRAME, Motion, Window};
use tunefinch_sound::audio::{render_gliding, render_raw};
use tunefinch_sound::ctrnn::{Input, Network, Voice};
use tunefinch_sound::{SAMPLE_RATE, WARM_UP};

use super::octaves::octaves;

/// What the standard inputs are multiplied by: a constant, a ramp and a sine.
const PROBES: [Input; 3] = [
    Input { from: 0.5, to: 0.5, hz: None },
    Input { from: 1.0, to: -1.0, hz: None },
    Input { from: 0.7, to: 1.3, hz: Some(11.0) },
];
const PROBE_STEP: usize = 512;
/// In octaves. Falling silent counts as this much.
const WIDEST_RESPONSE: f32 = 3.0;

/// Which descriptors a search measures beyond those of one steady frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExtraDescriptors {
    /// Whether it measures change over time.
    pub temporal: bool,
    /// Whether it measures the response to other inputs.
    pub probe: bool,
}

/// The values of a sound's extra descriptors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dynamics {
    /// How the sound changes over time.
    pub motion: Option<Motion>,
    /// For each probe, the octaves that it moves the peak, the brightness and the noisiness by.
    pub responses: Option<[[f32; 3]; 3]>,
}

impl Dynamics {
    /// Measures each network, which comes with its descriptors under the standard inputs.
    pub fn measure(
        sounds: &[(&Network, Descriptors)],
        extra: ExtraDescriptors,
        analyser: &mut Analyser,
    ) -> Vec<Self> {
        let networks = || sounds.iter().map(|&(network, _)| network);
        let mut measured = vec![Self::default(); sounds.len()];
        if extra.temporal {
            let mut voices: Vec<_> = networks().map(Voice::standard).collect();
            let takes = render_raw(&mut voices, WARM_UP, Motion::SAMPLES);
            for (dynamics, samples) in measured.iter_mut().zip(takes) {
                dynamics.motion = Some(Motion::of(&samples, analyser));
            }
        }
        if extra.probe {
            for (number, probe) in PROBES.into_iter().enumerate() {
                let voices_at = |seconds: f32| {
                    let scale = probe.at(seconds, FRAME as f32 / SAMPLE_RATE as f32);
                    networks().map(|network| Voice::scaled(network, scale)).collect()
                };
                let step = if probe.is_constant() { FRAME } else { PROBE_STEP };
                let frames = render_gliding(voices_at, WARM_UP, FRAME, step);
                for ((dynamics, (_, standard)), frame) in
                    measured.iter_mut().zip(sounds).zip(frames)
                {
                    let probed = analyser.spectrum(&frame, Window::Hann).descriptors();
                    dynamics.responses.get_or_insert_default()[number] =
                        response(standard, &probed);
                }
            }
        }
        measured
    }

    /// Which of the extra descriptors it has values for.
    pub fn extra_descriptors(&self) -> ExtraDescriptors {
        ExtraDescriptors { temporal: self.motion.is_some(), probe: self.responses.is_some() }
    }

    /// Up to 13 values, each scaled to count like a dB of timbre.
    pub(super) fn axes(&self) -> impl Iterator<Item = f32> {
        let motion = self.motion.map(|Motion { envelope_db, depth_db, rate_hz, flux_db }| {
            let depth = libm::log2f(1.0 + 4.0 * depth_db);
            let rate = libm::log2f(rate_hz.max(1.0));
            let flux = libm::log2f(1.0 + flux_db);
            [0.5 * envelope_db, 4.0 * depth, 4.0 * rate * depth_db.min(1.0), 4.0 * flux]
        });
        let weighted =
            |[peak, brightness, noisiness]: [f32; 3]| [3.0 * peak, 2.0 * brightness, noisiness];
        let responses = self.responses.into_iter().flatten().flat_map(weighted);
        motion.into_iter().flatten().chain(responses)
    }
}

/// The octaves by which a probe moved the peak, the brightness and the noisiness.
fn response(standard: &Descriptors, probed: &Descriptors) -> [f32; 3] {
    if !probed.is_usable() {
        return [-WIDEST_RESPONSE; 3];
    }
    let before = octaves(standard);
    let after = octaves(probed);
    std::array::from_fn(|axis| {
        (after[axis] - before[axis]).clamp(-WIDEST_RESPONSE, WIDEST_RESPONSE)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::novelty::fixtures::pitched;

    #[test]
    fn a_response_is_in_octaves_within_a_limit_and_silence_is_the_deepest_fall() {
        let standard = pitched(256.0);
        assert_eq!(response(&standard, &pitched(128.0)), [-1.0, 0.0, 0.0]);
        assert_eq!(response(&standard, &pitched(4096.0)), [3.0, 0.0, 0.0]);
        assert_eq!(response(&standard, &Descriptors::default()), [-3.0; 3]);
    }
}
