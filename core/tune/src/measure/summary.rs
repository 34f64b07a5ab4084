//! How the characteristics spread over many tunes (the thesis's Table 1).

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::{Characteristic, Characteristics};

/// About half the deviations of a large collection. A book of a few like tunes would otherwise set
/// ranges that nothing but those tunes can meet.
const LEAST_DEVIATIONS: [f64; 8] = [0.15, 0.03, 0.01, 0.04, 1.2, 1.5, 1.5, 1.5];

/// How one characteristic varies over some tunes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub mean: f64,
    /// The standard deviation of the population, not of a sample.
    pub deviation: f64,
    pub min: f64,
    pub max: f64,
}

impl Spread {
    /// With no values, the mean and the deviation are NaN.
    pub fn of(values: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let count = values.len() as f64;
        let mean = values.clone().sum::<f64>() / count;
        let squares = values.clone().map(|value| (value - mean) * (value - mean));
        Self {
            mean,
            deviation: (squares.sum::<f64>() / count).sqrt(),
            min: values.clone().fold(f64::MAX, f64::min),
            max: values.fold(f64::MIN, f64::max),
        }
    }
}

/// The spread of all eight characteristics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub tunes: usize,
    /// In the order of [`Characteristic::ALL`].
    pub spreads: [Spread; 8],
}

impl Summary {
    /// `None` if there are no tunes.
    pub fn of(tunes: &[Characteristics]) -> Option<Self> {
        if tunes.is_empty() {
            return None;
        }
        let spread = |index: usize| Spread::of(tunes.iter().map(|tune| tune.0[index]));
        Some(Self { tunes: tunes.len(), spreads: from_fn(spread) })
    }

    /// The unit that a miss in `which` is measured in.
    pub fn deviation(&self, which: Characteristic) -> f64 {
        self.spreads[which as usize].deviation.max(LEAST_DEVIATIONS[which as usize])
    }
}
