//! Starts and stops a coordinator.

use std::error::Error;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tunefinch_evolve::jobs::Work;
use tunefinch_proto::{KEEPALIVE, Token};

use crate::home::HomeLock;
use crate::routes::routes;
use crate::scheduler::Scheduler;
use crate::scheduler_thread::{SchedulerThread, sweep};
use crate::service::{FineTuner, Service};
use crate::store::{self, Opened, Store, check_format};
use crate::{Home, HomeError, StoreError, Tls, secrets};

/// A frozen peer would hold a graceful shutdown open for ever.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(500);

/// What a coordinator is started with.
pub struct Config {
    pub home: Home,
    pub listen: SocketAddr,
    /// A new token is written there if there is no such file.
    pub token_file: PathBuf,
    /// With none, a coordinator that listens beyond loopback makes its own.
    pub tls: Option<Tls>,
    /// Whether it makes none, and so takes the token in clear.
    pub plaintext: bool,
    /// A standing coordinator outlives commands, and takes up the jobs of one that died.
    pub standing: bool,
    /// The link to an explorer that this process serves, for those who have the token.
    pub explorer_link: Option<String>,
    /// What adapts a style of format 1 as it is upgraded.
    pub fine_tune: FineTuner,
}

impl Config {
    /// For one command: on a free loopback port, with the home's own token.
    pub fn new(home: Home) -> Self {
        Self {
            token_file: home.token_file(),
            home,
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            tls: None,
            plaintext: false,
            standing: false,
            explorer_link: None,
            fine_tune: |_| Ok(()),
        }
    }
}

/// Why a coordinator did not start, or stopped.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(transparent)]
    Home(#[from] HomeError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("cannot use the TLS certificate and key: {0}")]
    Tls(String),
    #[error("the coordinator crashed")]
    Crashed,
}

/// A running coordinator, which holds its home's lock.
pub struct Coordinator {
    url: String,
    local_url: String,
    token: Token,
    stopped: CancellationToken,
    scheduler: SchedulerThread,
    thread: JoinHandle<Result<(), StoreError>>,
    servers: JoinSet<()>,
    _lock: HomeLock,
    /// Dropped after the lock, so that no other program gets a port that the home still names.
    _sockets: Vec<TcpListener>,
}

impl Coordinator {
    /// Must be called within a tokio runtime.
    pub fn start(config: Config) -> Result<Self, ServeError> {
        check_format(config.home.path())?;
        let lock = config.home.lock()?;
        let (scheduler, store) = load(store::open(config.home.path())?, config.standing)?;
        let token = secrets::ensure_token(&config.token_file)?;
        let tls = match config.tls {
            None if !config.plaintext && !config.listen.ip().is_loopback() => {
                Some(secrets::ensure_own_tls(&config.home, &config.token_file)?)
            }
            given => given,
        };

        let mut sockets = Vec::new();
        let mut listeners = vec![Listener::bind(config.listen, tls.as_ref(), &mut sockets)?];
        if tls.is_some() {
            // Commands on this machine would not know the name on the certificate.
            listeners.push(Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), None, &mut sockets)?);
        }
        let [url, local_url] = [0, listeners.len() - 1].map(|at| listeners[at].url.clone());
        config.home.publish_address(&local_url)?;

        let stopped = CancellationToken::new();
        let (scheduler, thread) =
            SchedulerThread::spawn(scheduler, store.clone(), config.standing, stopped.clone());
        let service = Service::new(
            scheduler.clone(),
            store,
            config.standing,
            config.explorer_link,
            config.fine_tune,
        );
        let routes = routes(service, token.clone());
        let servers = listeners
            .into_iter()
            .map(|listener| listener.serve(routes.clone(), stopped.clone()))
            .collect();
        tracing::info!(%url, home = %config.home.path().display(), "coordinator listening");
        Ok(Self {
            url,
            local_url,
            token,
            stopped,
            scheduler,
            thread,
            servers,
            _lock: lock,
            _sockets: sockets,
        })
    }

    /// Where this machine reaches the port that it was asked to listen on.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Where this machine reaches it without TLS.
    pub fn local_url(&self) -> &str {
        &self.local_url
    }

    /// What its clients must send.
    pub fn token(&self) -> Token {
        self.token.clone()
    }

    /// Resolves if it stops of its own accord; [`Self::shut_down`] then says why.
    pub async fn failed(&self) {
        self.stopped.cancelled().await;
    }

    /// Whether [`Self::failed`] would resolve now.
    pub fn has_failed(&self) -> bool {
        self.stopped.is_cancelled()
    }

    /// Commits what has arrived, then frees the home. Jobs under way stay open.
    pub async fn shut_down(self) -> Result<(), ServeError> {
        self.scheduler.stop();
        self.stopped.cancelled().await;
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, self.servers.join_all()).await;
        Ok(self.thread.join().map_err(|_| ServeError::Crashed)??)
    }
}

/// A standing coordinator goes on with the jobs of the last.
fn load(opened: Opened, standing: bool) -> Result<(Scheduler, Store), StoreError> {
    let Opened { store, catalog, jobs } = opened;
    let mut scheduler =
        Scheduler::new(rand::random(), &Work::ALGORITHMS, SystemTime::now(), catalog, jobs);
    sweep(&scheduler, &store)?;
    if standing {
        for (job, refusal) in scheduler.resume_interrupted(|job| store.checkpoints(job))? {
            match refusal {
                None => tracing::info!(job, "job goes on"),
                Some(refusal) => tracing::warn!(job, %refusal, "job stays interrupted"),
            }
        }
    }
    Ok((scheduler, store))
}

/// `address` as this machine reaches it.
pub fn from_here(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}

struct Listener {
    server: Server,
    incoming: TcpIncoming,
    url: String,
}

impl Listener {
    /// Adds a second handle on its socket to `sockets`.
    fn bind(
        address: SocketAddr,
        tls: Option<&Tls>,
        sockets: &mut Vec<TcpListener>,
    ) -> Result<Self, ServeError> {
        let mut server = Server::builder()
            .accept_http1(true)
            .http2_keepalive_interval(Some(KEEPALIVE))
            .http2_keepalive_timeout(Some(KEEPALIVE))
            .trace_fn(|request| tracing::debug_span!("call", path = %request.uri().path()));
        if let Some(Tls { certificate, key }) = tls {
            let config = ServerTlsConfig::new()
                .identity(Identity::from_pem(certificate, key))
                .timeout(KEEPALIVE);
            server = server
                .tls_config(config)
                .map_err(|error| ServeError::Tls(error.source().unwrap_or(&error).to_string()))?;
        }
        let cannot_listen = |cause| ServeError::Listen { address, cause };
        let socket = TcpListener::bind(address).map_err(cannot_listen)?;
        socket.set_nonblocking(true).map_err(cannot_listen)?;
        sockets.push(socket.try_clone().map_err(cannot_listen)?);
        let socket = tokio::net::TcpListener::from_std(socket).map_err(cannot_listen)?;
        let incoming = TcpIncoming::from(socket).with_nodelay(Some(true));
        let scheme = if tls.is_some() { "https" } else { "http" };
        let bound = incoming.local_addr().map_err(cannot_listen)?;
        Ok(Self { server, incoming, url: format!("{scheme}://{}", from_here(bound)) })
    }

    async fn serve(mut self, routes: Routes, stopped: CancellationToken) {
        let served = self
            .server
            .add_routes(routes)
            .serve_with_incoming_shutdown(self.incoming, stopped.cancelled());
        if let Err(error) = served.await {
            tracing::error!(%error, "the gRPC server failed");
        }
    }
}
