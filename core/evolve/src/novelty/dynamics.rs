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

/// Which of the two a search measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExtraDescriptors {
    pub temporal: bool,
    pub probe: bool,
}

/// What a search heard in a sound beyond its steady frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dynamics {
    pub motion: Option<Motion>,
    /// For each probe, the octaves that it moves the peak, the brightness and the noisiness by.
    pub responses: Option<[[f32; 3]; 3]>,
}

impl Dynamics {
    /// Of each network, given how it sounds under the standard inputs.
    pub fn measure(
        heard: &[(&Network, Descriptors)],
        senses: ExtraDescriptors,
        analyser: &mut Analyser,
    ) -> Vec<Self> {
        let mut characters = vec![Self::default(); heard.len()];
        if senses.temporal {
            let mut voices: Vec<_> =
                heard.iter().map(|(network, _)| Voice::standard(network)).collect();
            for (character, samples) in
                characters.iter_mut().zip(render_raw(&mut voices, WARM_UP, Motion::SAMPLES))
            {
                character.motion = Some(Motion::of(&samples, analyser));
            }
        }
        for (number, probe) in PROBES.into_iter().enumerate().filter(|_| senses.probe) {
            let voices_at = |seconds: f32| {
                let scale = probe.at(seconds, FRAME as f32 / SAMPLE_RATE as f32);
                heard.iter().map(|(network, _)| Voice::scaled(network, scale)).collect()
            };
            let frames = render_gliding(
                voices_at,
                WARM_UP,
                FRAME,
                if probe.is_constant() { FRAME } else { PROBE_STEP },
            );
            for ((character, (_, standard)), frame) in characters.iter_mut().zip(heard).zip(frames)
            {
                let probed = Some(analyser.spectrum(&frame, Window::Hann).descriptors())
                    .filter(Descriptors::is_usable);
                let moved = |axis: usize| {
                    probed.map_or(-WIDEST_RESPONSE, |probed| {
                        octaves(&probed)[axis] - octaves(standard)[axis]
                    })
                };
                character.responses.get_or_insert_default()[number] = std::array::from_fn(|axis| {
                    moved(axis).clamp(-WIDEST_RESPONSE, WIDEST_RESPONSE)
                });
            }
        }
        characters
    }

    /// Those that it was measured with.
    pub fn extra_descriptors(&self) -> ExtraDescriptors {
        ExtraDescriptors { temporal: self.motion.is_some(), probe: self.responses.is_some() }
    }

    /// Up to 13 values, each scaled to count like a dB of timbre.
    pub(super) fn axes(&self) -> impl Iterator<Item = f32> {
        let motion = self.motion.map(|Motion { envelope_db, depth_db, rate_hz, flux_db }| {
            let [depth, rate, flux] =
                [1.0 + 4.0 * depth_db, rate_hz.max(1.0), 1.0 + flux_db].map(libm::log2f);
            [0.5 * envelope_db, 4.0 * depth, 4.0 * rate * depth_db.min(1.0), 4.0 * flux]
        });
        let responses =
            self.responses.into_iter().flatten().flat_map(|[peak, brightness, noisiness]| {
                [3.0 * peak, 2.0 * brightness, noisiness]
            });
        motion.into_iter().flatten().chain(responses)
    }
}
