//! Pulls tasks while there is room for them, keeps their leases alive, and returns their results.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::Retryable;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use tunefinch_evolve::{Lease, LeaseId, Node, Outcome};
use tunefinch_proto::{Client, ClientError};

use crate::{Assignment, TaskError, backoff};

/// A fifth of the time that a lease lasts unheard.
const HEARTBEAT: Duration = Duration::from_secs(2);
/// A heartbeat's answer is how a task hears that its job was stopped, so a busy node beats faster.
const BUSY_HEARTBEAT: Duration = Duration::from_millis(200);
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
    let held = Held::default();
    let mut running = JoinSet::new();
    let abandon = CancellationToken::new();
    let _abandon_on_exit = abandon.drop_guard_ref();
    let pull = async {
        let room = Arc::new(Semaphore::new(slots));
        while let Ok(slot) = room.clone().acquire_owned().await {
            while running.try_join_next().is_some() {}
            let Some(lease) = lease_despite_breaks(&client, &node).await? else { continue };
            let span =
                tracing::info_span!("task", job = lease.task.job, number = lease.task.number);
            let assignment =
                Assignment { client: client.clone(), lease, unwanted: abandon.child_token() };
            held.lock().insert(assignment.lease.id, assignment.unwanted.clone());
            running
                .spawn(carry_out(assignment, runner.clone(), slot, held.clone()).instrument(span));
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

async fn lease_despite_breaks(client: &Client, node: &Node) -> Result<Option<Lease>, ClientError> {
    let mut has_told = false;
    let tell_once = |error: &ClientError, _| {
        if let ClientError::Unreachable(cause) = error
            && !std::mem::replace(&mut has_told, true)
        {
            tracing::info!(cause, "lost the coordinator; trying again");
        }
    };
    let lease = || client.lease(node);
    lease.retry(backoff()).sleep(sleep).when(ClientError::is_unreachable).notify(tell_once).await
}

async fn beat(client: &Client, node: &Node, held: &Held) {
    let mut last_beat = Instant::now();
    loop {
        sleep(BUSY_HEARTBEAT).await;
        let leases: Vec<_> = held.lock().keys().copied().collect();
        if leases.is_empty() && last_beat.elapsed() < HEARTBEAT {
            continue;
        }
        last_beat = Instant::now();
        for unwanted in client.heartbeat(node, &leases, false).await.unwrap_or_default() {
            if let Some(signal) = held.lock().get(&unwanted) {
                signal.cancel();
            }
        }
    }
}

async fn carry_out(
    assignment: Assignment,
    runner: Arc<impl Runner>,
    slot: OwnedSemaphorePermit,
    held: Held,
) {
    let run = || async {
        match runner.run(&assignment).await {
            Err(TaskError::Client(error)) if error.is_unreachable() => Err(error),
            result => Ok(result.map_err(|error| error.to_string())),
        }
    };
    let result = despite_breaks(&assignment, run).await;
    // The next task starts while this one's result is being stored.
    drop(slot);
    match result {
        // A task that was called off may well fail, which says nothing of its job.
        Ok(Err(_)) if assignment.unwanted.is_cancelled() => {}
        Ok(result) => hand_in(&assignment, result).await,
        Err(_) => {}
    }
    held.lock().remove(&assignment.lease.id);
}

async fn hand_in(assignment: &Assignment, result: Result<Outcome, String>) {
    let finish = || assignment.client.finish(&assignment.lease, &result);
    match despite_breaks(assignment, finish).await {
        Err(error) if !error.is_unreachable() => tracing::warn!(%error, "result refused"),
        _ => tracing::debug!(failure = result.err(), "task finished"),
    }
}

/// Tries `attempt` until the coordinator is reached, or the task is called off.
async fn despite_breaks<T, F>(
    assignment: &Assignment,
    attempt: impl FnMut() -> F,
) -> Result<T, ClientError>
where
    F: Future<Output = Result<T, ClientError>>,
{
    let is_worth_it =
        |error: &ClientError| error.is_unreachable() && !assignment.unwanted.is_cancelled();
    attempt.retry(backoff()).sleep(sleep).when(is_worth_it).await
}
