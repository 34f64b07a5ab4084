//! `tunefinch coordinator`, `worker` and `trainer`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use serde_json::json;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tunefinch_coordinator::{Config, Coordinator, Tls};
use tunefinch_proto::{Client, ClientError};
use tunefinch_worker::{NodeError, backoff};

use crate::cluster::Cluster;
use crate::explorer::Explorer;
use crate::files::read_pem;
use crate::options::{Globals, parse_address};
use crate::signals::stop_requested;

/// A node started beside its coordinator may be up first.
const FIRST_CONTACT: Duration = Duration::from_secs(10);
const ADDRESS_RECHECK: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct CoordinatorCommand {
    /// The address to serve gRPC and /metrics on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7070", value_parser = parse_address)]
    listen: SocketAddr,
    /// Also serve the explorer's page, on this address
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    explore: Option<SocketAddr>,
    /// Serve TLS with this certificate chain, in PEM
    #[arg(long, env = "TUNEFINCH_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, env = "TUNEFINCH_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl CoordinatorCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let stop = stop_requested()?;
        let tls = match self.tls_cert.zip(self.tls_key) {
            Some((certificate, key)) => {
                Some(Tls { certificate: read_pem(&certificate)?, key: read_pem(&key)? })
            }
            None => None,
        };
        if tls.is_none() && !self.listen.ip().is_loopback() {
            tracing::warn!(
                "without --tls-cert, anyone who can read this network can read the token"
            );
        }
        let config = Config {
            home: globals.home()?,
            listen: self.listen,
            token_file: globals.token_file()?,
            tls,
            standing: true,
        };
        let explorer = match self.explore {
            Some(address) => Some(Explorer::bind(address).await?),
            None => None,
        };
        let coordinator = Coordinator::start(config)?;
        let (mut output, link) =
            (globals.output(), explorer.as_ref().map(|explorer| &explorer.url));
        let invitation =
            link.map(|link| format!("\nThe explorer is at {link}")).unwrap_or_default();
        output.emit(
            || json!({"url": coordinator.url(), "explorer": link}),
            || format!("Listening on {}{invitation}", coordinator.url()),
        )?;
        output.finish()?;
        let cluster = Cluster::beside(globals, &coordinator)?;
        tokio::select! {
            Some(Err(error)) = async { Some(explorer?.serve(cluster).await) } => return Err(error),
            () = stop => tracing::info!("stopping"),
            () = coordinator.failed() => {}
        }
        Ok(coordinator.shut_down().await?)
    }
}

#[derive(Args)]
pub struct NodeCommand {
    /// What to call this node in logs and `status` [default: the host's name and the process's id]
    #[arg(long)]
    name: Option<String>,
}

impl NodeCommand {
    pub async fn run<F>(
        self,
        globals: &Globals,
        node: impl Fn(Client, String, usize, CancellationToken) -> F,
    ) -> Result<()>
    where
        F: Future<Output = Result<(), NodeError>>,
    {
        first_contact(globals).await?;
        let (stop, signal) = (CancellationToken::new(), stop_requested()?);
        let stopper = stop.clone();
        tokio::spawn(async move {
            signal.await;
            tracing::info!("finishing the tasks in hand");
            stopper.cancel();
        });
        let name = self.name.unwrap_or_else(|| format!("{}{}", host_prefix(), std::process::id()));
        tracing::info!(name, threads = globals.threads(), "pulling tasks");
        while !stop.is_cancelled() {
            let (client, url) = match globals.client() {
                Err(_) if globals.coordinator.is_none() => {
                    stop.run_until_cancelled(sleep(ADDRESS_RECHECK)).await;
                    continue;
                }
                found => found?,
            };
            tokio::select! {
                ended = node(client, name.clone(), globals.threads(), stop.clone()) => ended?,
                () = moved(globals, &url), if globals.coordinator.is_none() => tracing::info!("the home's coordinator has gone"),
            }
        }
        Ok(())
    }
}

/// A home's next coordinator may have another port, and its last one's may become anyone's.
async fn moved(globals: &Globals, url: &str) {
    while globals.home().is_ok_and(|home| home.address().is_some_and(|now| now == url)) {
        sleep(ADDRESS_RECHECK).await;
    }
}

/// How the default name of a node on this host starts. The coordinator keeps 64 characters.
pub fn host_prefix() -> String {
    gethostname::gethostname().to_string_lossy().chars().take(55).chain(['/']).collect()
}

async fn first_contact(globals: &Globals) -> Result<()> {
    let (start, mut backoff) = (Instant::now(), backoff());
    loop {
        let may_pass = |error: &anyhow::Error| {
            matches!(error.downcast_ref(), None | Some(ClientError::Unreachable(_)))
        };
        match globals.reach().await {
            Err(error) if may_pass(&error) && start.elapsed() < FIRST_CONTACT => {
                tokio::time::sleep(backoff.next().unwrap_or_default()).await
            }
            result => return result.map(drop),
        }
    }
}
