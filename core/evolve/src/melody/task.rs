//! Runs one task of a composing job, from its checkpoint to its outcome.

use tunefinch_tune::style::Style;

use super::{Draft, MelodyIsland, Start, advance};
use crate::jobs::Compose;
use crate::{Candidates, Opaque, Outcome, Sampled, Task, TaskFault};

/// Runs a worker's task, which evolves the island's tunes.
pub fn run_task(
    task: &Task,
    compose: &Compose,
    style: &Style,
    is_called_off: impl Fn() -> bool,
) -> Result<Outcome, TaskFault> {
    let migrants: Vec<Draft> = task.start.migrants.read()?.unwrap_or_default();
    let start = Start {
        island: task.start.island.read()?.unwrap_or_default(),
        migrants: &migrants,
        evaluations: task.evaluations(),
        rng: task.rng(),
    };
    let advanced = advance(compose, style, start, is_called_off)?;
    Ok(Outcome {
        evaluations: advanced.evaluations,
        candidates: Candidates::Tunes(advanced.tunes),
        ..leaving(&advanced.island)
    })
}

/// Ends a sampler's task, which gives the island the `seeds` that it drew.
pub fn seed_task(task: &Task, seeds: Vec<Draft>, sampled: Sampled) -> Result<Outcome, TaskFault> {
    let island: MelodyIsland = task.start.island.read()?.unwrap_or_default();
    Ok(Outcome { sampled: Some(sampled), ..leaving(&island.with_seeds(seeds)) })
}

fn leaving(island: &MelodyIsland) -> Outcome {
    Outcome {
        island: Opaque::of(island),
        emigrants: Opaque::of(&island.emigrants()),
        ..Outcome::default()
    }
}
