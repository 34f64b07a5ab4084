//! The facts that travel with a model's weights.

use tunefinch_evolve::jobs::Variant;
use tunefinch_lstm::Architecture;

use crate::text::{Dialect, Plan};

/// What must be known of a model, beside its vocabulary, to sample it or train it further.
#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub architecture: Architecture,
    pub variant: Variant,
    pub dialect: Dialect,
    pub validation_loss: Option<f64>,
    pub plans: Vec<Plan>,
}
