//! A command's link to a coordinator: a named one, whichever serves the home folder, or its own.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tunefinch_coordinator::{Config, Coordinator, HomeError, ServeError};
use tunefinch_evolve::{Entry, Filter, Name};
use tunefinch_proto::{Client, ClientError, Trust};
use tunefinch_trainer::run_trainer;
use tunefinch_worker::{NodeError, backoff, run_worker};

use crate::options::Globals;
use crate::output::tell;

/// How long a coordinator that was there may be away, as for a restart.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Cluster {
    globals: Globals,
    link: Arc<Mutex<Link>>,
}

enum Link {
    Guest(Client),
    /// To a standing coordinator in this process, which outlives the link.
    Fixed(Client),
    Host(Client, Box<Embedded>),
    /// The next call looks for the coordinator again.
    Broken,
    Closed,
}

/// A coordinator, a worker and a trainer in this process.
struct Embedded {
    coordinator: Coordinator,
    nodes: JoinSet<Result<(), NodeError>>,
}

fn local_client(coordinator: &Coordinator) -> Result<Client, ClientError> {
    Client::new(coordinator.local_url(), coordinator.token(), Trust::default())
}

impl Cluster {
    /// Runs `command`, and then shuts down whatever was started for it.
    pub async fn with<T>(
        globals: &Globals,
        command: impl AsyncFnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let cluster = Self { globals: globals.clone(), link: Arc::new(Mutex::new(Link::Broken)) };
        if globals.coordinator.is_some() {
            // A wrong address should fail at once, not after the patience shown to a restart.
            globals.reach().await?;
        }
        let result = command(&cluster).await;
        cluster.close().await.and(result)
    }

    pub fn beside(globals: &Globals, coordinator: &Coordinator) -> Result<Self> {
        Ok(Self {
            globals: globals.clone(),
            link: Arc::new(Mutex::new(Link::Fixed(local_client(coordinator)?))),
        })
    }

    /// Whether the coordinator is this command's own.
    pub async fn is_host(&self) -> bool {
        matches!(*self.link.lock().await, Link::Host(..))
    }

    /// For a command that is one call.
    pub async fn call_once<T, F: Future<Output = Result<T, ClientError>>>(
        globals: &Globals,
        call: impl Fn(Client) -> F,
    ) -> Result<T> {
        Self::with(globals, async |cluster| cluster.call(call).await).await
    }

    /// Makes a call, again and again if the coordinator is away. A command whose home loses its
    /// coordinator takes over.
    pub async fn call<T, F: Future<Output = Result<T, ClientError>>>(
        &self,
        call: impl Fn(Client) -> F,
    ) -> Result<T> {
        let (start, mut backoff, mut has_told) = (Instant::now(), backoff(), false);
        loop {
            match call(self.client().await?).await {
                Err(error @ ClientError::Unreachable(_)) if start.elapsed() < PATIENCE => {
                    if start.elapsed() > Duration::from_secs(1)
                        && !std::mem::replace(&mut has_told, true)
                    {
                        tell(format_args!("{error}; trying again"));
                    }
                    self.forget_if_gone().await?;
                    tokio::time::sleep(backoff.next().unwrap_or_default()).await;
                }
                result => return Ok(result?),
            }
        }
    }

    /// Every entry of `archive` that passes `filter`.
    pub async fn list(&self, archive: &Name, filter: &Filter) -> Result<Vec<Entry>> {
        self.call(|client| async move { client.list(archive, filter, usize::MAX).await }).await
    }

    async fn forget_if_gone(&self) -> Result<()> {
        let mut link = self.link.lock().await;
        match &mut *link {
            Link::Guest(_) => *link = Link::Broken,
            Link::Host(_, embedded) if embedded.coordinator.has_failed() => {
                drop(link);
                self.close().await?;
                bail!("the coordinator stopped");
            }
            _ => {}
        }
        Ok(())
    }

    async fn client(&self) -> Result<Client> {
        let mut link = self.link.lock().await;
        if matches!(*link, Link::Broken) {
            *link = self.connect().await?;
        }
        match &mut *link {
            Link::Host(client, embedded) => {
                embedded.nodes.try_join_next().transpose()?.transpose()?;
                Ok(client.clone())
            }
            Link::Guest(client) | Link::Fixed(client) => Ok(client.clone()),
            Link::Broken | Link::Closed => bail!("the command is stopping"),
        }
    }

    async fn connect(&self) -> Result<Link> {
        if self.globals.coordinator.is_some() {
            return Ok(Link::Guest(self.globals.client()?.0));
        }
        let (home, start, mut backoff) = (self.globals.home()?, Instant::now(), backoff());
        let token_file = self.globals.token_file()?;
        if token_file != home.token_file() {
            // Only a standing coordinator makes a token anywhere else; here it is a slip.
            self.globals.token()?;
        }
        loop {
            let listen = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
            let config = Config {
                home: home.clone(),
                listen,
                token_file: token_file.clone(),
                tls: None,
                standing: false,
            };
            match (Coordinator::start(config), home.address()) {
                (Ok(coordinator), _) => return self.host(coordinator),
                (Err(ServeError::Home(HomeError::Busy(_))), Some(url)) => {
                    return Ok(Link::Guest(Client::new(
                        &url,
                        self.globals.token()?,
                        Trust::default(),
                    )?));
                }
                // Whoever holds the home is still starting, or is about to let go.
                (Err(ServeError::Home(HomeError::Busy(_))), None) if start.elapsed() < PATIENCE => {
                    tokio::time::sleep(backoff.next().unwrap_or_default()).await
                }
                (Err(error), _) => return Err(error.into()),
            }
        }
    }

    fn host(&self, coordinator: Coordinator) -> Result<Link> {
        let client = local_client(&coordinator)?;
        let (threads, mut nodes) = (self.globals.threads(), JoinSet::new());
        nodes.spawn(run_worker(
            client.clone(),
            "embedded".into(),
            threads,
            CancellationToken::new(),
        ));
        nodes.spawn(run_trainer(
            client.clone(),
            "embedded".into(),
            threads,
            CancellationToken::new(),
        ));
        Ok(Link::Host(client, Box::new(Embedded { coordinator, nodes })))
    }

    /// Tasks still running here are dropped; all that was committed is already on disk.
    pub async fn close(&self) -> Result<()> {
        let mut link = self.link.lock().await;
        if let Link::Host(client, mut embedded) = std::mem::replace(&mut *link, Link::Closed) {
            embedded.nodes.shutdown().await;
            drop(client);
            embedded.coordinator.shut_down().await?;
        }
        Ok(())
    }
}
