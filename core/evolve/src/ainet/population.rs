//! The state that an island of opt-aiNet carries from one task to the next.

use serde::{Deserialize, Serialize};
use tunefinch_sound::ctrnn::Network;

use crate::EntryId;
use crate::novelty::Features;

/// The largest main population of any policy.
pub(super) const MOST_CELLS: usize = 32;
const EMIGRANTS: usize = 2;

/// An individual of the main population.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub(super) network: Network,
    pub(super) features: Features,
    /// The cell's own id if it was put forward, or else that of its nearest ancestor that was.
    pub(super) lineage: Option<EntryId>,
    /// Generations since its sub-population last succeeded, by the policy's measure.
    pub(super) idle_generations: u32,
    /// What the steps of its clones' mutations are multiplied by.
    pub(super) step_scale: f32,
}

/// An island's main population.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Population {
    pub(super) cells: Vec<Cell>,
    /// Random networks that join once the next generation has evaluated them.
    pub(super) newcomers: Vec<Network>,
    /// The last generation's mean, which stagnation is told by.
    pub(super) mean_novelty: f32,
}

impl Population {
    /// Copies of the cells that have succeeded most lately, for the next island of the ring.
    pub fn emigrants(&self) -> Vec<Cell> {
        let mut cells: Vec<_> = self.cells.iter().collect();
        cells.sort_by_key(|cell| cell.idle_generations);
        cells.into_iter().take(EMIGRANTS).cloned().collect()
    }

    /// Migrants take the places of the cells that have been idle longest. The cells are put in
    /// that order even if no migrant comes, which decides the draws that each then gets.
    pub(super) fn immigrate(&mut self, migrants: &[Cell]) {
        self.cells.sort_by_key(|cell| cell.idle_generations);
        for (cell, migrant) in self.cells.iter_mut().rev().zip(migrants) {
            cell.clone_from(migrant);
        }
    }

    /// Counts the newcomers as well as the cells.
    pub(super) fn len(&self) -> usize {
        self.cells.len() + self.newcomers.len()
    }

    /// Takes up to `most` of the newcomers, and leaves the rest for a later generation.
    pub(super) fn take_newcomers(&mut self, most: usize) -> Vec<Network> {
        self.newcomers.split_off(self.newcomers.len().saturating_sub(most))
    }

    /// Whether it is of a size that a search could leave, with finite numbers.
    pub fn is_well_formed(&self) -> bool {
        self.len() <= 2 * MOST_CELLS
            && self
                .cells
                .iter()
                .all(|cell| cell.features.is_finite() && cell.step_scale.is_finite())
            && self.mean_novelty.is_finite()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::novelty::fixtures::{along, sound};

    fn idle_for(generations: &[u32]) -> Population {
        let cell = |&idle: &u32| Cell {
            network: sound(along(0.0)).network,
            features: Features::Audible(along(0.0)),
            lineage: None,
            idle_generations: idle,
            step_scale: 1.0,
        };
        Population { cells: generations.iter().map(cell).collect(), ..Population::default() }
    }

    #[test]
    fn the_two_least_idle_cells_emigrate() {
        assert_eq!(idle_for(&[5, 1, 9, 0]).emigrants(), idle_for(&[0, 1]).cells);
    }

    #[test]
    fn migrants_replace_the_idlest_cells() {
        let mut population = idle_for(&[5, 1, 9, 0]);
        population.immigrate(&idle_for(&[2, 3]).cells);
        assert_eq!(population, idle_for(&[0, 1, 3, 2]));
    }

    #[test]
    fn a_migration_of_no_cells_still_sorts_the_population() {
        let mut population = idle_for(&[5, 1, 9]);
        population.immigrate(&[]);
        assert_eq!(population, idle_for(&[1, 5, 9]));
    }

    #[test]
    fn a_population_that_is_too_large_or_not_finite_is_malformed() {
        assert!(idle_for(&[0; 2 * MOST_CELLS]).is_well_formed());
        assert!(!idle_for(&[0; 2 * MOST_CELLS + 1]).is_well_formed());
        let faults: [fn(&mut Population); 3] = [
            |population| population.mean_novelty = f32::NAN,
            |population| population.cells[0].step_scale = f32::INFINITY,
            |population| population.cells[0].features = Features::Audible(along(f32::NAN)),
        ];
        for fault in faults {
            let mut population = idle_for(&[0]);
            fault(&mut population);
            assert!(!population.is_well_formed());
        }
    }
}
