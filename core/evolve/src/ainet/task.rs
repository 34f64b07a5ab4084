//! Runs one task of a sound search, from its checkpoint to its outcome.

use std::sync::RwLock;

use super::{Cell, Population, Start, Steering, advance, import};
use crate::jobs::Discover;
use crate::novelty::Library;
use crate::{Candidates, Opaque, Outcome, Task, TaskFault};

/// `library` must hold all of the task's view.
pub fn run_task(
    task: &Task,
    discover: &Discover,
    library: &RwLock<Library>,
    is_called_off: impl Fn() -> bool,
) -> Result<Outcome, TaskFault> {
    let evaluations = task.evaluations();
    let (population, sounds) = if let Steering::Import(networks) = &discover.steering {
        let first = (task.number * task.spec.plan.task_size) as usize;
        (Population::default(), import(&networks[first..][..evaluations as usize], &is_called_off)?)
    } else {
        let migrants: Option<Vec<Cell>> = task.start.migrants.read()?;
        let start = Start {
            population: task.start.island.read()?.unwrap_or_default(),
            migrants: migrants.as_deref(),
            view: &task.start.view,
            evaluations,
            most_candidates: discover.max_candidates(task.spec.plan.islands.get()),
            rng: task.rng(),
        };
        advance(discover, start, library, &is_called_off)?
    };
    Ok(Outcome {
        evaluations,
        island: Opaque::of(&population),
        emigrants: Opaque::of(&population.emigrants()),
        candidates: Candidates::Sounds(sounds),
        ..Outcome::default()
    })
}
