//! CTRNN synthesis, spectral descriptors, and audio files.

pub mod analysis;
pub mod audio;
pub mod ctrnn;
mod evaluate;

pub use evaluate::{Evaluator, WARM_UP};

/// Samples a second, for every network, analysis and file.
pub const SAMPLE_RATE: u32 = 44_100;
