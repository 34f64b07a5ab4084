//! Exact musical time.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, Rem, Sub};

use num_rational::Ratio;

/// A time or length in quarter notes.
///
/// It is an exact fraction over one fixed denominator, which holds every tuplet up to 16 and
/// needs no reducing as lengths are added.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Beats(i64);

const DENOMINATOR: i64 = 1024 * 27 * 25 * 7 * 11 * 13;

impl Beats {
    /// No time at all.
    pub const ZERO: Self = Self(0);
    /// A step of the grid.
    pub const SIXTEENTH: Self = Self(DENOMINATOR / 4);
    /// The unit of the ABC that is written.
    pub const EIGHTH: Self = Self(DENOMINATOR / 2);
    /// The beat that tempos count.
    pub const QUARTER: Self = Self(DENOMINATOR);
    /// Four quarters.
    pub const WHOLE: Self = Self(DENOMINATOR * 4);
    /// The limit on one note, so that no tune's total can overflow.
    const LONGEST: Self = Self(DENOMINATOR * 4096);

    /// `None` unless the result is exact, above zero and of a length that a note could have.
    pub fn scaled(self, numerator: u32, denominator: u32) -> Option<Self> {
        let product = self.0.checked_mul(i64::from(numerator))?;
        let denominator = i64::from(denominator);
        let result = Self(product.checked_div(denominator)?);
        (result.0 * denominator == product && result > Self::ZERO && result <= Self::LONGEST)
            .then_some(result)
    }

    /// How many times `unit` goes into this, in lowest terms.
    pub fn over(self, unit: Self) -> Ratio<i64> {
        Ratio::new(self.0, unit.0)
    }

    /// The nearest whole number of `unit`s, halves up.
    pub fn round_to(self, unit: Self) -> i64 {
        (self.0 + unit.0 / 2).div_euclid(unit.0)
    }

    /// As a number of quarter notes.
    pub fn quarters(self) -> f64 {
        self.0 as f64 / DENOMINATOR as f64
    }
}

impl fmt::Display for Beats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.over(Self::QUARTER))
    }
}

impl fmt::Debug for Beats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Add for Beats {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Beats {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Sub for Beats {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul<i64> for Beats {
    type Output = Self;

    fn mul(self, times: i64) -> Self {
        Self(self.0 * times)
    }
}

impl Rem for Beats {
    type Output = Self;

    fn rem(self, unit: Self) -> Self {
        Self(self.0.rem_euclid(unit.0))
    }
}
