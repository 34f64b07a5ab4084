//! What tunes are drawn from.

use tunefinch_evolve::jobs::Sample;
use tunefinch_tune::style::Style;

use crate::onnx::Model;

/// A style and its model, with the options of one sampling job.
pub struct Sampler<'a> {
    pub style: &'a Style,
    pub model: &'a Model,
    pub sample: &'a Sample,
}
