//! The one thread that owns the scheduler and writes to the store.
//!
//! Calls that arrive together share a sync, and none is answered before it. A handler that is
//! dropped mid-call cannot interrupt a commit, since commits happen here.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

use crate::StoreError;
use crate::scheduler::Scheduler;
use crate::store::{Blobs, Store};

/// How often leases and the home are checked when nothing else happens.
const TICK: Duration = Duration::from_millis(500);
/// Bounds how long a commit can be put off by calls that keep coming.
const MAX_CALLS_PER_SYNC: usize = 256;
/// A seal vouches for whatever is on the disk, with any damage done while the store was open. So
/// only a brief command leaves one, since it is followed by others that should start at once.
const MOST_TO_SEAL: Duration = Duration::from_secs(30);
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// Runs once its turn's commit is synced.
type Answer = Box<dyn FnOnce(&Scheduler)>;
type Call = Box<dyn FnOnce(&mut Scheduler) -> Option<Answer> + Send>;

#[derive(Debug, thiserror::Error)]
#[error("the coordinator is stopping")]
pub struct Stopping;

/// A handle on the thread, by which calls are sent to it.
#[derive(Clone)]
pub struct SchedulerThread {
    /// `None` asks the thread to end.
    calls: Sender<Option<Call>>,
    commits: watch::Receiver<()>,
    /// The seconds that each turn took: its calls, its commit and its sync. Their sum is the
    /// coordinator's serial work.
    pub turns: Histogram,
}

impl SchedulerThread {
    /// The thread cancels `stopped` when it ends, as it does at once if the store fails: sled
    /// would go on serving data that it has not written.
    pub fn spawn(
        scheduler: Scheduler,
        store: Store,
        standing: bool,
        stopped: CancellationToken,
    ) -> (Self, JoinHandle<Result<(), StoreError>>) {
        let (calls, inbox) = mpsc::channel();
        let (announce, commits) = watch::channel(());
        let turns = Histogram::new(exponential_buckets(1e-4, 4.0, 8));
        let handle = Self { calls, commits, turns: turns.clone() };
        let thread = thread::spawn(move || {
            let _stop_on_exit = stopped.drop_guard();
            let start = Instant::now();
            let result = take_turns(scheduler, &store, &inbox, &announce, &turns);
            if let Err(error) = store.close(!standing && start.elapsed() < MOST_TO_SEAL) {
                tracing::debug!(%error, "the next start will check the store in full");
            }
            result
        });
        (handle, thread)
    }

    /// Answers once all that `call` did or saw is on disk.
    pub async fn durably<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Scheduler) -> T + Send + 'static,
    ) -> Result<T, Stopping> {
        self.send(|scheduler, reply| {
            let result = call(scheduler);
            Some(Box::new(move |_| drop(reply.send(result))))
        })
        .await
    }

    /// Runs `call` when the store holds just what the scheduler does.
    pub async fn between_commits<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Scheduler) -> T + Send + 'static,
    ) -> Result<T, Stopping> {
        self.send(|_, reply| Some(Box::new(move |scheduler| drop(reply.send(call(scheduler))))))
            .await
    }

    /// Answers at once: for leases, which a crash would void anyway.
    pub async fn promptly<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Scheduler) -> T + Send + 'static,
    ) -> Result<T, Stopping> {
        self.send(|scheduler, reply| {
            let _ = reply.send(call(scheduler));
            None
        })
        .await
    }

    async fn send<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Scheduler, oneshot::Sender<T>) -> Option<Answer> + Send + 'static,
    ) -> Result<T, Stopping> {
        let (reply, answered) = oneshot::channel();
        let call: Call = Box::new(move |scheduler| call(scheduler, reply));
        self.calls.send(Some(call)).map_err(|_| Stopping)?;
        answered.await.map_err(|_| Stopping)
    }

    /// Changes whenever a commit has been synced.
    pub fn commits(&self) -> watch::Receiver<()> {
        self.commits.clone()
    }

    pub fn stop(&self) {
        let _ = self.calls.send(None);
    }
}

fn take_turns(
    mut scheduler: Scheduler,
    store: &Store,
    inbox: &Receiver<Option<Call>>,
    announce: &watch::Sender<()>,
    turns: &Histogram,
) -> Result<(), StoreError> {
    let mut stopping = false;
    let mut last_check = Instant::now();
    let mut last_sweep = Instant::now();
    while !stopping {
        let first = match inbox.recv_timeout(TICK) {
            Ok(call) => Some(call),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(None),
        };
        let start = Instant::now();
        scheduler.set_date(SystemTime::now());
        let mut answers = Vec::new();
        for call in first.into_iter().chain(inbox.try_iter()).take(MAX_CALLS_PER_SYNC) {
            match call {
                Some(call) => answers.extend(call(&mut scheduler)),
                None => stopping = true,
            }
        }
        scheduler.expire(Instant::now());
        let changes = scheduler.commit();
        if !changes.is_empty() {
            store.write(changes)?;
            announce.send_replace(());
        }
        if last_check.elapsed() >= TICK {
            store.check_in_place()?;
            last_check = Instant::now();
        }
        for answer in answers {
            answer(&scheduler);
        }
        if last_sweep.elapsed() >= SWEEP_INTERVAL {
            sweep(&scheduler, store)?;
            last_sweep = Instant::now();
        }
        turns.observe(start.elapsed().as_secs_f64());
    }
    Ok(())
}

/// Removes the blobs that nothing uses, unless they are new enough to be waiting for their jobs.
pub fn sweep(scheduler: &Scheduler, store: &Store) -> Result<(), StoreError> {
    Ok(store.blobs.sweep(&scheduler.blobs_in_use(), SystemTime::now() - Blobs::GRACE)?)
}
