//! What a composing job is asked for.

use serde::{Deserialize, Serialize};

use crate::job::check_range;
use crate::sampling::{Sample, Wishes};
use crate::{SpecError, StyleRef};

const MAX_COUNT: u64 = 100_000;
/// What a seed is given to meet its targets in.
const EVALUATIONS_PER_SEED: u64 = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fitness {
    /// The thesis's ranges and a cadence, with mutations drawn from the style's habits.
    Style,
    /// The thesis's ranges alone, over 32 bars.
    Thesis,
}

/// What an island's tunes start as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Init {
    /// Samples of the style's model. Each island's tasks then go to a trainer and a worker by turns.
    Lstm,
    Random,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compose {
    pub count: u64,
    pub style: StyleRef,
    pub fitness: Fitness,
    pub init: Init,
    pub wishes: Wishes,
}

impl Compose {
    pub const DEFAULT_COUNT: u64 = 8;

    /// The thesis starts from random melodies.
    pub fn new(style: StyleRef, fitness: Fitness) -> Self {
        let init = if fitness == Fitness::Thesis { Init::Random } else { Init::Lstm };
        Self { count: Self::DEFAULT_COUNT, style, fitness, init, wishes: Wishes::default() }
    }

    /// An island gives up on a tune that is still short of its targets after this many evaluations.
    pub(super) fn evaluations_per_attempt(&self) -> u64 {
        match (self.init, self.fitness) {
            (Init::Lstm, Fitness::Style) => EVALUATIONS_PER_SEED,
            _ => 100_000,
        }
    }

    /// What a trainer samples for a task of `task_size` evaluations to work on.
    pub fn seeds(&self, task_size: u64) -> Sample {
        let (count, bars) = (
            task_size.div_ceil(self.evaluations_per_attempt()),
            (self.fitness == Fitness::Thesis).then_some(32),
        );
        Sample { count, bars, wishes: self.wishes, ..Sample::new(self.style.clone()) }
    }

    /// The job gives up once every island has failed at several tunes in a row.
    pub(crate) fn patience(&self, islands: u64, task_size: u64) -> u64 {
        (8 * islands).max(40) * self.evaluations_per_attempt().max(task_size)
    }

    pub(crate) fn sizing(&self) -> Result<(u64, [u64; 3]), SpecError> {
        check_range("count", self.count, 1..=MAX_COUNT)?;
        self.wishes.check()?;
        let per_seed = self.evaluations_per_attempt();
        Ok(match (self.init, self.fitness) {
            // Half the tasks sample, and those are best with a whole batch of seeds.
            (Init::Lstm, _) => {
                (2 * self.count.max(10) * per_seed, [1, 32, 64].map(|seeds| seeds * per_seed))
            }
            (Init::Random, Fitness::Style) => (self.count * 2_000, [500, 10_000, 200_000]),
            (Init::Random, Fitness::Thesis) => (self.count * 80_000, [500, 20_000, 200_000]),
        })
    }
}
