//! The errors of reading and running a model.

/// Why a model could not be read or run.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the style's model is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Backend(String),
}

impl<T> From<ort::Error<T>> for ModelError {
    fn from(error: ort::Error<T>) -> Self {
        Self::Backend(format!("ort failed: {error}"))
    }
}

impl ModelError {
    pub(super) fn damaged(reason: impl ToString) -> Self {
        Self::Damaged(reason.to_string())
    }
}
