//! A tune that is to be written, and the variants of it that an island holds.

use serde::{Deserialize, Serialize};
use tunefinch_tune::melody::{Figure, Melody};
use tunefinch_tune::note_model::Constraints;

use super::MAX_POPULATION;

/// A tune that is to be written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    /// Its plan, with any notes that are given.
    pub melody: Melody,
    /// Which of its figures must stay as they are given.
    pub(super) is_fixed: Vec<bool>,
    pub constraints: Constraints,
    /// The characteristics of the real tunes that its plan comes from.
    pub(super) aim: [f32; 8],
}

impl Draft {
    /// Whether `figures` are its own, each whole or yet to be drawn.
    pub(super) fn admits(&self, figures: &[Figure]) -> bool {
        let plan = &self.melody.plan;
        figures.len() == plan.shapes.len()
            && (plan.shapes.iter().zip(figures))
                .all(|(&shape, figure)| figure.is_empty() || plan.fills(shape, figure))
    }

    pub(super) fn is_well_formed(&self) -> bool {
        let Melody { plan, figures } = &self.melody;
        plan.is_well_formed()
            && self.admits(figures)
            && self.is_fixed.len() == figures.len()
            && !self.constraints.pitches.is_empty()
            && self.constraints.closing.is_none_or(|(figure, _)| figure < figures.len())
            && self.aim.iter().all(|value| value.is_finite())
    }
}

/// The variants of one tune.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Population {
    pub draft: Draft,
    /// The fittest first, once they have been scored. A worker draws any figure that one lacks.
    pub members: Vec<Vec<Figure>>,
    /// The fitness of the best seed, once the seeds have been scored.
    pub(super) seed_fitness: Option<f32>,
}

impl Population {
    /// A population that is yet to be scored.
    pub fn new(draft: Draft, members: Vec<Vec<Figure>>) -> Self {
        Self { draft, members, seed_fitness: None }
    }

    pub(super) fn is_well_formed(&self) -> bool {
        self.draft.is_well_formed()
            && (1..=MAX_POPULATION as usize).contains(&self.members.len())
            && self.members.iter().all(|figures| self.draft.admits(figures))
            && self.seed_fitness.is_none_or(f32::is_finite)
    }
}
