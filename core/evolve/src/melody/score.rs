//! What a draft is scored against, and the score that it gets.

use serde::{Deserialize, Serialize};

/// What one tune's variants are drawn towards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Aim {
    pub centre: [f64; 8],
    /// In nats a note, under the style's habits.
    pub surprise: f64,
}

/// Less is better, and faults count first.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) struct Score {
    /// What must be zero for the tune to be handed over.
    pub faults: f64,
    /// What would be better zero.
    pub flaws: f64,
}
