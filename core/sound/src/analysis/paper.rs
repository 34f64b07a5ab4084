//! The paper's three metrics (section 3.1), taken under a Hamming window.

use serde::{Deserialize, Serialize};

use super::mel::COEFFICIENTS;
use super::spectrum::{BIN_HZ, BINS, Spectrum};

/// About -100 dBFS. Below it lies rounding noise, whose every pattern would count as novel.
const SILENT_POWER: f32 = 1e-10;

/// A frame's measures, as the paper takes them. The default is the features of silence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PaperFeatures {
    pub mfcc: [f32; COEFFICIENTS],
    /// The centre of the strongest bin.
    pub dominant_hz: f32,
    /// The mean frequency, weighted by magnitude.
    pub centroid_hz: f32,
    /// The mean frequency, weighted by power as in the authors' program.
    pub power_centroid_hz: f32,
}

impl Spectrum {
    /// The paper's measures of the frame, which are all zero for silence.
    pub fn paper_features(&self) -> PaperFeatures {
        let moments = self.moments(1..BINS - 1, 0.0);
        if moments.power < SILENT_POWER {
            return PaperFeatures::default();
        }
        PaperFeatures {
            mfcc: self.mfcc(),
            dominant_hz: self.dominant_bin() as f32 * BIN_HZ,
            centroid_hz: moments.weighted / moments.sum * BIN_HZ,
            power_centroid_hz: moments.weighted_power / moments.power * BIN_HZ,
        }
    }
}
