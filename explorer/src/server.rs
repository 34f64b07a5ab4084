//! Listens for the browser, and puts the gate in front of the page and its requests.

use std::io;
use std::net::SocketAddr;

use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tunefinch_client::Cluster;
use tunefinch_coordinator::from_here;

use crate::backend::{Backend, StartedJobs};
use crate::gate::{self, Gate};
use crate::{api, page};

const MAX_UPLOAD_BYTES: usize = 64 << 20;

/// Why the explorer could not start.
#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}: {cause}")]
pub struct ListenError {
    address: SocketAddr,
    cause: io::Error,
}

/// A server that has its port, and has yet to answer on it.
pub struct Explorer {
    listener: TcpListener,
    gate: Gate,
    url: String,
    started: StartedJobs,
}

impl Explorer {
    /// Port 0 is any free one.
    pub async fn bind(address: SocketAddr) -> Result<Self, ListenError> {
        let cannot_listen = |cause| ListenError { address, cause };
        let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
        let bound = listener.local_addr().map_err(cannot_listen)?;
        let gate = Gate::new(address.ip());
        let url = format!("http://{}{}", from_here(bound), gate.entrance());
        Ok(Self { listener, gate, url, started: StartedJobs::default() })
    }

    /// The link that lets a browser in.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The jobs that the page will have started or resumed, which outlast the server.
    pub fn started_jobs(&self) -> StartedJobs {
        self.started.clone()
    }

    /// Serves until it is dropped.
    pub async fn serve(self, cluster: Cluster) -> io::Result<()> {
        let can_engrave = api::can_engrave().await;
        let routes = api::routes()
            .fallback(get(page::file))
            .layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES))
            .with_state(Backend { cluster, started: self.started, can_engrave });
        let guarded = Router::new()
            .nest_service(self.gate.folder(), routes)
            .layer(middleware::from_fn_with_state(self.gate, gate::admit));
        let listener = self.listener.tap_io(|stream| {
            // Without this a reply is only slower, so a refusal does not matter.
            let _ = stream.set_nodelay(true);
        });
        axum::serve(listener, guarded).await
    }
}
