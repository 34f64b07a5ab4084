//! Why a request failed, which goes to the page as plain words.

use std::io;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use tokio::task::JoinError;
use tunefinch_client::books::BookError;
use tunefinch_evolve::SpecError;
use tunefinch_studio::StudioError;
use tunefinch_tune::UnknownDance;
use tunefinch_tune::abc::Fault;
use zip::result::ZipError;

pub type Reply<T> = Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("cannot reach the coordinator")]
    CoordinatorAway,
    #[error("abcm2ps took too long")]
    EngraverSlow,
    #[error("abcm2ps could not engrave this tune")]
    NotEngraved,
    #[error("the highest key is {highest}")]
    KeyTooHigh { highest: u8 },
    #[error("invalid variant: {0}")]
    UnknownFormat(String),
    #[error(transparent)]
    Book(#[from] BookError),
    #[error(transparent)]
    Client(#[from] tunefinch_client::Error),
    #[error(transparent)]
    Crashed(#[from] JoinError),
    #[error(transparent)]
    Dance(#[from] UnknownDance),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Key(#[from] Fault),
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    Studio(#[from] StudioError),
    #[error(transparent)]
    Zip(#[from] ZipError),
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self {
            Self::CoordinatorAway | Self::EngraverSlow => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, self.to_string()).into_response()
    }
}
