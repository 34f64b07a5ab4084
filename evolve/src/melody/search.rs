//! An island of the melody EA: it works on one tune until that meets its targets.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::Gauge;
use tunefinch_tune::style::{Setting, Style};

use super::edits::{below, edit, graft_bar};
use super::invent::{random_draft, redraw, styled_draft};

use super::{Compose, ComposedTune, Draft, Fitness, Init, MAX_CANDIDATES};
use crate::{Harvest, Island, Migrants, Outcome, Task};

const POPULATION: usize = 8;
/// One child in this many takes a bar from a migrant.
const GRAFT_ODDS: u32 = 50;

/// An island's population: variants of one tune, the fittest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workshop {
    drafts: Vec<(f64, Draft)>,
    /// Evaluations spent on this tune.
    age: u64,
    /// Samples that wait their turn.
    seeds: Vec<Draft>,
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
        self.drafts.iter().take(1).map(|(_, draft)| draft.clone()).collect()
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        self.seeds.len() <= MAX_CANDIDATES
            && self.seeds.iter().all(Draft::is_well_formed)
            && self.drafts.len() <= POPULATION
            && self
                .drafts
                .iter()
                .all(|(fitness, draft)| fitness.is_finite() && draft.is_well_formed())
    }

    /// Keeps `child` if it is no worse than the worst, and returns a draft that is free to reuse.
    /// It goes ahead of its equals, so that the search can drift across a plateau.
    fn select(&mut self, fitness: f64, child: Draft) -> Option<Draft> {
        let rank = self.drafts.partition_point(|&(other, _)| other < fitness);
        self.drafts.insert(rank, (fitness, child));
        let is_over_full = self.drafts.len() > POPULATION;
        self.drafts.pop_if(|_| is_over_full).map(|(_, worst)| worst)
    }
}

/// Runs one task of a composing job.
pub fn advance(task: &Task, compose: &Compose, style: &Style) -> Outcome {
    let migrants =
        if let Migrants::Drafts(drafts) = &task.start.migrants { drafts.as_slice() } else { &[] };
    let mut search = Search { compose, style, migrants, rng: task.rng(), gauge: Gauge::default() };
    let (mut workshop, mut finished, mut spare, mut evaluations) =
        (Workshop::of(&task.start.island), Vec::new(), None, 0);
    while evaluations < task.evaluations()
        && let Some(child) = search.breed(&mut workshop, spare.take())
    {
        let fitness = search.fitness(&child);
        (evaluations, workshop.age) = (evaluations + 1, workshop.age + 1);
        if fitness == 0.0 && finished.len() < MAX_CANDIDATES {
            let tune = child.tune();
            finished.extend(tune.perform().ok().and_then(|played| {
                ComposedTune::of(tune, style.fingerprints.longest_shared(&played.notes))
            }));
        }
        spare = workshop.select(fitness, child);
        if fitness == 0.0 || workshop.age >= compose.evaluations_per_attempt() {
            (workshop.drafts, workshop.age) = (Vec::new(), 0);
        }
    }
    Outcome {
        evaluations,
        island: Island::Tunes(workshop),
        harvest: Harvest::Tunes(finished),
        sampled: None,
    }
}

struct Search<'a> {
    compose: &'a Compose,
    style: &'a Style,
    migrants: &'a [Draft],
    rng: ChaCha8Rng,
    gauge: Gauge,
}

impl Search<'_> {
    /// `None` when the island has run out of seeds.
    fn breed(&mut self, workshop: &mut Workshop, spare: Option<Draft>) -> Option<Draft> {
        if workshop.drafts.is_empty() {
            return if self.compose.init == Init::Lstm {
                workshop.seeds.pop()
            } else {
                Some(self.new_draft())
            };
        }
        let rng = &mut self.rng;
        let (_, parent) = &workshop.drafts
            [below(workshop.drafts.len(), rng).min(below(workshop.drafts.len(), rng))];
        let mut child = spare.unwrap_or_else(|| parent.clone());
        child.copy_from(parent);
        let donor = self.migrants.iter().find(|migrant| migrant.grid.pulse == parent.grid.pulse);
        match (donor.filter(|_| rng.random_ratio(1, GRAFT_ODDS)), self.compose.fitness) {
            (Some(donor), _) => graft_bar(&mut child, donor, rng),
            (None, Fitness::Style) => redraw(self.style, &mut child, rng),
            (None, Fitness::Thesis) => (0..=below(3, rng)).for_each(|_| edit(&mut child, rng)),
        }
        Some(child)
    }

    fn new_draft(&mut self) -> Draft {
        let (style, rng) = (self.style, &mut self.rng);
        let in_thesis =
            |setting: &Setting| [(4, 4), (3, 4), (6, 8)].contains(&setting.pulse.meter().into());
        let setting = style
            .draw_setting(in_thesis, rng)
            .or_else(|| style.draw_setting(|_| true, rng))
            .expect("a style has a tune");
        match self.compose.fitness {
            Fitness::Style => styled_draft(style, setting, rng),
            Fitness::Thesis => random_draft(style, setting, rng),
        }
    }

    /// Zero is best, and ends the search for this tune.
    fn fitness(&mut self, draft: &Draft) -> f64 {
        let ranges = self
            .gauge
            .measure(&draft.grid)
            .map_or(f64::MAX, |values| self.style.targets.fitness(&values));
        match self.compose.fitness {
            Fitness::Thesis => ranges,
            Fitness::Style => ranges + cadence_faults(draft),
        }
    }
}

/// Each half of the tune should come to rest on the tonic, on a beat, for a beat or more.
fn cadence_faults(draft: &Draft) -> f64 {
    let (onsets, beat) = (&draft.grid.onsets, draft.grid.pulse.beat());
    let faults = |end: usize| {
        let last = onsets[..end].iter().rposition(|&pitch| pitch != 0).unwrap_or(0);
        f64::from(onsets[last] % 12 != draft.tonic()) + f64::from(!last.is_multiple_of(beat))
    };
    faults(onsets.len())
}
