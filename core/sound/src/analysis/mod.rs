//! What a frame of audio sounds like, in numbers.
//!
//! Sums run in sixteen fixed lanes and logarithms come from `libm`, so results have the same
//! bits wherever rustfft's do: on every x86-64 CPU with FMA.

mod descriptors;
mod mel;
mod motion;
mod paper;
mod pitch;
mod spectrogram;
mod spectrum;

pub use descriptors::{Descriptors, Inaudible};
pub use mel::COEFFICIENTS;
pub use motion::Motion;
pub use paper::PaperFeatures;
pub use spectrogram::{SPECTROGRAM_HZ, spectrogram};
pub use spectrum::{Analyser, BIN_HZ, FRAME, Spectrum, Window};
