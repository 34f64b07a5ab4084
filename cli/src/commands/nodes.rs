//! `tunefinch coordinator`, `worker` and `trainer`, and the secrets that they share.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use tunefinch_client::files::read_pem;
use tunefinch_client::{Cluster, node};
use tunefinch_coordinator::{Config, Coordinator, Tls, secrets};
use tunefinch_explorer::Explorer;
use tunefinch_proto::Client;
use tunefinch_worker::NodeError;

use crate::options::{Globals, options_for};
use crate::parsers::parse_address;
use crate::signals::stop_requested;

#[derive(Args)]
pub struct CoordinatorCommand {
    /// The address to serve gRPC and /metrics on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7070")]
    #[arg(value_parser = parse_address)]
    listen: SocketAddr,
    /// Also serve the explorer's page, on this address
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    explore: Option<SocketAddr>,
    /// Serve TLS with this certificate chain, in PEM
    /// [default: beyond loopback, its own, which it makes as `tls.crt` beside the token]
    #[arg(long, env = "TUNEFINCH_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, env = "TUNEFINCH_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Beyond loopback, make no certificate and let the explorer listen; for a private network
    #[arg(long)]
    plaintext: bool,
}

#[derive(Serialize)]
struct ListeningJson<'a> {
    url: &'a str,
    explorer: Option<&'a str>,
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
        let explorer = match self.explore {
            Some(address) => Some(Explorer::bind(address, self.plaintext).await?),
            None => None,
        };
        let options = globals.cluster();
        let config = Config {
            listen: self.listen,
            tls,
            plaintext: self.plaintext,
            standing: true,
            explorer_link: explorer.as_ref().map(Explorer::link),
            ..options.coordinator_config()?
        };
        let coordinator = Coordinator::start(config)?;
        let json = ListeningJson {
            url: coordinator.url(),
            explorer: explorer.as_ref().map(Explorer::origin),
        };
        let mut text = format!("Listening on {}", json.url);
        if self.listen.ip().is_unspecified() {
            text += ", and on this machine's other addresses";
        }
        if let Some(origin) = json.explorer {
            // A service's standard output is its log, so the key stays out of it.
            let command = format!("tunefinch explore --link{}", options_for(&globals.cluster()));
            text += &format!("\nThe explorer is at {origin}. Print its link with: {command}");
        }
        globals.output().print(&json, text)?;
        let cluster = Cluster::beside(&options, &coordinator)?;
        let explore = async {
            match explorer {
                Some(explorer) => explorer.serve(cluster).await,
                None => Ok(()),
            }
        };
        tokio::select! {
            Err(error) = explore => return Err(error.into()),
            () = stop => tracing::info!("stopping"),
            () = coordinator.failed() => {}
        }
        Ok(coordinator.shut_down().await?)
    }
}

#[derive(Args)]
pub struct MakeSecret {
    /// The folder to write `token`, `tls.crt` and `tls.key` in; any that are there are kept
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A host or address for the certificate to name, for clients other than tunefinch
    #[arg(long, value_name = "HOST")]
    name: Vec<String>,
}

#[derive(Serialize)]
struct SecretJson<'a> {
    out: &'a str,
}

impl MakeSecret {
    pub fn run(self, globals: &Globals) -> Result<()> {
        secrets::ensure_all(&self.folder, &self.name)?;
        let out = &self.folder.to_string_lossy();
        let text = format!("{out} has token and tls.crt for all, and tls.key for the coordinator.");
        globals.output().print(&SecretJson { out }, text)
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
        run_node: impl Fn(Client, String, usize, CancellationToken) -> F,
    ) -> Result<()>
    where
        F: Future<Output = Result<(), NodeError>>,
    {
        let options = globals.cluster();
        node::await_coordinator(&options).await?;
        let signal = stop_requested()?;
        let stop = CancellationToken::new();
        let stopper = stop.clone();
        tokio::spawn(async move {
            signal.await;
            tracing::info!("finishing the tasks in hand");
            stopper.cancel();
        });
        let name = self.name.unwrap_or_else(node::default_name);
        tracing::info!(name, threads = options.threads(), "pulling tasks");
        Ok(node::run(&options, &name, &stop, run_node).await?)
    }
}
