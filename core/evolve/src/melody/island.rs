//! The state that an island of the melody EA carries from one task to the next.

use serde::{Deserialize, Serialize};

use super::score::{Aim, Cutoffs, Score};
use super::{Draft, MAX_CANDIDATES};

const POPULATION: usize = 8;
/// Finished tunes that an island keeps, for crossover on it and on the next island.
const FINISHED_KEPT: usize = 4;
const UNSCORED: Score = Score { violation: f64::MAX, cost: f64::MAX };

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
    pub(super) finished: Vec<Draft>,
}

impl MelodyIsland {
    /// The island with `seeds` to work on next, in place of any that it had left.
    pub fn with_seeds(self, seeds: Vec<Draft>) -> Self {
        Self { seeds, ..self }
    }

    /// Its latest finished tunes, and the best draft of the current one.
    pub fn emigrants(&self) -> Vec<Draft> {
        self.finished.iter().chain(self.drafts.first().map(|(_, best)| best)).cloned().collect()
    }

    /// Whether it is of a size that a task could leave, with finite scores and whole drafts.
    pub fn is_well_formed(&self) -> bool {
        let mut all =
            self.drafts.iter().map(|(_, draft)| draft).chain(&self.seeds).chain(&self.finished);
        self.drafts.len() <= POPULATION
            && self.seeds.len() + self.finished.len() <= MAX_CANDIDATES
            && self
                .drafts
                .iter()
                .all(|(score, _)| score.violation.is_finite() && score.cost.is_finite())
            && all.all(Draft::is_well_formed)
    }

    pub(super) fn cutoffs(&self) -> Cutoffs {
        let score_at = |rank: usize| self.drafts.get(rank).map_or(UNSCORED, |&(score, _)| score);
        Cutoffs { best: score_at(0), worst: score_at(POPULATION - 1) }
    }

    /// Keeps a finished tune in place of the oldest.
    pub(super) fn keep_finished(&mut self, draft: Draft) {
        self.finished.truncate(FINISHED_KEPT - 1);
        self.finished.insert(0, draft);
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

#[cfg(test)]
mod tests {
    use tunefinch_tune::abc;

    use super::*;

    /// Drafts are told apart by their octaves.
    fn draft(octaves: i8) -> Draft {
        let tune = abc::read_tune("X:1\nM:4/4\nL:1/4\nK:C\n\"C\"CDEF|GEDC|").unwrap();
        Draft { octaves, ..Draft::of(&tune).unwrap() }
    }

    fn score(violation: f64, cost: f64) -> Score {
        Score { violation, cost }
    }

    #[test]
    fn violation_counts_before_cost_and_a_child_goes_ahead_of_its_equals() {
        let mut island = MelodyIsland::default();
        island.select(score(1.0, 0.0), draft(0));
        island.select(score(0.0, 9.0), draft(1));
        island.select(score(0.0, 9.0), draft(2));
        let order: Vec<_> = island.drafts.iter().map(|(_, draft)| draft.octaves).collect();
        assert_eq!(order, [2, 1, 0]);
    }

    #[test]
    fn a_full_population_gives_up_its_worst() {
        let mut island = MelodyIsland::default();
        for rank in 1..=POPULATION as i8 {
            assert_eq!(island.cutoffs().worst, UNSCORED);
            assert_eq!(island.select(score(0.0, rank.into()), draft(rank)), None);
        }
        assert_eq!(island.select(score(0.0, 99.0), draft(99)), Some(draft(99)));
        assert_eq!(island.select(score(0.0, 0.0), draft(0)), Some(draft(8)));
        assert_eq!(island.cutoffs().worst, score(0.0, 7.0));
    }

    #[test]
    fn the_latest_finished_tunes_and_the_best_draft_emigrate() {
        let mut island = MelodyIsland::default();
        for number in 1..=6 {
            island.keep_finished(draft(number));
        }
        island.select(score(0.0, 1.0), draft(7));
        island.select(score(0.0, 2.0), draft(8));
        assert_eq!(island.emigrants(), [6, 5, 4, 3, 7].map(draft));
    }

    #[test]
    fn an_island_with_a_broken_draft_a_bad_score_or_too_many_seeds_is_malformed() {
        let seeded = |seeds| MelodyIsland::default().with_seeds(seeds);
        assert!(seeded(vec![draft(0); MAX_CANDIDATES]).is_well_formed());
        assert!(!seeded(vec![draft(0); MAX_CANDIDATES + 1]).is_well_formed());
        assert!(!seeded(vec![Draft { form: Vec::new(), ..draft(0) }]).is_well_formed());
        let mut island = MelodyIsland::default();
        island.select(score(0.0, f64::NAN), draft(0));
        assert!(!island.is_well_formed());
    }
}
