//! Keeps a worker or a trainer running against a named coordinator, or whichever serves the home.

use std::time::{Duration, Instant};

use backon::Retryable;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tunefinch_proto::Client;
use tunefinch_worker::{NodeError, backoff};

use crate::error::{Error, Result};
use crate::options::ClusterOptions;

/// A node started beside its coordinator may be up first.
const FIRST_CONTACT: Duration = Duration::from_secs(10);
const ADDRESS_RECHECK: Duration = Duration::from_millis(200);
/// The coordinator keeps 64 characters of a name, which must leave room for a process's id.
const MAX_HOST_CHARACTERS: usize = 55;

/// How the default name of any node on this host starts.
pub fn host_prefix() -> String {
    let host = gethostname::gethostname();
    host.to_string_lossy().chars().take(MAX_HOST_CHARACTERS).chain(['/']).collect()
}

/// The host's name and the process's id.
pub fn default_name() -> String {
    format!("{}{}", host_prefix(), std::process::id())
}

/// Gives a coordinator that may still be starting a few seconds to answer.
pub async fn await_coordinator(options: &ClusterOptions) -> Result<()> {
    let start = Instant::now();
    let may_pass = |error: &Error| {
        let is_passing = match error {
            Error::Client(cause) | Error::FirstCall { cause, .. } => cause.is_unreachable(),
            // The token and the home's address appear once the coordinator has started.
            _ => true,
        };
        is_passing && start.elapsed() < FIRST_CONTACT
    };
    (|| options.reach()).retry(backoff()).when(may_pass).await?;
    Ok(())
}

/// Runs `node`, such as [`tunefinch_worker::run_worker`], until `stop` is cancelled. It is started
/// again for each coordinator that comes to serve the home.
pub async fn run<F: Future<Output = Result<(), NodeError>>>(
    options: &ClusterOptions,
    name: &str,
    stop: &CancellationToken,
    node: impl Fn(Client, String, usize, CancellationToken) -> F,
) -> Result<()> {
    let follows_home = options.coordinator.is_none();
    while !stop.is_cancelled() {
        let (client, url) = match options.client() {
            Err(_) if follows_home => {
                stop.run_until_cancelled(sleep(ADDRESS_RECHECK)).await;
                continue;
            }
            found => found?,
        };
        tokio::select! {
            ended = node(client, name.to_owned(), options.threads(), stop.clone()) => ended?,
            () = address_changed(options, &url), if follows_home => {
                tracing::info!("the home's coordinator has gone");
            }
        }
    }
    Ok(())
}

/// A home's next coordinator may have another port.
async fn address_changed(options: &ClusterOptions, url: &str) {
    while options.home().is_ok_and(|home| home.address().is_some_and(|now| now == url)) {
        sleep(ADDRESS_RECHECK).await;
    }
}
