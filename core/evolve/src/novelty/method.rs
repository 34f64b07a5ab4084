//! How each method measures the distance between sounds, and how far is novel.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::index::squared_distance;
use super::{ExtraDescriptors, FeatureSet, Features, Metric};
use crate::SpecError;

/// The distance between points of the index at which a sound is novel, in dB of timbre.
pub(super) const THRESHOLD: f32 = 4.0;

/// How a search measures novelty and admits sounds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    /// One indexed distance over pitch, brightness, noisiness and timbre, behind a gate.
    Improved,
    /// The improved method, with extra descriptors in place of the finer timbre.
    Extended(ExtraDescriptors),
    /// The paper's algorithm as written, with one or more of its metrics.
    Paper(Vec<Metric>),
}

/// A distance for each of a method's metrics, in units of that metric's threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Novelty {
    distances: [f32; 3],
    metrics: usize,
}

impl Novelty {
    pub(crate) fn single(distance: f32) -> Self {
        Self { distances: [distance; 3], metrics: 1 }
    }

    /// The distance by each metric, where 1 is the threshold.
    pub fn distances(&self) -> &[f32] {
        &self.distances[..self.metrics]
    }

    /// Whether every metric's threshold is reached.
    pub fn is_novel(&self) -> bool {
        self.distances().iter().all(|&distance| distance >= 1.0)
    }

    /// The lesser distance by each metric, since each has its own nearest neighbour.
    pub fn nearer(self, other: Self) -> Self {
        Self {
            distances: from_fn(|metric| self.distances[metric].min(other.distances[metric])),
            ..self
        }
    }
}

impl Method {
    /// The method with these options, which is the paper's if any of its metrics is named.
    pub fn chosen(metrics: Vec<Metric>, extra: ExtraDescriptors) -> Result<Self, SpecError> {
        match (metrics.is_empty(), extra == ExtraDescriptors::default()) {
            (true, true) => Ok(Self::Improved),
            (true, false) => Ok(Self::Extended(extra)),
            (false, true) => Ok(Self::Paper(metrics)),
            (false, false) => Err(SpecError::Unmet(
                "the paper's method has no temporal descriptors and no probes".into(),
            )),
        }
    }

    /// Whether it is the paper's, with whichever metrics.
    pub fn is_paper(&self) -> bool {
        matches!(self, Self::Paper(_))
    }

    /// What it measures beyond the steady descriptors.
    pub fn extra_descriptors(&self) -> ExtraDescriptors {
        self.kind().extra_descriptors()
    }

    /// Methods of one kind measure in one space, and so can share an archive.
    pub fn kind(&self) -> FeatureSet {
        match self {
            Self::Improved => FeatureSet::Improved(ExtraDescriptors::default()),
            Self::Extended(extra) => FeatureSet::Improved(*extra),
            Self::Paper(_) => FeatureSet::Paper,
        }
    }

    /// The same distance by every metric.
    pub fn uniform(&self, distance: f32) -> Novelty {
        Novelty {
            distances: [distance; 3],
            metrics: if let Self::Paper(metrics) = self { metrics.len() } else { 1 },
        }
    }

    /// How far apart two sounds are. It is zero unless both are of this method's kind.
    pub fn distance(&self, a: &Features, b: &Features) -> Novelty {
        let mut novelty = self.uniform(0.0);
        if let (Self::Paper(metrics), Features::Paper(a), Features::Paper(b)) = (self, a, b) {
            for (distance, metric) in novelty.distances.iter_mut().zip(metrics) {
                *distance = metric.distance(a, b);
            }
        } else if let (Some(a), Some(b)) = (a.point(), b.point()) {
            novelty = Novelty::single(squared_distance(&a, &b).sqrt() / THRESHOLD);
        }
        novelty
    }
}

#[cfg(test)]
mod tests {
    use tunefinch_sound::analysis::{Descriptors, Motion};

    use super::*;
    use crate::novelty::Dynamics;
    use crate::novelty::fixtures::along;

    const TEMPORAL: ExtraDescriptors = ExtraDescriptors { temporal: true, probe: false };

    #[test]
    fn an_octave_counts_most_in_pitch_and_least_in_noisiness_and_level_not_at_all() {
        let base = along(0.0);
        let from_base = |other| {
            Method::Improved
                .distance(&Features::Audible(base), &Features::Audible(other))
                .distances()[0]
        };
        assert_eq!(from_base(Descriptors { peak_hz: 2.0 * base.peak_hz, ..base }), 1.5);
        assert_eq!(from_base(Descriptors { brightness_hz: 2.0 * base.brightness_hz, ..base }), 1.0);
        assert_eq!(from_base(Descriptors { noisiness: 2.0 * base.noisiness, ..base }), 0.5);
        assert_eq!(from_base(Descriptors { rms: 2.0 * base.rms, ..base }), 0.0);
    }

    #[test]
    fn motion_tells_apart_sounds_whose_frames_are_alike() {
        let fading = |envelope_db| {
            let motion = Motion { envelope_db, depth_db: 0.0, rate_hz: 0.0, flux_db: 0.0 };
            Features::Extended(along(0.0), Dynamics { motion: Some(motion), responses: None })
        };
        assert_eq!(
            Method::Extended(TEMPORAL).distance(&fading(0.0), &fading(-16.0)).distances(),
            [2.0]
        );
    }

    #[test]
    fn the_options_choose_the_method_and_the_papers_takes_no_extra_descriptors() {
        let kind = |metrics: &[Metric], extra| {
            Method::chosen(metrics.to_vec(), extra).map(|method| method.kind())
        };
        let none = ExtraDescriptors::default();
        assert_eq!(Method::chosen(Vec::new(), none), Ok(Method::Improved));
        assert_eq!(kind(&[], TEMPORAL), Ok(FeatureSet::Improved(TEMPORAL)));
        assert_eq!(kind(&[Metric::Mfcc], none), Ok(FeatureSet::Paper));
        assert!(kind(&[Metric::Mfcc], TEMPORAL).is_err());
    }
}
