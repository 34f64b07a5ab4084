//! How each method measures the distance between sounds, and how far is novel.

use std::array::from_fn;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use tunefinch_sound::analysis::{COEFFICIENTS, Descriptors, PaperFeatures};

use super::index::{Point, squared_distance};
use super::octaves::octaves;
use super::{Dynamics, ExtraDescriptors};
use crate::SpecError;

/// What an octave of pitch, brightness and noisiness each count for, beside a dB of timbre.
const OCTAVE_WEIGHTS: [f32; 3] = [6.0, 4.0, 2.0];
pub(super) const THRESHOLD: f32 = 4.0;

/// The paper's metrics (section 3.1).
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Metric {
    Mfcc,
    Dominant,
    Centroid,
}

impl Metric {
    /// In the paper's order.
    pub const ALL: [Self; 3] = [Self::Mfcc, Self::Dominant, Self::Centroid];

    /// In units of the metric's threshold. The paper states none; these find about 100 sounds.
    fn distance(self, a: &PaperFeatures, b: &PaperFeatures) -> f32 {
        match self {
            Self::Mfcc => warped_distance(&a.mfcc, &b.mfcc) / 3.0,
            Self::Dominant => (a.dominant_hz - b.dominant_hz).abs() / 2.0,
            Self::Centroid => (a.centroid_hz - b.centroid_hz).abs() / 5.0,
        }
    }
}

/// How a search measures novelty and admits sounds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    /// One indexed distance over pitch, brightness, noisiness and timbre, behind a gate.
    Improved,
    /// The same, with change over time or response to inputs in place of the finer timbre.
    Lively(ExtraDescriptors),
    /// The paper's algorithm as written, with one or more of its metrics.
    Paper(Vec<Metric>),
}

/// The space in which sounds are measured. The sounds of one archive all share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureSet {
    /// The paper's features, whichever of its metrics compare them.
    Paper,
    /// The steady descriptors, with any extra ones.
    Improved(ExtraDescriptors),
}

impl FeatureSet {
    /// The paper's features have no extra descriptors.
    pub fn extra_descriptors(self) -> ExtraDescriptors {
        match self {
            Self::Paper => ExtraDescriptors::default(),
            Self::Improved(extra) => extra,
        }
    }
}

/// What a method hears in a network.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Features {
    Inaudible,
    Audible(Descriptors),
    Lively(Descriptors, Dynamics),
    Paper(PaperFeatures),
}

impl Features {
    /// `None` if it is inaudible, or was heard by the paper's method.
    pub fn descriptors(&self) -> Option<&Descriptors> {
        match self {
            Self::Audible(descriptors) | Self::Lively(descriptors, _) => Some(descriptors),
            _ => None,
        }
    }

    /// Only a lively search has one.
    pub fn character(&self) -> Option<&Dynamics> {
        if let Self::Lively(_, character) = self { Some(character) } else { None }
    }

    pub(super) fn point(&self) -> Option<Point> {
        Some(point(self.descriptors()?, self.character()))
    }

    /// Whether distances from it are numbers.
    pub fn is_finite(&self) -> bool {
        match self {
            Self::Inaudible => true,
            Self::Audible(descriptors) => descriptors.is_finite(),
            Self::Lively(descriptors, character) => {
                descriptors.is_finite() && character.axes().all(f32::is_finite)
            }
            Self::Paper(paper) => paper
                .mfcc
                .iter()
                .chain([&paper.dominant_hz, &paper.centroid_hz, &paper.power_centroid_hz])
                .all(|value| value.is_finite()),
        }
    }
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

    /// One for each metric; 1 is the threshold.
    pub fn distances(&self) -> &[f32] {
        &self.distances[..self.metrics]
    }

    /// Whether every metric's threshold is reached.
    pub fn is_novel(&self) -> bool {
        self.distances().iter().all(|&distance| distance >= 1.0)
    }

    /// Each metric has its own nearest neighbour.
    pub fn nearer(self, other: Self) -> Self {
        Self {
            distances: from_fn(|metric| self.distances[metric].min(other.distances[metric])),
            ..self
        }
    }
}

impl Method {
    /// The paper's, if any of its metrics is named.
    pub fn chosen(metrics: Vec<Metric>, senses: ExtraDescriptors) -> Result<Self, SpecError> {
        match (metrics.is_empty(), senses == ExtraDescriptors::default()) {
            (true, true) => Ok(Self::Improved),
            (true, false) => Ok(Self::Lively(senses)),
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
            Self::Lively(extra) => FeatureSet::Improved(*extra),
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

    /// Zero unless both are of this method's kind.
    pub fn distance(&self, a: &Features, b: &Features) -> Novelty {
        let mut novelty = self.uniform(0.0);
        match (self, a, b) {
            (Self::Paper(metrics), Features::Paper(a), Features::Paper(b)) => {
                for (distance, metric) in novelty.distances.iter_mut().zip(metrics) {
                    *distance = metric.distance(a, b);
                }
            }
            _ => {
                if let Some((a, b)) = a.point().zip(b.point()) {
                    novelty = Novelty::single(squared_distance(&a, &b).sqrt() / THRESHOLD);
                }
            }
        }
        novelty
    }
}

/// A sound's place in the space that the improved method searches.
pub(super) fn point(descriptors: &Descriptors, character: Option<&Dynamics>) -> Point {
    let octaves = octaves(descriptors);
    let mut point = Point::default();
    point[..COEFFICIENTS].copy_from_slice(&descriptors.timbre);
    for (axis, weight) in OCTAVE_WEIGHTS.into_iter().enumerate() {
        point[COEFFICIENTS + axis] = weight * octaves[axis];
    }
    let spare_axes = [point.len() - 1].into_iter().chain((0..COEFFICIENTS).rev());
    for (axis, value) in spare_axes.zip(character.into_iter().flat_map(Dynamics::axes)) {
        point[axis] = value;
    }
    point
}

/// Dynamic time warping between two runs of coefficients. It is not a metric, so it has no index.
fn warped_distance(a: &[f32; COEFFICIENTS], b: &[f32; COEFFICIENTS]) -> f32 {
    let mut costs = [f32::INFINITY; COEFFICIENTS];
    for (row, x) in a.iter().enumerate() {
        let (mut diagonal, mut left) = (if row == 0 { 0.0 } else { f32::INFINITY }, f32::INFINITY);
        for (cost, y) in costs.iter_mut().zip(b) {
            let nearer = |a: f32, b: f32| if a < b { a } else { b };
            left = (x - y).abs() + nearer(left, nearer(*cost, diagonal));
            diagonal = std::mem::replace(cost, left);
        }
    }
    costs[COEFFICIENTS - 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warping_forgives_a_shift_but_not_a_change() {
        let bump_at =
            |at: usize, height: f32| from_fn(|index| if index == at { height } else { 0.0 });
        assert_eq!(warped_distance(&bump_at(3, 5.0), &bump_at(7, 5.0)), 0.0);
        assert_eq!(warped_distance(&bump_at(3, 5.0), &bump_at(7, 4.0)), 1.0);
        assert_eq!(warped_distance(&[1.0; 12], &[3.0; 12]), 24.0);
    }
}
