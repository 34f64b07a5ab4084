//! A link to a coordinator: a named one, whichever serves the home folder, or one started here.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use backon::Retryable;
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tunefinch_coordinator::{Coordinator, HomeError, ServeError};
use tunefinch_evolve::jobs::{JobReport, JobRequest};
use tunefinch_evolve::{ClusterStatus, Entry, Filter, JobId, Name};
use tunefinch_proto::{Client, ClientError, PROTOCOL, Trust};
use tunefinch_trainer::run_trainer;
use tunefinch_worker::{NodeError, backoff, run_worker};

use crate::error::{Error, Result};
use crate::events::Observer;
use crate::options::ClusterOptions;

/// How long a coordinator that was there may be away, as for a restart.
const PATIENCE: Duration = Duration::from_secs(120);
/// A shorter absence is not worth a notice.
const BRIEF_ABSENCE: Duration = Duration::from_secs(1);
const NODE_NAME: &str = "embedded";

/// A link to a coordinator. Clones share it.
#[derive(Clone)]
pub struct Cluster {
    options: Arc<ClusterOptions>,
    link: Arc<Mutex<Link>>,
    /// Whether the link's coordinator is known to speak our protocol.
    has_checked_protocol: Arc<AtomicBool>,
}

enum Link {
    /// To a coordinator in another process.
    Remote(Client),
    /// To a standing coordinator in this process, which outlives the link.
    Standing(Client),
    Embedded(Client, Box<Embedded>),
    /// The next call looks for the coordinator.
    Unconnected,
    Closed,
}

/// A coordinator, a worker and a trainer that were started for the link.
struct Embedded {
    coordinator: Coordinator,
    nodes: JoinSet<Result<(), NodeError>>,
}

fn local_client(coordinator: &Coordinator) -> Result<Client, ClientError> {
    Client::new(coordinator.local_url(), coordinator.token(), Trust::default())
}

fn is_unreachable(error: &Error) -> bool {
    matches!(error, Error::Client(cause) if cause.is_unreachable())
}

fn is_busy(error: &Error) -> bool {
    matches!(error, Error::Serve(ServeError::Home(HomeError::Busy(_))))
}

impl Cluster {
    fn new(options: &ClusterOptions, link: Link) -> Self {
        Self {
            options: Arc::new(options.clone()),
            link: Arc::new(Mutex::new(link)),
            has_checked_protocol: Arc::default(),
        }
    }

    /// Runs `work`, and then shuts down whatever was started for it.
    pub async fn with<T, E: From<Error>>(
        options: &ClusterOptions,
        work: impl AsyncFnOnce(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        if options.coordinator.is_some() {
            // A wrong address should fail at once, not after the patience shown to a restart.
            options.reach().await?;
        }
        let cluster = Self::new(options, Link::Unconnected);
        let result = work(&cluster).await;
        cluster.close().await?;
        result
    }

    /// As [`Self::with`], for work that is one call.
    pub async fn call_once<T, F: Future<Output = Result<T, ClientError>>>(
        options: &ClusterOptions,
        call: impl Fn(Client) -> F,
    ) -> Result<T> {
        Self::with(options, async |cluster| cluster.call(call).await).await
    }

    /// A link to a coordinator that this process has started, and will shut down itself.
    pub fn beside(options: &ClusterOptions, coordinator: &Coordinator) -> Result<Self> {
        Ok(Self::new(options, Link::Standing(local_client(coordinator)?)))
    }

    /// Whether the coordinator was started for this link, and stops with it.
    pub async fn is_embedded(&self) -> bool {
        matches!(*self.link.lock().await, Link::Embedded(..))
    }

    /// How it was asked to find its coordinator.
    pub fn options(&self) -> &ClusterOptions {
        &self.options
    }

    pub(crate) fn observer(&self) -> &Observer {
        &self.options.observer
    }

    /// Makes a call, again and again if the coordinator is away. If the home has lost its
    /// coordinator, this link starts one.
    pub async fn call<T, F: Future<Output = Result<T, ClientError>>>(
        &self,
        call: impl Fn(Client) -> F,
    ) -> Result<T> {
        let start = Instant::now();
        let mut has_noticed = false;
        let attempt = || async {
            let result = call(self.client().await?).await.map_err(Error::from);
            if result.as_ref().is_err_and(is_unreachable) {
                self.forget_if_gone().await?;
            }
            result
        };
        let notice = |error: &Error, _| {
            if start.elapsed() > BRIEF_ABSENCE && !has_noticed {
                has_noticed = true;
                self.observer().notice(format!("{error}; trying again"));
            }
        };
        let may_pass = |error: &Error| is_unreachable(error) && start.elapsed() < PATIENCE;
        attempt.retry(backoff()).when(may_pass).notify(notice).await
    }

    /// Starts a job. A random key keeps a call that is repeated from starting a second one.
    pub async fn submit(&self, request: JobRequest) -> Result<JobReport> {
        self.check_protocol().await?;
        let request = &JobRequest { idempotency_key: rand::random(), ..request };
        self.call(|client| async move { client.submit(request.clone()).await }).await
    }

    /// Stops a job, with the rest of its group.
    pub async fn cancel(&self, id: JobId) -> Result<JobReport> {
        self.check_protocol().await?;
        self.call(|client| async move { client.cancel(id).await }).await
    }

    /// Goes on with a job, and the rest of its group.
    pub async fn resume(&self, id: JobId) -> Result<JobReport> {
        self.check_protocol().await?;
        self.call(|client| async move { client.resume(id).await }).await
    }

    /// A coordinator of another release has other defaults and groups, which would go unnoticed.
    async fn check_protocol(&self) -> Result<()> {
        if !self.has_checked_protocol.load(Ordering::Relaxed)
            && self.status().await?.protocol != PROTOCOL
        {
            return Err(Error::OtherProtocol);
        }
        self.has_checked_protocol.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// How the cluster stands, jobs aside.
    pub async fn status(&self) -> Result<ClusterStatus> {
        self.call(|client| async move { client.status().await }).await
    }

    /// Every entry of `archive` that passes `filter`. Sounds come without their networks.
    pub async fn list(&self, archive: &Name, filter: &Filter) -> Result<Vec<Entry>> {
        self.call(|client| async move { client.list(archive, filter, usize::MAX).await }).await
    }

    /// The archive that a listing is of, if it names none.
    pub async fn archive_listed_by(&self, filter: &Filter) -> Result<Name> {
        let of_job = &Filter { job: filter.job, ..Filter::default() };
        let first = self.call(|client| async move { client.list(None, of_job, 1).await }).await?;
        Ok(first.into_iter().next().map_or_else(Name::default_archive, |entry| entry.archive))
    }

    /// A whole entry for each id, which may be cut short; from any archive unless one is named.
    pub async fn get(&self, archive: Option<&Name>, ids: &[String]) -> Result<Vec<Entry>> {
        self.call(|client| async move { client.get(archive, ids).await }).await
    }

    /// One whole entry, from any archive.
    pub async fn entry(&self, id: &str) -> Result<Entry> {
        self.get(None, &[id.to_owned()]).await?.pop().ok_or(Error::NoEntry)
    }

    /// Tasks still running here are dropped; all that was committed is already on disk.
    pub async fn close(&self) -> Result<()> {
        let mut link = self.link.lock().await;
        if let Link::Embedded(client, mut embedded) = std::mem::replace(&mut *link, Link::Closed) {
            embedded.nodes.shutdown().await;
            drop(client);
            embedded.coordinator.shut_down().await?;
        }
        Ok(())
    }

    async fn forget_if_gone(&self) -> Result<()> {
        let mut link = self.link.lock().await;
        match &*link {
            Link::Remote(_) => *link = Link::Unconnected,
            Link::Embedded(_, embedded) if embedded.coordinator.has_failed() => {
                drop(link);
                self.close().await?;
                return Err(Error::CoordinatorStopped);
            }
            _ => {}
        }
        Ok(())
    }

    async fn client(&self) -> Result<Client> {
        let mut link = self.link.lock().await;
        if matches!(*link, Link::Unconnected) {
            *link = self.connect().await?;
            self.has_checked_protocol.store(false, Ordering::Relaxed);
        }
        match &mut *link {
            Link::Embedded(client, embedded) => {
                if let Some(ended) = embedded.nodes.try_join_next() {
                    ended??;
                }
                Ok(client.clone())
            }
            Link::Remote(client) | Link::Standing(client) => Ok(client.clone()),
            Link::Unconnected | Link::Closed => Err(Error::Closed),
        }
    }

    async fn connect(&self) -> Result<Link> {
        if self.options.coordinator.is_some() {
            let (client, _) = self.options.client()?;
            return Ok(Link::Remote(client));
        }
        let own_token_file = self.options.home()?.token_file();
        if self.options.token_file.as_ref().is_some_and(|file| *file != own_token_file) {
            // Only a standing coordinator makes a token outside its home, so this one must exist.
            self.options.token()?;
        }
        let start = Instant::now();
        // A busy home with no address has a coordinator that is starting, or about to let go.
        let may_pass = |error: &Error| is_busy(error) && start.elapsed() < PATIENCE;
        let attempt = || async { self.start_or_join() };
        attempt.retry(backoff()).when(may_pass).await
    }

    /// Starts the home's coordinator, or else links to the one that it has.
    fn start_or_join(&self) -> Result<Link> {
        let error = match Coordinator::start(self.options.coordinator_config()?) {
            Ok(coordinator) => return self.embed(coordinator),
            Err(error) => Error::from(error),
        };
        match self.options.home()?.address() {
            Some(url) if is_busy(&error) => Ok(Link::Remote(self.options.home_client(&url)?)),
            _ => Err(error),
        }
    }

    fn embed(&self, coordinator: Coordinator) -> Result<Link> {
        let client = local_client(&coordinator)?;
        let threads = self.options.threads();
        let never = CancellationToken::new;
        let mut nodes = JoinSet::new();
        nodes.spawn(run_worker(client.clone(), NODE_NAME.into(), threads, never()));
        nodes.spawn(run_trainer(client.clone(), NODE_NAME.into(), threads, never()));
        Ok(Link::Embedded(client, Box::new(Embedded { coordinator, nodes })))
    }
}
