//! The state that an island of a composing job carries from one task to the next.

use serde::{Deserialize, Serialize};

use super::thesis::ThesisIsland;
use super::{MAX_CANDIDATES, Population};

/// The variants of each tune that go to the next island.
const EMIGRANTS: usize = 2;

/// An island between two tasks, or what it sends to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MelodyIsland {
    /// The tunes that it is evolving. Under the thesis's fitness, those that wait their turn.
    pub(super) populations: Vec<Population>,
    pub(super) thesis: ThesisIsland,
}

impl MelodyIsland {
    /// What it sends to the next island: the best that it has evolved.
    pub fn emigrants(&self) -> Self {
        let best = |own: &Population| Population {
            members: own.members.iter().take(EMIGRANTS).cloned().collect(),
            ..own.clone()
        };
        let evolved = self.populations.iter().filter(|own| own.seed_fitness.is_some());
        Self { populations: evolved.map(best).collect(), thesis: self.thesis.emigrants() }
    }

    /// Whether it is of a size that a task could leave, with finite scores and whole plans.
    pub fn is_well_formed(&self) -> bool {
        self.populations.len() <= MAX_CANDIDATES
            && self.populations.iter().all(Population::is_well_formed)
            && self.thesis.is_well_formed()
    }
}
