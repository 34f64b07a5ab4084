//! An island of the melody EA: it evolves variants of one tune at a time.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use tunefinch_tune::style::Style;

use super::commission::{Aim, Commission, Score};
use super::edits::{below, edit};
use super::phrases::{Depth, cadence, cross, redraw, sequence};
use super::{Compose, Draft, Fitness, MAX_CANDIDATES};
use crate::{Harvest, Island, Migrants, Outcome, SpecError, Task};

const POPULATION: usize = 8;
/// Finished tunes that an island keeps, to lend phrases at home and abroad.
const ELDERS: usize = 4;
const UNSCORED: Score = Score { faults: f64::MAX, flaws: f64::MAX };

/// An island of the melody EA, between two tasks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workshop {
    /// The population, the fittest first.
    drafts: Vec<(Score, Draft)>,
    aim: Aim,
    /// Evaluations spent on this tune.
    age: u64,
    /// Samples that wait their turn.
    seeds: Vec<Draft>,
    /// The newest first.
    elders: Vec<Draft>,
}

impl Workshop {
    /// `island` with `seeds` to work on next.
    pub fn seeded(island: &Island, seeds: Vec<Draft>) -> Self {
        Self { seeds, ..Self::of(island) }
    }

    fn of(island: &Island) -> Self {
        if let Island::Tunes(workshop) = island { workshop.clone() } else { Self::default() }
    }

    pub(crate) fn emigrants(&self) -> Vec<Draft> {
        self.elders.iter().chain(self.drafts.first().map(|(_, best)| best)).cloned().collect()
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        let mut all =
            self.drafts.iter().map(|(_, draft)| draft).chain(&self.seeds).chain(&self.elders);
        self.drafts.len() <= POPULATION
            && self.seeds.len() + self.elders.len() <= MAX_CANDIDATES
            && self
                .drafts
                .iter()
                .all(|(score, _)| score.faults.is_finite() && score.flaws.is_finite())
            && all.all(Draft::is_well_formed)
    }

    /// The scores that a child must reach to lead, and to be kept.
    fn standards(&self) -> [Score; 2] {
        [0, POPULATION - 1].map(|rank| self.drafts.get(rank).map_or(UNSCORED, |&(score, _)| score))
    }

    /// Keeps `child` if it is no worse than the worst, and returns a draft that is free to reuse.
    /// It goes ahead of its equals, so that the search can drift across a plateau.
    fn select(&mut self, score: Score, child: Draft) -> Option<Draft> {
        let rank = self.drafts.partition_point(|&(other, _)| other < score);
        self.drafts.insert(rank, (score, child));
        let is_over_full = self.drafts.len() > POPULATION;
        self.drafts.pop_if(|_| is_over_full).map(|(_, worst)| worst)
    }
}

/// Runs one task of a composing job.
pub fn advance(task: &Task, compose: &Compose, style: &Style) -> Result<Outcome, SpecError> {
    let migrants = match &task.start.migrants {
        Migrants::Drafts(drafts) if compose.migration => drafts.as_slice(),
        _ => &[],
    };
    let mut search = Search {
        commission: Commission::new(compose, style)?,
        migrants,
        rng: task.rng(),
        workshop: Workshop::of(&task.start.island),
    };
    let (mut finished, mut spare, mut evaluations) = (Vec::new(), None, 0);
    while evaluations < task.evaluations() && finished.len() < MAX_CANDIDATES && search.has_work() {
        evaluations += 1;
        let Some(child) = search.breed(spare.take()) else { continue };
        let workshop = &mut search.workshop;
        let score = search.commission.score(&child, &workshop.aim, workshop.standards());
        spare = workshop.select(score, child);
        workshop.age += 1;
        let [best, _] = workshop.standards();
        if best == Score::default() || workshop.age >= compose.evaluations_per_attempt() {
            let (_, draft) = std::mem::take(&mut workshop.drafts).swap_remove(0);
            if best.faults == 0.0 {
                finished.extend(search.commission.hand_over(&draft));
                workshop.elders.truncate(ELDERS - 1);
                workshop.elders.insert(0, draft);
            }
        }
    }
    let harvest = Harvest::Tunes(finished);
    Ok(Outcome { evaluations, island: Island::Tunes(search.workshop), harvest, sampled: None })
}

struct Search<'a> {
    commission: Commission<'a>,
    migrants: &'a [Draft],
    rng: ChaCha8Rng,
    workshop: Workshop,
}

impl Search<'_> {
    fn has_work(&self) -> bool {
        !self.commission.compose.is_seeded()
            || !self.workshop.drafts.is_empty()
            || !self.workshop.seeds.is_empty()
    }

    /// The first draft of a new tune, or a child of the current one's. `None` for a useless seed.
    fn breed(&mut self, spare: Option<Draft>) -> Option<Draft> {
        let (workshop, rng) = (&mut self.workshop, &mut self.rng);
        if workshop.drafts.is_empty() {
            let seed = workshop.seeds.pop().unwrap_or_else(|| self.commission.invent(rng));
            let (draft, aim) = self.commission.shape(seed, rng)?;
            (workshop.aim, workshop.age) = (aim, 0);
            return Some(draft);
        }
        let (commission, count) = (&self.commission, workshop.drafts.len());
        let (_, parent) = &workshop.drafts[below(count, rng).min(below(count, rng))];
        let mut child = spare.unwrap_or_else(|| parent.clone());
        child.copy_from(parent);

        let (compose, roll) = (commission.compose, rng.random_range(0..100));
        let allowed = child.allowed(compose.controls.range);
        // In hundredths. Single notes are edited only where the style's habits cannot be enough.
        let (crossings, edits) = match compose.fitness {
            Fitness::Thesis => (4, 100),
            Fitness::Style => (20, if compose.controls.targets.is_empty() { 0 } else { 45 }),
        };
        let is_like = |other: &&Draft| {
            other.grid.pulse == parent.grid.pulse
                && other.key.mode == parent.key.mode
                && commission.original.is_none()
        };
        let donors = || {
            workshop
                .seeds
                .iter()
                .chain(&workshop.elders)
                .chain(self.migrants)
                .filter(is_like)
                .collect::<Vec<_>>()
        };
        match (roll < crossings).then(donors).and_then(|donors| donors.choose(rng).copied()) {
            Some(donor) => cross(&mut child, donor, rng),
            None if roll < edits => {
                (0..=below(3, rng)).for_each(|_| edit(&mut child, &allowed, rng))
            }
            None if roll >= 80 && commission.cadence_faults(parent) > 0 => {
                cadence(&mut child, commission.final_classes(parent), &allowed, rng)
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
                redraw(&commission.style.habits, &mut child, start, depth, &allowed, rng);
            }
        }
        if commission.has_fixed_chords() {
            child.grid.chords.clone_from(&parent.grid.chords);
        }
        commission
            .original
            .as_ref()
            .inspect(|original| original.restore(&mut child.grid, &parent.grid));
        Some(child)
    }
}
