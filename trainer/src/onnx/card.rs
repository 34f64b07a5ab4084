//! The facts that travel with the weights of a model of text.

use tunefinch_evolve::jobs::Variant;
use tunefinch_lstm::Architecture;

use crate::text::Dialect;

/// What must be known of a model, beside its vocabulary, to sample it or train it further.
#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub architecture: Architecture,
    pub variant: Variant,
    /// `None` for the default model of format 1, whose text is not plain ABC. Once its style has
    /// been upgraded, such a model is only kept.
    pub dialect: Option<Dialect>,
    pub validation_loss: Option<f64>,
}
