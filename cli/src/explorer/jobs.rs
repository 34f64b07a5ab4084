//! The explorer's requests about jobs and nodes.

use std::path::PathBuf;

use anyhow::Result;
use axum::Json;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use serde_json::{Value, json};
use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::{
    Compose, Discover, FitnessKind, JobReport, JobRequest, Sample, Train, Wishes, Work,
};
use tunefinch_evolve::novelty::{FeatureSet, Method, Metric};
use tunefinch_evolve::{Content, Entry, Filter, JobId, Name};
use tunefinch_proto::Client;
use tunefinch_tune::abc::parse_key;

use super::{Backend, Reply, compute};
use crate::books::Book;
use crate::corpus::Corpus;
use crate::present::{job_json, merged, status_json};
use crate::sources::network_of;

#[derive(Deserialize)]
pub struct Known {
    /// The page has no need of this job or any before it.
    after: JobId,
}

fn with_losses(job: &JobReport) -> Value {
    let epochs = job.training.iter().flat_map(|trainee| &trainee.epochs);
    let losses = epochs.map(|epoch| json!([epoch.training_loss, epoch.validation_loss]));
    merged(job_json(job), json!({"losses": Value::from_iter(losses)}))
}

pub async fn state(
    State(backend): State<Backend>,
    Query(Known { after }): Query<Known>,
) -> Reply<Json<Value>> {
    // Jobs come first, so that the archive's size counts all that a finished job found.
    let ask = |client: Client| async move {
        Ok((client.jobs(after, false).await?, client.status().await?, client.styles().await?))
    };
    let (jobs, status, styles) = backend.call(ask).await?;
    let extra = json!({
        "jobs": Value::from_iter(jobs.iter().map(with_losses)),
        "styles": Value::from_iter(styles.iter().map(|style| json!({"name": style.name, "hash": style.hash}))),
        "can_engrave": backend.can_engrave,
    });
    Ok(Json(merged(status_json(&status), extra)))
}

/// Names are text here, so that a bad one is refused in the words that the CLI would use.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Order {
    Discover { archive: String, evaluations: u64, like: Vec<String> },
    Compose(TuneOrder),
    Sample(TuneOrder),
    Train { name: String, replace: bool, books: Vec<Uploaded> },
}

#[derive(Deserialize)]
pub struct TuneOrder {
    archive: String,
    style: String,
    count: u64,
    dance: Option<String>,
    key: Option<String>,
}

#[derive(Deserialize)]
pub struct Uploaded {
    name: PathBuf,
    text: String,
}

impl TuneOrder {
    fn style(&self) -> Result<Name> {
        Ok(self.style.parse()?)
    }

    fn wishes(&self) -> Result<Wishes> {
        let (dance, key) =
            (self.dance.as_deref().map(str::parse), self.key.as_deref().map(parse_key));
        Ok(Wishes { dance: dance.transpose()?, key: key.transpose()?, meter: None })
    }
}

/// That which found the archive's sounds.
async fn method_of(backend: &Backend, archive: &Name) -> Result<Method> {
    let first = |client: Client| async move {
        let has_sounds = client
            .status()
            .await?
            .archives
            .iter()
            .any(|size| size.name == *archive && size.sounds > 0);
        client.list(archive, &Filter::default(), has_sounds.into()).await
    };
    let Some(Entry { content: Content::Sound(profile, _), .. }) = backend.call(first).await?.pop()
    else {
        return Ok(Method::Improved);
    };
    Ok(match profile.kind() {
        FeatureSet::Paper => Method::Paper(Metric::ALL.to_vec()),
        FeatureSet::Improved(extra) => Method::chosen(Vec::new(), extra)?,
    })
}

impl Order {
    /// With whatever the user should be told of it.
    async fn into_request(self, backend: &Backend) -> Result<(JobRequest, Vec<String>)> {
        let in_archive = |archive: &str, work| {
            Ok((
                JobRequest { archive: Some(archive.parse()?), ..JobRequest::new(work) },
                Vec::new(),
            ))
        };
        match self {
            Self::Discover { archive, evaluations, like } => {
                let like = &like;
                let entries =
                    backend.call(|client| async move { client.get(None, like).await }).await?;
                let favourites = entries
                    .iter()
                    .map(|entry| network_of(entry).cloned())
                    .collect::<Result<_>>()?;
                let steering =
                    if like.is_empty() { Steering::Free } else { Steering::Like(favourites) };
                let usual =
                    Discover::new(method_of(backend, &archive.parse()?).await?).steered(steering);
                in_archive(
                    &archive,
                    Work::Discover(Discover { evaluations: Some(evaluations), ..usual }),
                )
            }
            Self::Compose(order) => {
                let usual = Compose::new(order.style()?, FitnessKind::Style);
                in_archive(
                    &order.archive,
                    Work::Compose(Compose { count: order.count, wishes: order.wishes()?, ..usual }),
                )
            }
            Self::Sample(order) => {
                let usual = Sample::new(order.style()?);
                in_archive(
                    &order.archive,
                    Work::Sample(Sample { count: order.count, wishes: order.wishes()?, ..usual }),
                )
            }
            Self::Train { name, replace, books } => {
                let name: Name = name.parse()?;
                let read = move || {
                    let books: Vec<_> = books
                        .into_iter()
                        .map(|book| Book::of(&book.name, book.text))
                        .collect::<Result<_>>()?;
                    let mut notes = Vec::new();
                    Ok((Corpus::of(&books, |note| notes.push(note))?, notes))
                };
                let (ref corpus, notes) = compute(read).await?;
                backend
                    .call(|client| async move { client.put_blob(corpus.text.as_bytes()).await })
                    .await?;
                let train = Train { replace, ..Train::new(name, corpus.hash()) };
                Ok((JobRequest::new(Work::Train(train)), notes))
            }
        }
    }
}

pub async fn submit(
    State(backend): State<Backend>,
    Json(order): Json<Order>,
) -> Reply<Json<Value>> {
    let (request, notes) = order.into_request(&backend).await?;
    let request = &JobRequest { idempotency_key: rand::random(), ..request };
    let job = backend.call(|client| async move { client.submit(request.clone()).await }).await?;
    backend.started.lock().await.insert(job.id);
    Ok(Json(json!({"job": job.id, "notes": notes})))
}

pub async fn cancel(State(backend): State<Backend>, Path(id): Path<JobId>) -> Reply<Json<Value>> {
    Ok(Json(job_json(&backend.call(|client| async move { client.cancel(id).await }).await?)))
}

pub async fn resume(State(backend): State<Backend>, Path(id): Path<JobId>) -> Reply<Json<Value>> {
    let job = backend.call(|client| async move { client.resume(id).await }).await?;
    backend.started.lock().await.insert(id);
    Ok(Json(job_json(&job)))
}
