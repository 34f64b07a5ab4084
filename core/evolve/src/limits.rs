//! The error for a job that cannot be done as asked, and the checks of a number's range.

use std::ops::RangeInclusive;

use tunefinch_tune::abc::OverBudget;

/// Why a job cannot be done as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecError {
    #[error("{what} must be from {} to {}, not {value}", range.start(), range.end())]
    OutOfRange { what: &'static str, value: u64, range: RangeInclusive<u64> },
    #[error(
        "'{0}' is not a name: use 1 to 64 letters, digits, '-', '_' and '.', starting with a \
         letter or digit"
    )]
    Name(String),
    #[error("{0}")]
    Unmet(String),
    #[error("the corpus is refused: {0}")]
    Corpus(OverBudget),
}

pub(crate) fn check_range(
    what: &'static str,
    value: u64,
    range: RangeInclusive<u64>,
) -> Result<(), SpecError> {
    if range.contains(&value) { Ok(()) } else { Err(SpecError::OutOfRange { what, value, range }) }
}

pub(crate) fn check_share(
    what: &str,
    value: f32,
    range: RangeInclusive<f32>,
) -> Result<(), SpecError> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(SpecError::Unmet(format!("{what} must be from {low} to {high}, not {value}")))
}
