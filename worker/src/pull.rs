//! Pulls tasks while there is room for them, keeps their leases alive, and returns their results.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use tunefinch_evolve::Outcome;
use tunefinch_proto::{Client, ClientError, LeaseId, Node};

use crate::{Assignment, TaskError};

/// A fifth of the time that a lease lasts unheard.
const HEARTBEAT: Duration = Duration::from_secs(2);
/// How long running tasks get to finish when the node stops: within Docker's ten seconds.
const DRAIN: Duration = Duration::from_secs(7);

/// Why a node stopped.
#[derive(Debug, thiserror::Error)]
pub enum NodeError {
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

/// What a kind of node does with a task.
pub trait Runner: Send + Sync + 'static {
    /// Fetches what the task needs, and runs it.
    fn run(
        &self,
        assignment: &Assignment,
    ) -> impl Future<Output = Result<Outcome, TaskError>> + Send;
}

/// Waits that double from 20 ms to 2 s.
#[derive(Default)]
pub struct Backoff(u32);

impl Backoff {
    /// Sleeps for the next of them.
    pub async fn wait(&mut self) {
        let longest = Duration::from_millis(20 << self.0.min(7)).min(Duration::from_secs(2));
        self.0 += 1;
        // Nodes that lost their coordinator together should not all return together.
        sleep(longest.mul_f32(rand::random_range(0.5..1.0))).await;
    }

    /// Whether [`Self::wait`] has been called.
    pub fn has_waited(&self) -> bool {
        self.0 > 0
    }
}

/// The leases that the node holds, each with the signal that calls its task off.
#[derive(Clone, Default)]
struct Held(Arc<Mutex<BTreeMap<LeaseId, CancellationToken>>>);

impl Held {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<LeaseId, CancellationToken>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs up to `slots` tasks at once until `stop`, then lets them finish and leaves. It outlasts
/// any break in the connection, and fails only if the coordinator refuses it.
pub async fn pull_tasks(
    client: Client,
    node: Node,
    slots: usize,
    runner: Arc<impl Runner>,
    stop: CancellationToken,
) -> Result<(), NodeError> {
    let (held, mut running, abandon) = (Held::default(), JoinSet::new(), CancellationToken::new());
    let _abandon_on_exit = abandon.drop_guard_ref();
    let pull = async {
        let (room, mut backoff) = (Arc::new(Semaphore::new(slots)), Backoff::default());
        while let Ok(slot) = room.clone().acquire_owned().await {
            while running.try_join_next().is_some() {}
            match client.lease(&node).await {
                Err(ClientError::Unreachable(cause)) => {
                    if !backoff.has_waited() {
                        tracing::info!(cause, "lost the coordinator; trying again");
                    }
                    backoff.wait().await;
                }
                leased => {
                    backoff = Backoff::default();
                    let Some(lease) = leased? else { continue };
                    let span = tracing::info_span!(
                        "task",
                        job = lease.task.job,
                        number = lease.task.number
                    );
                    let assignment = Assignment {
                        client: client.clone(),
                        lease,
                        unwanted: abandon.child_token(),
                    };
                    held.lock().insert(assignment.lease.id, assignment.unwanted.clone());
                    running.spawn(
                        carry_out(assignment, runner.clone(), slot, held.clone()).instrument(span),
                    );
                }
            }
        }
        Ok::<_, ClientError>(())
    };
    let heartbeats = beat(&client, &node, &held);
    tokio::pin!(heartbeats);
    tokio::select! {
        refused = pull => refused?,
        () = &mut heartbeats => {}
        () = stop.cancelled() => {}
    }
    tokio::select! {
        _ = timeout(DRAIN, running.join_all()) => {}
        () = heartbeats => {}
    }
    let _ = timeout(HEARTBEAT, client.heartbeat(&node, &[], true)).await;
    Ok(())
}

async fn beat(client: &Client, node: &Node, held: &Held) {
    loop {
        sleep(HEARTBEAT).await;
        let leases: Vec<_> = held.lock().keys().copied().collect();
        for unwanted in client.heartbeat(node, &leases, false).await.unwrap_or_default() {
            held.lock().get(&unwanted).inspect(|signal| signal.cancel());
        }
    }
}

async fn carry_out(
    assignment: Assignment,
    runner: Arc<impl Runner>,
    slot: OwnedSemaphorePermit,
    held: Held,
) {
    let result = despite_breaks(&assignment, || async {
        match runner.run(&assignment).await {
            Err(TaskError::Client(error @ ClientError::Unreachable(_))) => Err(error),
            result => Ok(result.map_err(|error| error.to_string())),
        }
    });
    let result = result.await;
    // The next task starts while this one's result is being stored.
    drop(slot);
    if let Some(Ok(result)) =
        result.filter(|result| !assignment.unwanted.is_cancelled() || matches!(result, Ok(Ok(_))))
    {
        match despite_breaks(&assignment, || assignment.client.finish(&assignment.lease, &result))
            .await
        {
            Some(Err(error)) => tracing::warn!(%error, "result refused"),
            _ => tracing::debug!(failure = result.err(), "task finished"),
        }
    }
    held.lock().remove(&assignment.lease.id);
}

/// Tries `attempt` until the coordinator is reached. `None` if the task is called off first.
async fn despite_breaks<T, F>(
    assignment: &Assignment,
    attempt: impl Fn() -> F,
) -> Option<Result<T, ClientError>>
where
    F: Future<Output = Result<T, ClientError>>,
{
    let mut backoff = Backoff::default();
    loop {
        match attempt().await {
            Err(ClientError::Unreachable(_)) => {
                assignment.unwanted.run_until_cancelled(backoff.wait()).await?
            }
            result => return Some(result),
        }
    }
}
