//! Novelty search for sounds with opt-aiNet (novelty paper, section 3).

mod fitness;
mod listener;
mod mutation;
mod search;
mod settings;
mod steering;

use serde::{Deserialize, Serialize};
use tunefinch_sound::ctrnn::Network;

pub use mutation::random_network;
pub use search::advance;
pub use settings::Discover;
pub use steering::{Steering, mismatch};

use crate::EntryId;
use crate::novelty::Features;

const EMIGRANTS: usize = 2;

/// An individual of the main population.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    network: Network,
    features: Features,
    /// Itself, if it was put forward for the archive; otherwise its nearest ancestor that was.
    lineage: Option<EntryId>,
    /// Generations since its sub-population last gave the archive a sound.
    barren: u32,
    /// What the steps of its mutations are multiplied by. A clone inherits it, a little changed.
    stride: f32,
}

/// An island's main population.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Population {
    cells: Vec<Cell>,
    /// Random networks that join once the next generation has evaluated them.
    newcomers: Vec<Network>,
    /// Of the last generation, to tell stagnation by.
    mean_novelty: f32,
}

impl Population {
    /// The cells that have been fruitful most lately.
    pub(crate) fn emigrants(&self) -> Vec<Cell> {
        let mut cells: Vec<_> = self.cells.iter().collect();
        cells.sort_by_key(|cell| cell.barren);
        cells.into_iter().take(EMIGRANTS).cloned().collect()
    }

    pub(crate) fn is_well_formed(&self, discover: &Discover) -> bool {
        self.cells.len() + self.newcomers.len() <= 2 * discover.rules().most_cells
            && self.cells.iter().all(|cell| cell.features.is_finite() && cell.stride.is_finite())
            && self.mean_novelty.is_finite()
    }
}
