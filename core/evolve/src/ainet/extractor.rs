//! Renders networks, and extracts the features that each method measures novelty by.

use tunefinch_sound::Evaluator;
use tunefinch_sound::analysis::{Analyser, Descriptors, Window};
use tunefinch_sound::ctrnn::Network;
use tunefinch_tune::CalledOff;

use crate::novelty::{Dynamics, ExtraDescriptors, Features, Method, Novelty};

/// 1.8 dB within the frame. A sound that fades faster would fill a region that it cannot keep.
const MAX_POWER_DRIFT: f32 = 1.5;
const RENDERED_AT_ONCE: usize = 16;

/// What one evaluation found in a network.
pub(super) struct Evaluation {
    pub features: Features,
    pub novelty: Novelty,
    /// The pitch is sure to have been sought only if the sound has descriptors and is novel.
    pub pitch_hz: Option<f32>,
}

/// What every sound in an archive is filed under, whichever method found it.
#[derive(Clone, Copy)]
pub(super) struct Description {
    pub descriptors: Descriptors,
    pub pitch_hz: Option<f32>,
}

impl Evaluation {
    /// `None` if the network is inaudible, or was measured by the paper's features.
    pub fn description(&self) -> Option<Description> {
        Some(Description { descriptors: *self.features.descriptors()?, pitch_hz: self.pitch_hz })
    }
}

/// The buffers for rendering and analysis.
#[derive(Default)]
pub(super) struct FeatureExtractor {
    evaluator: Evaluator,
    analyser: Analyser,
}

impl FeatureExtractor {
    /// One evaluation for each network. Novelty is asked for at once, so that a novel sound's
    /// pitch can be taken while its spectrum is at hand.
    pub fn evaluate(
        &mut self,
        networks: &[Network],
        method: &Method,
        novelty_of: impl Fn(&Features) -> Novelty,
        is_called_off: &dyn Fn() -> bool,
    ) -> Result<Vec<Evaluation>, CalledOff> {
        match method {
            Method::Paper(_) => self.evaluate_as_paper(networks, novelty_of, is_called_off),
            Method::Improved => self.evaluate_steady(networks, novelty_of, is_called_off),
            Method::Extended(extra) => {
                self.evaluate_dynamics(networks, *extra, novelty_of, is_called_off)
            }
        }
    }

    fn evaluate_as_paper(
        &mut self,
        networks: &[Network],
        novelty_of: impl Fn(&Features) -> Novelty,
        is_called_off: &dyn Fn() -> bool,
    ) -> Result<Vec<Evaluation>, CalledOff> {
        let judge = |frame: &[f32]| {
            let spectrum = self.analyser.spectrum(frame, Window::Hamming);
            let features = Features::Paper(spectrum.paper_features());
            Evaluation { features, novelty: novelty_of(&features), pitch_hz: None }
        };
        self.evaluator.evaluate_until(networks, is_called_off, judge).ok_or(CalledOff)
    }

    fn evaluate_steady(
        &mut self,
        networks: &[Network],
        novelty_of: impl Fn(&Features) -> Novelty,
        is_called_off: &dyn Fn() -> bool,
    ) -> Result<Vec<Evaluation>, CalledOff> {
        let judge = |frame: &[f32]| {
            if let Some(spectrum) = self.analyser.steady_spectrum(frame, MAX_POWER_DRIFT)
                && let Ok(descriptors) = spectrum.audible_descriptors()
            {
                let features = Features::Audible(descriptors);
                let novelty = novelty_of(&features);
                let pitch_hz =
                    if novelty.is_novel() { spectrum.fundamental_hz(&descriptors) } else { None };
                return Evaluation { features, novelty, pitch_hz };
            }
            let features = Features::Inaudible;
            Evaluation { features, novelty: novelty_of(&features), pitch_hz: None }
        };
        self.evaluator.evaluate_until(networks, is_called_off, judge).ok_or(CalledOff)
    }

    /// Only the networks that sound at all are rendered further.
    fn evaluate_dynamics(
        &mut self,
        networks: &[Network],
        extra: ExtraDescriptors,
        novelty_of: impl Fn(&Features) -> Novelty,
        is_called_off: &dyn Fn() -> bool,
    ) -> Result<Vec<Evaluation>, CalledOff> {
        let descriptions = self.describe_until(networks, is_called_off)?;
        let descriptors = |index: usize| descriptions[index].descriptors;
        // A sound that pulses is not steady within a frame, so that part of the gate is left out.
        let usable: Vec<usize> =
            (0..networks.len()).filter(|&index| descriptors(index).is_usable()).collect();

        let mut features = vec![Features::Inaudible; networks.len()];
        for indices in usable.chunks(RENDERED_AT_ONCE) {
            CalledOff::check(is_called_off)?;
            let group: Vec<_> =
                indices.iter().map(|&index| (&networks[index], descriptors(index))).collect();
            let measured = Dynamics::measure(&group, extra, &mut self.analyser);
            for (&index, dynamics) in indices.iter().zip(measured) {
                features[index] = Features::Extended(descriptors(index), dynamics);
            }
        }
        let evaluation = |(features, description): (Features, Description)| Evaluation {
            features,
            novelty: novelty_of(&features),
            pitch_hz: description.pitch_hz,
        };
        Ok(features.into_iter().zip(descriptions).map(evaluation).collect())
    }

    pub fn describe(&mut self, network: &Network) -> Description {
        self.describe_all(std::slice::from_ref(network))[0]
    }

    /// Describes every network, audible or not.
    pub fn describe_all(&mut self, networks: &[Network]) -> Vec<Description> {
        self.describe_until(networks, &|| false).expect("it is never called off")
    }

    /// As [`Self::describe_all`], for more networks than can be described in a moment.
    pub fn describe_until(
        &mut self,
        networks: &[Network],
        is_called_off: &dyn Fn() -> bool,
    ) -> Result<Vec<Description>, CalledOff> {
        let judge = |frame: &[f32]| {
            let spectrum = self.analyser.spectrum(frame, Window::Hann);
            let descriptors = spectrum.descriptors();
            Description { descriptors, pitch_hz: spectrum.fundamental_hz(&descriptors) }
        };
        self.evaluator.evaluate_until(networks, is_called_off, judge).ok_or(CalledOff)
    }
}
