//! What a composing job is asked for.

use serde::{Deserialize, Serialize};

use crate::job::check_range;
use crate::{SpecError, StyleRef};

const MAX_COUNT: u64 = 100_000;
/// An island gives up on a tune that is still short of its targets after this many evaluations.
pub(super) const EVALUATIONS_PER_ATTEMPT: u64 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fitness {
    /// The thesis's ranges and a cadence, over a repeated form drawn from the style's habits.
    Style,
    /// The thesis's ranges alone, over 32 bars that start as random notes.
    Thesis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compose {
    pub count: u64,
    pub style: StyleRef,
    pub fitness: Fitness,
}

impl Compose {
    pub const DEFAULT_COUNT: u64 = 8;

    pub(crate) fn budget(&self) -> u64 {
        u64::MAX
    }

    /// The job gives up once every island has failed at several tunes in a row.
    pub(crate) fn patience(&self, islands: u64) -> u64 {
        (4 * islands).max(20) * EVALUATIONS_PER_ATTEMPT
    }

    pub(crate) fn sizing(&self) -> Result<(u64, [u64; 3]), SpecError> {
        check_range("count", self.count, 1..=MAX_COUNT)?;
        let usual_per_tune = match self.fitness {
            Fitness::Style => 2_000,
            Fitness::Thesis => 30_000,
        };
        Ok((self.count * usual_per_tune, [500, 10_000, 200_000]))
    }
}
