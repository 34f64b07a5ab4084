//! Why drawing tunes can fail.

use tunefinch_evolve::SpecError;
use tunefinch_tune::CalledOff;

use crate::onnx::ModelError;

#[derive(Debug, thiserror::Error)]
pub enum SampleError {
    #[error("{0}")]
    Unmet(String),
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    CalledOff(#[from] CalledOff),
    #[error(transparent)]
    Model(#[from] ModelError),
}
