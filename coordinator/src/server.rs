//! Starts and stops a coordinator.

use std::io;
use std::net::SocketAddr;
use std::thread::JoinHandle;
use std::time::Duration;

use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Status};
use tunefinch_evolve::ContentHash;
use tunefinch_proto::wire::archive_server::ArchiveServer;
use tunefinch_proto::wire::blobs_server::BlobsServer;
use tunefinch_proto::wire::jobs_server::JobsServer;
use tunefinch_proto::wire::nodes_server::NodesServer;
use tunefinch_proto::wire::styles_server::StylesServer;
use tunefinch_proto::{KEEPALIVE, MAX_MESSAGE_BYTES, Token, wire};

use crate::home::HomeLock;
use crate::keeper::Keeper;
use crate::scheduler::{Scheduler, Status as JobStatus};
use crate::service::Service;
use crate::store::Store;
use crate::{Home, HomeError, StoreError};

/// A frozen peer would hold a graceful shutdown open for ever.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(500);

pub struct Config {
    pub home: Home,
    pub listen: SocketAddr,
    /// The home's own token is used if this is `None`.
    pub token: Option<Token>,
    /// A standing coordinator outlives commands, and takes up the jobs of one that died.
    pub standing: bool,
    pub built_in_style: &'static [u8],
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(transparent)]
    Home(#[from] HomeError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("the coordinator crashed")]
    Crashed,
}

pub struct Coordinator {
    url: String,
    token: Token,
    stopped: CancellationToken,
    keeper: Keeper,
    keeper_thread: JoinHandle<Result<(), StoreError>>,
    server: tokio::task::JoinHandle<()>,
    _lock: HomeLock,
}

impl Coordinator {
    /// Must be called within a tokio runtime.
    pub fn start(config: Config) -> Result<Self, ServeError> {
        let lock = config.home.lock()?;
        let store = Store::open(config.home.path())?;
        let token = config.token.clone().map_or_else(|| config.home.ensure_token(), Ok)?;
        let scheduler = restore(&store, &config)?;

        let cannot_listen = |cause| ServeError::Listen { address: config.listen, cause };
        let incoming =
            TcpIncoming::bind(config.listen).map_err(cannot_listen)?.with_nodelay(Some(true));
        let url = config.home.publish_address(incoming.local_addr().map_err(cannot_listen)?)?;

        let stopped = CancellationToken::new();
        let (keeper, keeper_thread) = Keeper::spawn(scheduler, store.clone(), stopped.clone());
        let service = Service::new(keeper.clone(), store, config.standing, config.built_in_style);
        let server = tokio::spawn(serve(service, token.clone(), incoming, stopped.clone()));
        tracing::info!(%url, home = %config.home.path().display(), "coordinator listening");
        Ok(Self { url, token, stopped, keeper, keeper_thread, server, _lock: lock })
    }

    /// Where this machine reaches it.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn token(&self) -> Token {
        self.token.clone()
    }

    /// Resolves if it stops of its own accord; [`Self::shut_down`] then says why.
    pub async fn failed(&self) {
        self.stopped.cancelled().await;
    }

    pub fn has_failed(&self) -> bool {
        self.stopped.is_cancelled()
    }

    /// Commits what has arrived, then frees the home. Jobs under way stay open.
    pub async fn shut_down(mut self) -> Result<(), ServeError> {
        self.keeper.stop();
        self.stopped.cancelled().await;
        if tokio::time::timeout(SHUTDOWN_GRACE, &mut self.server).await.is_err() {
            self.server.abort();
        }
        Ok(self.keeper_thread.join().map_err(|_| ServeError::Crashed)??)
    }
}

fn restore(store: &Store, config: &Config) -> Result<Scheduler, StoreError> {
    let (mut catalog, records) = store.load()?;
    catalog.built_in_style = ContentHash::of(config.built_in_style);
    let interrupted =
        records.iter().filter(|record| config.standing && record.status == JobStatus::Open);
    // A search that had its archive takes it again before one that was waiting for it.
    let mut interrupted: Vec<_> =
        interrupted.map(|record| (record.held_before.is_none(), record.id)).collect();
    interrupted.sort_unstable();
    let mut scheduler = Scheduler::new(rand::random(), catalog, records);
    store.blobs.sweep(&scheduler.blobs_in_use())?;
    for (_, id) in interrupted {
        match scheduler.resume(id, store.checkpoints(id)?) {
            Ok(()) => tracing::info!(job = id, "job goes on"),
            Err(refusal) => tracing::warn!(job = id, %refusal, "job stays interrupted"),
        }
    }
    Ok(scheduler)
}

async fn serve(service: Service, token: Token, incoming: TcpIncoming, stopped: CancellationToken) {
    let check = move |request: Request<()>| {
        let offered =
            request.metadata().get("authorization").map_or(&[][..], |value| value.as_bytes());
        if offered.ct_eq(token.header()).into() {
            Ok(request)
        } else {
            Err(Status::unauthenticated("a valid bearer token is needed"))
        }
    };
    macro_rules! guarded {
        ($server:expr) => {
            InterceptedService::new(
                $server.max_decoding_message_size(MAX_MESSAGE_BYTES),
                check.clone(),
            )
        };
    }
    let reflection = || {
        let builder = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(wire::DESCRIPTORS);
        builder.register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let (_reporter, health) = tonic_health::server::health_reporter();
    let served = Server::builder()
        .http2_keepalive_interval(Some(KEEPALIVE))
        .http2_keepalive_timeout(Some(KEEPALIVE))
        .trace_fn(|request| tracing::debug_span!("call", path = %request.uri().path()))
        .add_service(health)
        .add_service(guarded!(reflection().build_v1().expect("the descriptors are our own")))
        .add_service(guarded!(reflection().build_v1alpha().expect("the descriptors are our own")))
        .add_service(guarded!(ArchiveServer::new(service.clone())))
        .add_service(guarded!(BlobsServer::new(service.clone())))
        .add_service(guarded!(JobsServer::new(service.clone())))
        .add_service(guarded!(NodesServer::new(service.clone())))
        .add_service(guarded!(StylesServer::new(service)))
        .serve_with_incoming_shutdown(incoming, stopped.cancelled())
        .await;
    if let Err(error) = served {
        tracing::error!(%error, "the gRPC server failed");
    }
}
