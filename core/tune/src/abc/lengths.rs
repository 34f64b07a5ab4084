//! ABC's rules for how long a note is.

use crate::{Beats, Meter};

/// A length as written, in unit notes: `3/2`, `/` or `//`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multiplier {
    pub numerator: u32,
    pub denominator: u32,
}

impl Multiplier {
    pub const ONE: Self = Self { numerator: 1, denominator: 1 };

    pub fn of(self, length: Beats) -> Option<Beats> {
        if self == Self::ONE {
            Some(length)
        } else {
            length.scaled(self.numerator, self.denominator)
        }
    }
}

/// The unit note of a tune with no `L:` field.
pub fn default_unit(meter: Option<Meter>) -> Beats {
    if meter.is_some_and(|meter| meter.bar_length() < Beats::QUARTER * 3) {
        Beats::SIXTEENTH
    } else {
        Beats::EIGHTH
    }
}

/// What `(notes` does to each of its notes, where the tuplet does not say in the time of how many.
pub fn default_tuplet(notes: u32, meter: Option<Meter>) -> Multiplier {
    let in_time_of = match notes {
        2 | 4 | 8 => 3,
        3 | 6 => 2,
        _ if meter.is_some_and(Meter::is_compound) => 3,
        _ => 2,
    };
    Multiplier { numerator: in_time_of, denominator: notes }
}

/// What `signs` of `>` do to the longer note, and then to the shorter.
pub fn broken_rhythm(signs: u32) -> (Multiplier, Multiplier) {
    let denominator = 1 << signs;
    (
        Multiplier { numerator: 2 * denominator - 1, denominator },
        Multiplier { numerator: 1, denominator },
    )
}
