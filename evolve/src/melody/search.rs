//! An island of the melody EA: it works on one tune until that meets its targets.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::Gauge;
use tunefinch_tune::style::{Setting, Style};

use super::edits::{below, edit, graft_bar};
use super::invent::{random_draft, redraw, styled_draft};
use super::settings::EVALUATIONS_PER_ATTEMPT;
use super::{Compose, ComposedTune, Draft, Fitness, MAX_CANDIDATES};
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
}

impl Workshop {
    pub(crate) fn emigrants(&self) -> Vec<Draft> {
        self.drafts.iter().take(1).map(|(_, draft)| draft.clone()).collect()
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        self.drafts.len() <= POPULATION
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
    let mut workshop = if let Island::Tunes(workshop) = &task.start.island {
        workshop.clone()
    } else {
        Workshop::default()
    };
    let (mut finished, mut spare) = (Vec::new(), None);
    for _ in 0..task.evaluations() {
        let child = search.breed(&workshop, spare.take());
        let fitness = search.fitness(&child);
        workshop.age += 1;
        if fitness == 0.0 && finished.len() < MAX_CANDIDATES {
            finished.extend(ComposedTune::of(&child));
        }
        spare = workshop.select(fitness, child);
        if fitness == 0.0 || workshop.age >= EVALUATIONS_PER_ATTEMPT {
            workshop = Workshop::default();
        }
    }
    Outcome {
        evaluations: task.evaluations(),
        island: Island::Tunes(workshop),
        harvest: Harvest::Tunes(finished),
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
    fn breed(&mut self, workshop: &Workshop, spare: Option<Draft>) -> Draft {
        if workshop.drafts.is_empty() {
            return self.new_draft();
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
        child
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
    faults(onsets.len() / 2) + faults(onsets.len())
}
