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
pub enum ListenError {
    #[error("cannot listen on {address}: {cause}")]
    Io { address: SocketAddr, cause: io::Error },
    #[error(
        "the explorer has no TLS, so on {0} anyone who can read the network could read its key; \
         listen on 127.0.0.1 and use a tunnel, or pass --plaintext if the network is private"
    )]
    InClear(SocketAddr),
}

/// A server that has its port, and has yet to answer on it.
pub struct Explorer {
    listener: TcpListener,
    gate: Gate,
    origin: String,
    started: StartedJobs,
}

impl Explorer {
    /// Port 0 is any free one. An address beyond loopback needs `plaintext`.
    pub async fn bind(address: SocketAddr, plaintext: bool) -> Result<Self, ListenError> {
        if !plaintext && !address.ip().is_loopback() {
            return Err(ListenError::InClear(address));
        }
        let cannot_listen = |cause| ListenError::Io { address, cause };
        let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
        let bound = listener.local_addr().map_err(cannot_listen)?;
        let gate = Gate::new(address.ip());
        let origin = format!("http://{}", from_here(bound));
        Ok(Self { listener, gate, origin, started: StartedJobs::default() })
    }

    /// Where it listens, which is no secret.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The link that lets a browser in. It holds the key, so it must stay out of logs.
    pub fn link(&self) -> String {
        format!("{}{}", self.origin, self.gate.entrance())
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
