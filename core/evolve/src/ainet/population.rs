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
    /// Itself, if it was put forward for the archive; otherwise its nearest ancestor that was.
    pub(super) lineage: Option<EntryId>,
    /// Generations since its sub-population last gave the archive a sound.
    pub(super) barren: u32,
    /// What the steps of its mutations are multiplied by. A clone inherits it, a little changed.
    pub(super) stride: f32,
}

/// An island's main population.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Population {
    pub(super) cells: Vec<Cell>,
    /// Random networks that join once the next generation has evaluated them.
    pub(super) newcomers: Vec<Network>,
    /// Of the last generation, to tell stagnation by.
    pub(super) mean_novelty: f32,
}

impl Population {
    /// The cells that have been fruitful most lately.
    pub fn emigrants(&self) -> Vec<Cell> {
        let mut cells: Vec<_> = self.cells.iter().collect();
        cells.sort_by_key(|cell| cell.barren);
        cells.into_iter().take(EMIGRANTS).cloned().collect()
    }

    /// Whether it is of a size that a search could leave, with finite numbers.
    pub fn is_well_formed(&self) -> bool {
        self.cells.len() + self.newcomers.len() <= 2 * MOST_CELLS
            && self.cells.iter().all(|cell| cell.features.is_finite() && cell.stride.is_finite())
            && self.mean_novelty.is_finite()
    }
}
