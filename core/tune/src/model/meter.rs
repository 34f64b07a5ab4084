//! Time signatures.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Beats;

/// A time signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "(u32, u32)", into = "(u32, u32)")]
pub struct Meter {
    count: u8,
    unit: u8,
}

impl Meter {
    /// 4/4.
    pub const COMMON: Self = Self { count: 4, unit: 4 };

    /// `None` unless both are from 1 to 64, and the unit is a power of two.
    pub fn new(count: u32, unit: u32) -> Option<Self> {
        let valid = (1..=64).contains(&count) && unit.is_power_of_two() && unit <= 64;
        valid.then_some(Self { count: count as u8, unit: unit as u8 })
    }

    /// The upper number.
    pub fn count(self) -> u8 {
        self.count
    }

    /// The lower number.
    pub fn unit(self) -> u8 {
        self.unit
    }

    /// The length of the note that it counts.
    pub fn unit_length(self) -> Beats {
        Beats::WHOLE.scaled(1, self.unit.into()).expect("the unit is a small power of two")
    }

    /// The length of a whole bar.
    pub fn bar_length(self) -> Beats {
        self.unit_length() * self.count.into()
    }

    /// Whether its beats divide in three, as in 6/8.
    pub fn is_compound(self) -> bool {
        self.count > 3 && self.count.is_multiple_of(3)
    }

    /// What a foot taps: a dotted quarter in 6/8.
    pub fn beat_length(self) -> Beats {
        self.unit_length() * if self.is_compound() { 3 } else { 1 }
    }
}

/// Two numbers that make no [`Meter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{count}/{unit} is not a meter")]
pub struct NotAMeter {
    count: u32,
    unit: u32,
}

impl TryFrom<(u32, u32)> for Meter {
    type Error = NotAMeter;

    fn try_from((count, unit): (u32, u32)) -> Result<Self, NotAMeter> {
        Self::new(count, unit).ok_or(NotAMeter { count, unit })
    }
}

impl From<Meter> for (u32, u32) {
    fn from(meter: Meter) -> Self {
        (meter.count.into(), meter.unit.into())
    }
}

impl fmt::Display for Meter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.count, self.unit)
    }
}
