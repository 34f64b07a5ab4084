//! The state that an island of the melody EA carries from one task to the next.

use serde::{Deserialize, Serialize};

use super::score::{Aim, Cutoffs, Score};
use super::{Draft, MAX_CANDIDATES};

const POPULATION: usize = 8;
/// Finished tunes that an island keeps, for crossover on it and on the next island.
const FINISHED_KEPT: usize = 4;
const UNSCORED: Score = Score { faults: f64::MAX, flaws: f64::MAX };

/// An island of the melody EA, between two tasks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MelodyIsland {
    /// The population, the fittest first.
    pub(super) drafts: Vec<(Score, Draft)>,
    pub(super) aim: Aim,
    /// Evaluations spent on this tune.
    pub(super) age: u64,
    /// Samples that wait their turn.
    pub(super) seeds: Vec<Draft>,
    /// Its latest finished tunes, the newest first.
    pub(super) elders: Vec<Draft>,
}

impl MelodyIsland {
    /// The island with `seeds` to work on next, in place of any that it had left.
    pub fn with_seeds(self, seeds: Vec<Draft>) -> Self {
        Self { seeds, ..self }
    }

    /// Its latest finished tunes, and the best draft of the current one.
    pub fn emigrants(&self) -> Vec<Draft> {
        self.elders.iter().chain(self.drafts.first().map(|(_, best)| best)).cloned().collect()
    }

    /// Whether it is of a size that a task could leave, with finite scores and whole drafts.
    pub fn is_well_formed(&self) -> bool {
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

    pub(super) fn cutoffs(&self) -> Cutoffs {
        let score_at = |rank: usize| self.drafts.get(rank).map_or(UNSCORED, |&(score, _)| score);
        Cutoffs { best: score_at(0), worst: score_at(POPULATION - 1) }
    }

    /// Keeps a finished tune in place of the oldest.
    pub(super) fn keep_finished(&mut self, draft: Draft) {
        self.elders.truncate(FINISHED_KEPT - 1);
        self.elders.insert(0, draft);
    }

    /// Keeps `child` if it is no worse than the worst, and returns a draft that is free to reuse.
    /// It goes ahead of its equals, so that the search can drift across a plateau.
    pub(super) fn select(&mut self, score: Score, child: Draft) -> Option<Draft> {
        let rank = self.drafts.partition_point(|&(other, _)| other < score);
        self.drafts.insert(rank, (score, child));
        if self.drafts.len() <= POPULATION {
            return None;
        }
        self.drafts.pop().map(|(_, worst)| worst)
    }
}
