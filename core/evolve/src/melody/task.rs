//! Runs one task of a composing job, from its checkpoint to its outcome.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tunefinch_tune::style::Style;

use super::evolution::{Critics, Evolved, Search};
use super::requirements::Requirements;
use super::{ComposedTune, Draft, MelodyIsland, Planner, Population, Turns, thesis};
use crate::jobs::{Compose, FitnessKind};
use crate::{Candidates, Leader, Opaque, Outcome, Sampled, Task, TaskFault};

/// The chance that a figure is drawn again in a first variation.
const FIRST_VARIED_SHARE: f64 = 0.55;

/// The source of chance for the plan of each tune that a task opens. Every island of a group has
/// the same ones.
pub fn tunes_to_seed(task: &Task, compose: &Compose) -> Vec<ChaCha8Rng> {
    let tunes = match compose.fitness {
        FitnessKind::Style => turns(task, compose).turn(task.number).tunes,
        FitnessKind::Thesis => task.number..task.number + 1,
    };
    let rng = |tune: u64| {
        let mut rng = ChaCha8Rng::seed_from_u64(task.spec.seed);
        // Tasks number their streams from the other end.
        rng.set_stream(!tune);
        rng
    };
    tunes.map(rng).collect()
}

fn turns(task: &Task, compose: &Compose) -> Turns {
    Turns::of(compose, Some(task.spec.plan.islands))
}

/// Ends a sampler's task, which gives the island the `populations` that it drew.
pub fn seed_task(
    task: &Task,
    populations: Vec<Population>,
    sampled: Sampled,
) -> Result<Outcome, TaskFault> {
    let island: MelodyIsland = task.start.island.read()?.unwrap_or_default();
    Ok(Outcome { sampled: Some(sampled), ..leaving(&MelodyIsland { populations, ..island }) })
}

/// Runs a worker's task, which evolves the island's tunes. `critics` are the style's.
pub fn run_task(
    task: &Task,
    compose: &Compose,
    style: &Style,
    critics: &Critics,
    is_called_off: impl Fn() -> bool,
) -> Result<Outcome, TaskFault> {
    let mut island: MelodyIsland = task.start.island.read()?.unwrap_or_default();
    let migrants = if compose.migration { task.start.migrants.read()? } else { None };
    let migrants: MelodyIsland = migrants.unwrap_or_default();
    let planner = Planner::for_compose(style, compose)?;
    let requirements = Requirements { compose, style, original: planner.original.as_ref() };
    let mut rng = task.rng();
    if compose.fitness == FitnessKind::Thesis {
        let search = thesis::Search { requirements, planner: &planner, migrants: &migrants.thesis };
        let (evaluations, tunes) = search.run(
            &mut island.thesis,
            &mut island.populations,
            task.evaluations(),
            &mut rng,
            is_called_off,
        )?;
        return Ok(Outcome {
            evaluations,
            candidates: Candidates::Tunes(tunes),
            ..leaving(&island)
        });
    }

    let turns = turns(task, compose);
    let turn = turns.turn(task.number);
    if turn.opens {
        island.populations.clear();
        for mut own in tunes_to_seed(task, compose) {
            let (draft, _) = planner.draw(&mut own)?;
            island.populations.push(unseeded(draft, requirements, &mut rng));
        }
    }
    if turn.evaluations == 0 {
        return Ok(leaving(&MelodyIsland::default()));
    }
    let mut evaluations = 0;
    let mut tunes = Vec::new();
    let mut leader = None;
    for population in &mut island.populations {
        let is_of_plan =
            |other: &&Population| turn.has_neighbour && other.draft == population.draft;
        let arrivals = migrants.populations.iter().find(is_of_plan);
        let Evolved { members, fitness, is_feasible, evaluations: spent } = Search::new(
            requirements,
            critics,
            &population.draft,
            &mut rng,
        )
        .run(population, arrivals, turn.evaluations, &is_called_off)?;
        evaluations += spent;
        let best = requirements.entry(&population.draft, &members[0]);
        let best = best.filter(|tune| is_feasible && requirements.are_met_by(tune));
        let best = best.map(|tune| ComposedTune { fitness: Some(fitness), ..tune });
        if let Some(ComposedTune { title, abc, .. }) = &best {
            let share_done = turns.share_done(task.number);
            leader = Some(Leader { title: title.clone(), abc: abc.clone(), fitness, share_done });
        }
        tunes.extend(best.filter(|_| turn.finishes));
        population.members = members;
        population.seed_fitness = Some(fitness.seed);
    }
    if turn.finishes {
        island.populations.clear();
    }
    Ok(Outcome { evaluations, candidates: Candidates::Tunes(tunes), leader, ..leaving(&island) })
}

/// A population whose first notes the worker is to draw itself.
fn unseeded(draft: Draft, requirements: Requirements<'_>, rng: &mut ChaCha8Rng) -> Population {
    let mut members = vec![draft.melody.figures.clone(); requirements.compose.seeds()];
    if requirements.is_variation() {
        for (figure, is_fixed) in
            members.iter_mut().flat_map(|own| own.iter_mut().zip(&draft.is_fixed))
        {
            if !is_fixed && rng.random_bool(FIRST_VARIED_SHARE) {
                figure.clear();
            }
        }
    }
    Population::new(draft, members)
}

fn leaving(island: &MelodyIsland) -> Outcome {
    Outcome {
        island: Opaque::of(island),
        emigrants: Opaque::of(&island.emigrants()),
        ..Outcome::default()
    }
}
