//! An island of the melody EA: it evolves variants of one tune at a time.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use tunefinch_tune::style::Style;

use super::edits::{below, edit};
use super::fitness::Fitness;
use super::island::{ELDERS, MelodyIsland};
use super::phrases::{Depth, cadence, cross, redraw, sequence};
use super::score::Score;
use super::{Compose, ComposedTune, Draft, FitnessKind, MAX_CANDIDATES};
use crate::SpecError;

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
pub fn advance(compose: &Compose, style: &Style, start: Start<'_>) -> Result<Advanced, SpecError> {
    let migrants = if compose.migration { start.migrants } else { &[] };
    let mut search = Search {
        fitness: Fitness::new(compose, style)?,
        migrants,
        rng: start.rng,
        island: start.island,
    };
    let (mut finished, mut spare, mut evaluations) = (Vec::new(), None, 0);
    while evaluations < start.evaluations && finished.len() < MAX_CANDIDATES && search.has_work() {
        evaluations += 1;
        let Some(child) = search.breed(spare.take()) else { continue };
        let island = &mut search.island;
        let score = search.fitness.score(&child, &island.aim, island.standards());
        spare = island.select(score, child);
        island.age += 1;
        let [best, _] = island.standards();
        if best == Score::default() || island.age >= compose.evaluations_per_attempt() {
            let (_, draft) = std::mem::take(&mut island.drafts).swap_remove(0);
            if best.faults == 0.0 {
                finished.extend(search.fitness.hand_over(&draft));
                island.elders.truncate(ELDERS - 1);
                island.elders.insert(0, draft);
            }
        }
    }
    Ok(Advanced { island: search.island, evaluations, tunes: finished })
}

struct Search<'a> {
    fitness: Fitness<'a>,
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

    /// The first draft of a new tune, or a child of the current one's. `None` for a useless seed.
    fn breed(&mut self, spare: Option<Draft>) -> Option<Draft> {
        let (island, rng) = (&mut self.island, &mut self.rng);
        if island.drafts.is_empty() {
            let seed = island.seeds.pop().unwrap_or_else(|| self.fitness.invent(rng));
            let (draft, aim) = self.fitness.shape(seed, rng)?;
            (island.aim, island.age) = (aim, 0);
            return Some(draft);
        }
        let (fitness, count) = (&self.fitness, island.drafts.len());
        let (_, parent) = &island.drafts[below(count, rng).min(below(count, rng))];
        let mut child = spare.unwrap_or_else(|| parent.clone());
        child.copy_from(parent);

        let (compose, roll) = (fitness.compose, rng.random_range(0..100));
        let allowed = child.allowed(compose.controls.range);
        // In hundredths. Single notes are edited only where the style's habits cannot be enough.
        let (crossings, edits) = match compose.fitness {
            FitnessKind::Thesis => (4, 100),
            FitnessKind::Style => (20, if compose.controls.targets.is_empty() { 0 } else { 45 }),
        };
        let is_like = |other: &&Draft| {
            other.grid.pulse == parent.grid.pulse
                && other.key.mode == parent.key.mode
                && fitness.original.is_none()
        };
        let donors = || {
            island
                .seeds
                .iter()
                .chain(&island.elders)
                .chain(self.migrants)
                .filter(is_like)
                .collect::<Vec<_>>()
        };
        match (roll < crossings).then(donors).and_then(|donors| donors.choose(rng).copied()) {
            Some(donor) => cross(&mut child, donor, rng),
            None if roll < edits => {
                (0..=below(3, rng)).for_each(|_| edit(&mut child, &allowed, rng))
            }
            None if roll >= 80 && fitness.cadence_faults(parent) > 0 => {
                cadence(&mut child, fitness.final_classes(parent), &allowed, rng)
            }
            None if (45..75).contains(&roll) => {
                let start = *child.own_spans().choose(rng)?;
                sequence(&mut child, start, &allowed, rng)?
            }
            None => {
                let (start, depth) = (
                    *child.own_spans().choose(rng)?,
                    [Depth::Tail, Depth::Pitches, Depth::Rhythm][below(3, rng)],
                );
                redraw(&fitness.style.habits, &mut child, start, depth, &allowed, rng);
            }
        }
        if fitness.has_fixed_chords() {
            child.grid.chords.clone_from(&parent.grid.chords);
        }
        fitness
            .original
            .as_ref()
            .inspect(|original| original.restore(&mut child.grid, &parent.grid));
        Some(child)
    }
}
