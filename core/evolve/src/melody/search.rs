//! One task of the melody EA, in which an island evolves variants of one tune at a time.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use tunefinch_tune::CalledOff;
use tunefinch_tune::style::Style;

use super::edits::{below, edit};
use super::fitness::Fitness;
use super::operators::{Operator, Operators};
use super::phrases::{Depth, cadence, cross, redraw, sequence};
use super::score::Score;
use super::{ComposedTune, Draft, MAX_CANDIDATES, MelodyIsland};
use crate::TaskFault;
use crate::jobs::Compose;

/// An evaluation takes from a microsecond to a few milliseconds.
const EVALUATIONS_PER_CHECK: u64 = 16;

/// What one task of a composing job starts from.
pub struct Start<'a> {
    /// The island as its last task left it, or the default for a new island.
    pub island: MelodyIsland,
    /// The emigrants of the island before this one. They are ignored if the job has no migration.
    pub migrants: &'a [Draft],
    /// The most that the task may spend.
    pub evaluations: u64,
    /// The task's only source of chance.
    pub rng: ChaCha8Rng,
}

/// What one task of a composing job gives back.
#[derive(Clone, Debug, PartialEq)]
pub struct Advanced {
    /// What the island's next task starts from.
    pub island: MelodyIsland,
    /// Those spent, which are fewer than allowed if the seeds ran out or the task had its fill.
    pub evaluations: u64,
    /// Candidates for the archive, in the order that they were finished.
    pub tunes: Vec<ComposedTune>,
}

/// Runs one task of a composing job.
pub fn advance(
    compose: &Compose,
    style: &Style,
    start: Start<'_>,
    is_called_off: impl Fn() -> bool,
) -> Result<Advanced, TaskFault> {
    let mut search = Search {
        fitness: Fitness::new(compose, style)?,
        operators: Operators::of(compose),
        migrants: if compose.migration { start.migrants } else { &[] },
        rng: start.rng,
        island: start.island,
    };
    let mut tunes = Vec::new();
    let mut evaluations = 0;
    // The draft that selection dropped last lends its buffers to the next child.
    let mut spare = None;
    while evaluations < start.evaluations && tunes.len() < MAX_CANDIDATES && search.has_work() {
        if evaluations % EVALUATIONS_PER_CHECK == 0 {
            CalledOff::check(&is_called_off)?;
        }
        evaluations += 1;
        let reused = spare.take();
        let child = if search.island.drafts.is_empty() {
            search.start_tune()
        } else {
            search.breed(reused)
        };
        let Some(child) = child else { continue };
        let island = &mut search.island;
        let score = search.fitness.score(&child, &island.aim, island.cutoffs());
        spare = island.select(score, child);
        island.age += 1;
        let is_perfect = island.cutoffs().best == Score::default();
        if is_perfect || island.age >= compose.evaluations_per_attempt() {
            tunes.extend(search.finish_tune());
        }
    }
    Ok(Advanced { island: search.island, evaluations, tunes })
}

struct Search<'a> {
    fitness: Fitness<'a>,
    operators: Operators,
    migrants: &'a [Draft],
    rng: ChaCha8Rng,
    island: MelodyIsland,
}

impl Search<'_> {
    fn has_work(&self) -> bool {
        !self.fitness.compose.is_seeded()
            || !self.island.drafts.is_empty()
            || !self.island.seeds.is_empty()
    }

    /// The first draft of a new tune, or `None` if nothing can be made of its seed.
    fn start_tune(&mut self) -> Option<Draft> {
        let seed = self.island.seeds.pop().unwrap_or_else(|| self.fitness.invent(&mut self.rng));
        let (draft, aim) = self.fitness.shape(seed, &mut self.rng)?;
        self.island.aim = aim;
        self.island.age = 0;
        Some(draft)
    }

    /// Ends work on the current tune, and returns its best draft if that breaks no constraint.
    fn finish_tune(&mut self) -> Option<ComposedTune> {
        let (score, draft) = std::mem::take(&mut self.island.drafts).swap_remove(0);
        if score.violation != 0.0 {
            return None;
        }
        let tune = self.fitness.composed(&draft);
        self.island.keep_finished(draft);
        tune
    }

    /// A child of the winner of a tournament of two, or `None` if its operator found nothing to do.
    fn breed(&mut self, spare: Option<Draft>) -> Option<Draft> {
        let Self { fitness, operators, migrants, rng, island } = self;
        let count = island.drafts.len();
        let (_, parent) = &island.drafts[below(count, rng).min(below(count, rng))];
        let mut child = spare.unwrap_or_else(|| parent.clone());
        child.copy_from(parent);
        let allowed = child.allowed(fitness.compose.controls.range);

        let mut operator = operators.draw(rng);
        let mut donors = Vec::new();
        // Nothing is crossed into a tune of the user's own.
        if operator == Operator::Crossover && fitness.original.is_none() {
            let others = island.seeds.iter().chain(&island.finished).chain(*migrants);
            donors.extend(others.filter(|other| {
                other.grid.pulse == parent.grid.pulse && other.key.mode == parent.key.mode
            }));
        }
        if operator == Operator::Crossover && donors.is_empty() {
            operator = operators.without_donor;
        }
        match operator {
            Operator::Crossover => cross(&mut child, donors.choose(rng)?, rng),
            Operator::Edit => {
                for _ in 0..=below(3, rng) {
                    edit(&mut child, &allowed, rng);
                }
            }
            Operator::Sequence => {
                let start = *child.own_spans().choose(rng)?;
                sequence(&mut child, start, &allowed, rng)?;
            }
            Operator::Cadence if fitness.cadence_violations(parent) > 0 => {
                cadence(&mut child, fitness.final_classes(parent), &allowed, rng);
            }
            Operator::Cadence | Operator::Redraw => {
                let start = *child.own_spans().choose(rng)?;
                let depth = [Depth::Tail, Depth::Pitches, Depth::Rhythm][below(3, rng)];
                redraw(&fitness.style.habits, &mut child, start, depth, &allowed, rng);
            }
        }

        if fitness.has_fixed_chords() {
            child.grid.chords.clone_from(&parent.grid.chords);
        }
        if let Some(original) = &fitness.original {
            original.restore(&mut child.grid, &parent.grid);
        }
        Some(child)
    }
}
