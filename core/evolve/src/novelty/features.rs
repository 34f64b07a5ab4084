//! What each method measures in a network, and where that places it in the index.

use serde::{Deserialize, Serialize};
use tunefinch_sound::analysis::{COEFFICIENTS, Descriptors, PaperFeatures};

use super::index::Point;
use super::octaves::octaves;
use super::{Dynamics, ExtraDescriptors};

/// What an octave of pitch, brightness and noisiness each count for, beside a dB of timbre.
const OCTAVE_WEIGHTS: [f32; 3] = [6.0, 4.0, 2.0];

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

/// What a method measures in a network.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Features {
    /// The network did not pass the audibility gate.
    Inaudible,
    /// The descriptors of one steady frame.
    Audible(Descriptors),
    /// The descriptors of one frame, and the extra ones.
    Extended(Descriptors, Dynamics),
    /// The paper's features, which every network has.
    Paper(PaperFeatures),
}

impl Features {
    /// `None` if it is inaudible, or was measured by the paper's method.
    pub fn descriptors(&self) -> Option<&Descriptors> {
        match self {
            Self::Audible(descriptors) | Self::Extended(descriptors, _) => Some(descriptors),
            _ => None,
        }
    }

    /// `None` unless the search has extra descriptors.
    pub fn dynamics(&self) -> Option<&Dynamics> {
        if let Self::Extended(_, dynamics) = self { Some(dynamics) } else { None }
    }

    /// `None` unless they were measured by the paper's method.
    pub fn paper(&self) -> Option<&PaperFeatures> {
        if let Self::Paper(paper) = self { Some(paper) } else { None }
    }

    pub(super) fn point(&self) -> Option<Point> {
        Some(point(self.descriptors()?, self.dynamics()))
    }

    /// Whether distances from it are numbers.
    pub fn is_finite(&self) -> bool {
        match self {
            Self::Inaudible => true,
            Self::Audible(descriptors) => descriptors.is_finite(),
            Self::Extended(descriptors, dynamics) => {
                descriptors.is_finite() && dynamics.axes().all(f32::is_finite)
            }
            Self::Paper(paper) => paper
                .mfcc
                .iter()
                .chain([&paper.dominant_hz, &paper.centroid_hz, &paper.power_centroid_hz])
                .all(|value| value.is_finite()),
        }
    }
}

/// A sound's place in the space that the improved method searches.
pub(super) fn point(descriptors: &Descriptors, dynamics: Option<&Dynamics>) -> Point {
    let octaves = octaves(descriptors);
    let mut point = Point::default();
    point[..COEFFICIENTS].copy_from_slice(&descriptors.timbre);
    for (axis, weight) in OCTAVE_WEIGHTS.into_iter().enumerate() {
        point[COEFFICIENTS + axis] = weight * octaves[axis];
    }
    // Dynamics take the one free axis, and then displace timbre from its finest coefficient down.
    let spare_axes = [point.len() - 1].into_iter().chain((0..COEFFICIENTS).rev());
    for (axis, value) in spare_axes.zip(dynamics.into_iter().flat_map(Dynamics::axes)) {
        point[axis] = value;
    }
    point
}
