//! Shares a search's evaluations out among islands and tasks.

use std::num::NonZero;

use crate::SpecError;
use crate::limits::check_range;

const MAX_ISLANDS: u64 = 1024;
pub(super) const MAX_DEFAULT_ISLANDS: u64 = 256;
/// Fewer would leave too little time for migrants to spread and the archive to be shared.
pub(super) const TASKS_PER_ISLAND: u64 = 20;
/// Enough to keep a laptop busy, for any job big enough to share out.
const LAPTOP_ISLANDS: u64 = 4;

/// The evaluations that suit one task of a job.
#[derive(Clone, Copy)]
pub(super) struct TaskSizes {
    /// A task is a whole number of these, unless the job is too small for that.
    pub unit: u64,
    /// Islands are added once tasks reach this size.
    pub best: u64,
    pub most: u64,
}

/// How a job is cut up.
#[derive(Debug, PartialEq)]
pub(super) struct Sizing {
    pub islands: NonZero<u64>,
    pub task_size: u64,
}

impl Sizing {
    /// For a job that is expected to take `evaluations`, on the `islands` asked for, if any.
    pub fn of(evaluations: u64, sizes: TaskSizes, islands: Option<u64>) -> Result<Self, SpecError> {
        let islands_with_tasks_of = |size: u64| evaluations / (TASKS_PER_ISLAND * size);
        let fewest = islands_with_tasks_of(sizes.unit).clamp(1, LAPTOP_ISLANDS);
        let usual = islands_with_tasks_of(sizes.best).clamp(fewest, MAX_DEFAULT_ISLANDS);
        let islands = checked_islands(islands.unwrap_or(usual))?;
        let share = (evaluations / (TASKS_PER_ISLAND * islands.get())).clamp(1, sizes.most);
        let task_size = if share > sizes.unit { share - share % sizes.unit } else { share };
        Ok(Self { islands, task_size })
    }
}

pub(super) fn checked_islands(islands: u64) -> Result<NonZero<u64>, SpecError> {
    check_range("islands", islands, 1..=MAX_ISLANDS)?;
    Ok(NonZero::new(islands).expect("the range starts at 1"))
}
