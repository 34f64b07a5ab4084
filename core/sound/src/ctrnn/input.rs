//! What drives an input neuron over time.

use std::f32::consts::TAU;
use std::str::FromStr;

/// What drives an input neuron: a constant, a sweep, or a sine between two values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Input {
    pub from: f32,
    pub to: f32,
    /// How often it swings there and back; `None` for one straight sweep.
    pub hz: Option<f32>,
}

/// Text that is not an [`Input`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("an input is a number, a sweep such as -1..1, or a sine of up to 50 Hz such as -1..1@2")]
pub struct BadInput;

impl Input {
    /// An input that stays at `value`.
    pub fn constant(value: f32) -> Self {
        Self { from: value, to: value, hz: None }
    }

    /// Whether both its ends are the same.
    pub fn is_constant(self) -> bool {
        self.from == self.to
    }

    /// Its value at `seconds` into a sound of `length` seconds.
    pub fn at(self, seconds: f32, length: f32) -> f32 {
        let progress =
            self.hz.map_or(seconds / length, |hz| 0.5 - 0.5 * libm::cosf(TAU * hz * seconds));
        between(self.from, self.to, progress)
    }
}

/// The value `progress` of the way between two others, and never outside them however it rounds.
pub(super) fn between(from: f32, to: f32, progress: f32) -> f32 {
    (from + (to - from) * progress).max(from.min(to)).min(from.max(to))
}

impl FromStr for Input {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let number = |text: &str| {
            text.trim().parse::<f32>().ok().filter(|value| value.is_finite()).ok_or(BadInput)
        };
        let Some((from, rest)) = text.split_once("..") else {
            return number(text).map(Self::constant);
        };
        let (to, hz) = rest.split_once('@').map_or((rest, None), |(to, hz)| (to, Some(hz)));
        let input = Self { from: number(from)?, to: number(to)?, hz: hz.map(number).transpose()? };
        if input.hz.is_none_or(|hz| hz > 0.0 && hz <= 50.0) { Ok(input) } else { Err(BadInput) }
    }
}
