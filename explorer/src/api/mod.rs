//! Routes the page's requests.

mod entries;
mod jobs;
mod new_job;
mod score;
mod sounds;
mod styles;
mod tunes;

use axum::Router;
use axum::routing::{get, post, put};

pub use self::score::can_engrave;
use crate::backend::Backend;

pub fn routes() -> Router<Backend> {
    Router::new()
        .route("/api/state", get(jobs::state))
        .route("/api/jobs", post(new_job::submit))
        .route("/api/jobs/{id}/cancel", post(jobs::cancel))
        .route("/api/jobs/{id}/resume", post(jobs::resume))
        .route("/api/entries/{id}/star", put(entries::star))
        .route("/api/entries/{id}/download/{format}", get(entries::download))
        .route("/api/sounds", get(sounds::list))
        .route("/api/sounds/nearest", post(sounds::nearest))
        .route("/api/sounds/{id}", get(sounds::details))
        .route("/api/sounds/{id}/take", get(sounds::take))
        .route("/api/sounds/{id}/loop/{key}", get(sounds::looped))
        .route("/api/tunes", get(tunes::list))
        .route("/api/tunes/{id}", get(tunes::details))
        .route("/api/tunes/{id}/audio", get(tunes::audio))
        .route("/api/tunes/{id}/score", get(score::engraved))
        .route("/api/books", post(styles::read_book))
        .route("/api/styles/{name}", get(styles::details))
}
