//! The type, key and meter that a musician asks for, when sampling or composing.

use rand::Rng;
use tunefinch_tune::measure::Pulse;
use tunefinch_tune::style::{Setting, Style};
use tunefinch_tune::{Dance, Key, Meter};

use crate::SpecError;

/// What a musician asks of a tune; whatever is `None` follows the style.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wishes {
    pub dance: Option<Dance>,
    pub key: Option<Key>,
    pub meter: Option<Meter>,
}

impl Wishes {
    pub(super) fn check(self) -> Result<(), SpecError> {
        if let Some(meter) = self.meter {
            if let Err(reason) = Pulse::try_from(meter) {
                return Err(SpecError::Unmet(format!("no such tune can be written: {reason}")));
            }
            if let Some(dance) = self.dance
                && dance.meters().all(|own| own != meter)
            {
                return Err(SpecError::Unmet(format!("a {dance} cannot be in {meter}")));
            }
        }
        match self.key {
            Some(key) if key.sharps().abs() > 7 => Err(SpecError::Unmet(format!(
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
