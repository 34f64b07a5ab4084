//! What tunes are drawn from, and why drawing them can fail.

use tunefinch_evolve::jobs::Sample;
use tunefinch_tune::CalledOff;
use tunefinch_tune::style::Style;

use crate::onnx::{Model, ModelError};

#[derive(Debug, thiserror::Error)]
pub enum SampleError {
    #[error("{0}")]
    Unmet(String),
    #[error(transparent)]
    CalledOff(#[from] CalledOff),
    #[error(transparent)]
    Model(#[from] ModelError),
}

/// A style and its model, with the options of one sampling job.
pub struct Sampler<'a> {
    pub style: &'a Style,
    pub model: &'a Model,
    pub sample: &'a Sample,
}
