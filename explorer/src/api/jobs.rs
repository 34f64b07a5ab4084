//! Tells the page how jobs and nodes stand, and stops and resumes jobs.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use tunefinch_client::json::{JobJson, StatusJson};
use tunefinch_evolve::jobs::JobReport;
use tunefinch_evolve::{ContentHash, JobId, Name, NamedStyle};
use tunefinch_proto::Client;

use crate::backend::{Backend, in_time};
use crate::failure::Reply;

#[derive(Deserialize)]
pub struct StateQuery {
    /// The page has no need of this job or any before it.
    after: JobId,
}

#[derive(Serialize)]
pub struct StateJson {
    #[serde(flatten)]
    status: StatusJson,
    jobs: Vec<JobWithLossesJson>,
    styles: Vec<StyleNameJson>,
    can_engrave: bool,
}

#[derive(Serialize)]
struct JobWithLossesJson {
    #[serde(flatten)]
    job: JobJson,
    losses: Vec<LossesJson>,
}

/// An epoch's training loss, and its held-out loss.
#[derive(Serialize)]
struct LossesJson(f64, Option<f64>);

#[derive(Serialize)]
struct StyleNameJson {
    name: Name,
    hash: ContentHash,
}

fn with_losses(job: &JobReport) -> JobWithLossesJson {
    let epochs = job.training.iter().flat_map(|training| &training.epochs);
    let losses = epochs.map(|epoch| LossesJson(epoch.training_loss, epoch.validation_loss));
    JobWithLossesJson { job: JobJson::of(job), losses: losses.collect() }
}

pub async fn state(
    State(backend): State<Backend>,
    Query(StateQuery { after }): Query<StateQuery>,
) -> Reply<Json<StateJson>> {
    // Jobs come first, so that the archive's size counts all that a finished job found.
    let ask = |client: Client| async move {
        Ok((client.jobs(after, false).await?, client.status().await?, client.styles().await?))
    };
    let (jobs, status, mut styles) = backend.call(ask).await?;
    // The page offers the first as the default.
    styles.sort_by_key(|style| !style.built_in);
    let style = |NamedStyle { name, hash, .. }| StyleNameJson { name, hash };
    Ok(Json(StateJson {
        status: StatusJson::of(&status),
        jobs: jobs.iter().map(with_losses).collect(),
        styles: styles.into_iter().map(style).collect(),
        can_engrave: backend.can_engrave,
    }))
}

pub async fn cancel(State(backend): State<Backend>, Path(id): Path<JobId>) -> Reply<Json<JobJson>> {
    Ok(Json(JobJson::of(&in_time(backend.cluster.cancel(id)).await?)))
}

pub async fn resume(State(backend): State<Backend>, Path(id): Path<JobId>) -> Reply<Json<JobJson>> {
    let job = in_time(backend.cluster.resume(id)).await?;
    backend.started.add(id).await;
    Ok(Json(JobJson::of(&job)))
}
