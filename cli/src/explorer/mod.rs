//! The explorer: a page, and the HTTP layer through which it makes the CLI's own calls.

mod entries;
mod gate;
mod jobs;
mod page;
mod sounds;
mod tunes;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio::sync::Mutex;
use tunefinch_coordinator::from_here;
use tunefinch_evolve::{Entry, JobId};
use tunefinch_proto::{Client, ClientError};

use self::gate::Gate;
use crate::cluster::Cluster;

const MAX_UPLOAD_BYTES: usize = 64 << 20;
/// A person is waiting, so a coordinator that is away gets less time than from a command.
const PATIENCE: Duration = Duration::from_secs(8);

pub struct Explorer {
    listener: TcpListener,
    gate: Gate,
    /// The link that lets a browser in.
    pub url: String,
    /// The jobs that the page has started or resumed.
    pub started: Arc<Mutex<BTreeSet<JobId>>>,
}

impl Explorer {
    pub async fn bind(address: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))?;
        let gate = Gate::new(address.ip());
        let url = format!("http://{}{}", from_here(listener.local_addr()?), gate.entrance());
        Ok(Self { listener, gate, url, started: Arc::default() })
    }

    /// Serves until it is dropped.
    pub async fn serve(self, cluster: Cluster) -> Result<()> {
        let routes = Router::new()
            .route("/api/state", get(jobs::state))
            .route("/api/jobs", post(jobs::submit))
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
            .route("/api/tunes/{id}/score", get(tunes::score))
            .route("/api/books", post(tunes::read_book))
            .route("/api/styles/{name}", get(tunes::style))
            .fallback(get(page::file))
            .layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES))
            .with_state(Backend {
                cluster,
                started: self.started,
                can_engrave: tunes::can_engrave().await,
            });
        let routes = Router::new()
            .nest_service(&self.gate.folder, routes)
            .layer(middleware::from_fn_with_state(self.gate, gate::admit));
        let listener = self.listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        Ok(axum::serve(listener, routes).await?)
    }
}

#[derive(Clone)]
struct Backend {
    cluster: Cluster,
    started: Arc<Mutex<BTreeSet<JobId>>>,
    can_engrave: bool,
}

impl Backend {
    async fn call<T, F: Future<Output = Result<T, ClientError>>>(
        &self,
        call: impl Fn(Client) -> F,
    ) -> Result<T> {
        in_time(self.cluster.call(call)).await
    }

    async fn entry(&self, id: String) -> Result<Entry> {
        let ids = &[id];
        let found = self.call(|client| async move { client.get(None, ids).await }).await?;
        found.into_iter().next().context("the coordinator sent no entry")
    }
}

async fn in_time<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(PATIENCE, call).await.context("cannot reach the coordinator")?
}

/// Keeps rendering off the threads that serve.
async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

type Reply<T> = Result<T, Failure>;

/// Goes to the page as plain words.
struct Failure(anyhow::Error);

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        if self.0.is::<tokio::time::error::Elapsed>() {
            (StatusCode::SERVICE_UNAVAILABLE, self.0.to_string()).into_response()
        } else {
            (StatusCode::BAD_REQUEST, format!("{:#}", self.0)).into_response()
        }
    }
}
