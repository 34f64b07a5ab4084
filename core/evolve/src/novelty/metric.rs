//! The paper's three distances between sounds.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use tunefinch_sound::analysis::{COEFFICIENTS, PaperFeatures};

/// The paper's metrics (section 3.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Metric {
    /// Dynamic time warping over the MFCCs.
    Mfcc,
    /// The gap in dominant frequency.
    Dominant,
    /// The gap in spectral centroid.
    Centroid,
}

impl Metric {
    /// All three, in the paper's order.
    pub const ALL: [Self; 3] = [Self::Mfcc, Self::Dominant, Self::Centroid];

    /// The distance in thresholds. The paper states none; these find about 100 sounds.
    pub(super) fn distance(self, a: &PaperFeatures, b: &PaperFeatures) -> f32 {
        match self {
            Self::Mfcc => warped_distance(&a.mfcc, &b.mfcc) / 3.0,
            Self::Dominant => (a.dominant_hz - b.dominant_hz).abs() / 2.0,
            Self::Centroid => (a.centroid_hz - b.centroid_hz).abs() / 5.0,
        }
    }
}

/// Dynamic time warping between two runs of coefficients. It is not a metric, so it has no index.
fn warped_distance(a: &[f32; COEFFICIENTS], b: &[f32; COEFFICIENTS]) -> f32 {
    let mut costs = [f32::INFINITY; COEFFICIENTS];
    for (row, x) in a.iter().enumerate() {
        let mut diagonal = if row == 0 { 0.0 } else { f32::INFINITY };
        let mut left = f32::INFINITY;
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
    use std::array::from_fn;

    use super::*;

    #[test]
    fn warping_forgives_a_shift_but_not_a_change() {
        let bump_at =
            |at: usize, height: f32| from_fn(|index| if index == at { height } else { 0.0 });
        assert_eq!(warped_distance(&bump_at(3, 5.0), &bump_at(7, 5.0)), 0.0);
        assert_eq!(warped_distance(&bump_at(3, 5.0), &bump_at(7, 4.0)), 1.0);
        assert_eq!(warped_distance(&[1.0; 12], &[3.0; 12]), 24.0);
    }

    #[test]
    fn each_metric_counts_its_own_feature_in_its_own_threshold() {
        let other = PaperFeatures {
            mfcc: [1.0; COEFFICIENTS],
            dominant_hz: 6.0,
            centroid_hz: 10.0,
            power_centroid_hz: 99.0,
        };
        let distances =
            Metric::ALL.map(|metric| metric.distance(&PaperFeatures::default(), &other));
        assert_eq!(distances, [4.0, 3.0, 2.0]);
    }
}
