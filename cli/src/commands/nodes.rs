//! `tunefinch coordinator`, `worker` and `trainer`.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tunefinch_coordinator::{Config, Coordinator};
use tunefinch_proto::{Client, ClientError};
use tunefinch_worker::{Backoff, NodeError};

use crate::cluster::BUILT_IN_STYLE;
use crate::options::Globals;
use crate::signals::stop_requested;

/// A node started beside its coordinator may be up first.
const FIRST_CONTACT: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct CoordinatorCommand {
    /// The address to serve gRPC on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7070", value_parser = parse_address)]
    listen: SocketAddr,
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    text.to_socket_addrs()
        .ok()
        .and_then(|mut addresses| addresses.next())
        .ok_or("expected HOST:PORT, such as 127.0.0.1:7070")
}

impl CoordinatorCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let stop = stop_requested()?;
        let config = Config {
            home: globals.home()?,
            listen: self.listen,
            token: globals.own_token()?,
            standing: true,
            built_in_style: BUILT_IN_STYLE,
        };
        let coordinator = Coordinator::start(config)?;
        let mut output = globals.output();
        output.emit(
            || json!({"url": coordinator.url()}),
            || format!("Listening on {}", coordinator.url()),
        )?;
        output.finish()?;
        tokio::select! {
            () = stop => tracing::info!("stopping"),
            () = coordinator.failed() => {}
        }
        Ok(coordinator.shut_down().await?)
    }
}

#[derive(Args)]
pub struct NodeCommand {
    /// What to call this node in logs [default: the host's name and the process's id]
    #[arg(long)]
    name: Option<String>,
}

impl NodeCommand {
    pub async fn run<F>(
        self,
        globals: &Globals,
        node: impl FnOnce(Client, String, usize, CancellationToken) -> F,
    ) -> Result<()>
    where
        F: Future<Output = Result<(), NodeError>>,
    {
        let client = first_contact(globals).await?;
        let (stop, signal) = (CancellationToken::new(), stop_requested()?);
        let stopper = stop.clone();
        tokio::spawn(async move {
            signal.await;
            tracing::info!("finishing the tasks in hand");
            stopper.cancel();
        });
        let name = self.name.unwrap_or_else(|| {
            format!("{}-{}", std::env::var("HOSTNAME").unwrap_or("node".into()), std::process::id())
        });
        tracing::info!(name, threads = globals.threads(), "pulling tasks");
        Ok(node(client, name, globals.threads(), stop).await?)
    }
}

async fn first_contact(globals: &Globals) -> Result<Client> {
    let (start, mut backoff) = (Instant::now(), Backoff::default());
    loop {
        let attempt = async {
            let served_here = || globals.home().ok().filter(|home| home.is_served())?.address();
            let url = globals
                .coordinator
                .clone()
                .or_else(served_here)
                .context("no coordinator serves this home; start one, or pass --coordinator")?;
            let client = Client::new(&url, globals.token()?)?;
            client.is_standing().await.context(url).map(|_| client)
        };
        let may_pass = |error: &anyhow::Error| {
            matches!(error.downcast_ref(), None | Some(ClientError::Unreachable(_)))
        };
        match attempt.await {
            Err(error) if may_pass(&error) && start.elapsed() < FIRST_CONTACT => {
                backoff.wait().await
            }
            result => return result,
        }
    }
}
