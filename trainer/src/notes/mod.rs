//! Trains and samples a style's two models of notes.

mod batches;
mod sampler;
mod training;

pub use sampler::NoteSampler;
pub use training::{NoteCorpus, NoteLearners};
