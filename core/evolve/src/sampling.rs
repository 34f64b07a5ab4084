//! What a sampling job is asked for, and the wishes that it shares with composing.

use rand::Rng;
use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::Pulse;
use tunefinch_tune::style::{Setting, Style};
use tunefinch_tune::{Dance, Key, Meter};

use crate::job::{check_range, check_share};
use crate::melody::MAX_CANDIDATES;
use crate::{SpecError, StyleRef};

const MAX_PRIME_BYTES: usize = 2000;

/// What a musician asks of a tune; whatever is `None` follows the style.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wishes {
    pub dance: Option<Dance>,
    pub key: Option<Key>,
    pub meter: Option<Meter>,
}

impl Wishes {
    pub(crate) fn check(self) -> Result<(), SpecError> {
        if let Some(meter) = self.meter {
            Pulse::try_from(meter).map_err(|reason| {
                SpecError::Unmet(format!("no such tune can be written: {reason}"))
            })?;
        }
        match (self.dance, self.meter, self.key) {
            (Some(dance), Some(meter), _) if dance.meters().all(|own| own != meter) => {
                Err(SpecError::Unmet(format!("a {dance} cannot be in {meter}")))
            }
            (.., Some(key)) if key.sharps().abs() > 7 => Err(SpecError::Unmet(format!(
                "the key of {key} would need over seven sharps or flats"
            ))),
            _ => Ok(()),
        }
    }

    /// The setting of one of the style's tunes that meets as many wishes as any does, with the
    /// other wishes put in.
    pub fn draw_setting(self, style: &Style, rng: &mut impl Rng) -> Setting {
        let in_time = |own: &Setting| {
            self.meter.is_none_or(|meter| meter == own.pulse.meter())
                && self.dance.is_none_or(|dance| Some(dance) == own.dance)
        };
        let drawn = style.draw_setting(in_time, rng).unwrap_or_else(|| {
            let pulse = self
                .meter
                .or_else(|| self.dance?.meters().next())
                .and_then(|meter| Pulse::try_from(meter).ok());
            let any = style.draw_setting(|_| true, rng).expect("a style has a tune");
            Setting {
                pulse: pulse.unwrap_or(any.pulse),
                dance: self.dance.or_else(|| Dance::in_meter(pulse?.meter())),
                ..any
            }
        });
        Setting { key: self.key.unwrap_or(drawn.key), ..drawn }
    }
}

/// What a sampling job is asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub count: u64,
    pub style: StyleRef,
    pub temperature: f32,
    /// If false, nothing is masked or discarded, as in the thesis.
    pub constrained: bool,
    pub wishes: Wishes,
    /// Played bars.
    pub bars: Option<u32>,
    /// Opening notes in ABC, with an eighth as the unit.
    pub prime: Option<String>,
    /// Tunes that share more notes than this in a row with the style's corpus are drawn again.
    pub most_copied: u32,
}

impl Sample {
    /// Tunes sampled unless a count is given.
    pub const DEFAULT_COUNT: u64 = 8;
    /// A little safer than the model as it was trained.
    pub const DEFAULT_TEMPERATURE: f32 = 0.9;
    /// In notes; held-out real tunes typically share 9 with the rest.
    pub const DEFAULT_MOST_COPIED: u32 = 16;

    /// Constrained, with every default.
    pub fn new(style: StyleRef) -> Self {
        Self {
            count: Self::DEFAULT_COUNT,
            style,
            temperature: Self::DEFAULT_TEMPERATURE,
            constrained: true,
            wishes: Wishes::default(),
            bars: None,
            prime: None,
            most_copied: Self::DEFAULT_MOST_COPIED,
        }
    }

    /// The tasks that would fill the count, and the tunes in each. They are equal, and large
    /// enough to fill a batch.
    pub(crate) fn sizing(&self) -> Result<(u64, u64), SpecError> {
        check_range("count", self.count, 1..=100_000)?;
        check_range("bars", self.bars.unwrap_or(2).into(), 2..=256)?;
        check_range(
            "the prime's length",
            self.prime.as_ref().map_or(0, String::len) as u64,
            0..=MAX_PRIME_BYTES as u64,
        )?;
        check_share("the temperature", self.temperature, 0.05..=5.0)?;
        self.wishes.check()?;
        if !self.constrained
            && (self.bars.is_some() || self.prime.is_some() || self.wishes != Wishes::default())
        {
            return Err(SpecError::Unmet(
                "unconstrained sampling takes no key, meter, type, bars or prime".into(),
            ));
        }
        let tasks = self
            .count
            .div_ceil(MAX_CANDIDATES as u64)
            .next_multiple_of(if self.count >= 64 { 2 } else { 1 });
        Ok((tasks, self.count.div_ceil(tasks)))
    }
}

/// What a task that ran a model adds to its job's report.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampled {
    pub backend: String,
    /// Of every tune drawn to its end, kept or not.
    pub characters: u64,
}
