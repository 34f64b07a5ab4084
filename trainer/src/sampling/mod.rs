//! Draws tunes from a style's model.

mod decoder;
mod draw;
mod figures;
mod form_plan;
mod prompt;
mod sampler;

pub use prompt::Drawn;
pub use sampler::Sampler;
