//! What a draft is scored against, and the score that it gets.

use serde::{Deserialize, Serialize};

/// What one tune's variants are drawn towards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Aim {
    /// The value of each characteristic.
    pub centre: [f64; 8],
    /// The surprise that goes unpunished, in nats a note under the style's habits.
    pub surprise: f64,
}

/// How far a draft falls short. Less is better, and violation counts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) struct Score {
    /// How far it breaks the constraints, which must be zero for the tune to be handed over.
    pub violation: f64,
    /// How far it is from its aim.
    pub cost: f64,
}
/// The scores that a child must reach to lead its population, and to be kept in it.
#[derive(Clone, Copy)]
pub(super) struct Cutoffs {
    pub best: Score,
    pub worst: Score,
}
