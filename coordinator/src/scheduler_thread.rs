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
use crate::store::Store;

/// How often leases are checked when nothing else happens.
const TICK: Duration = Duration::from_millis(500);
/// Bounds how long a commit can be put off by calls that keep coming.
const MAX_CALLS_PER_SYNC: usize = 256;

type Answer = Box<dyn FnOnce()>;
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
        stopped: CancellationToken,
    ) -> (Self, JoinHandle<Result<(), StoreError>>) {
        let (calls, inbox) = mpsc::channel();
        let (announce, commits) = watch::channel(());
        let turns = Histogram::new(exponential_buckets(1e-4, 4.0, 8));
        let handle = Self { calls, commits, turns: turns.clone() };
        let thread = thread::spawn(move || {
            let _stop_on_exit = stopped.drop_guard();
            take_turns(scheduler, &store, &inbox, &announce, &turns)
        });
        (handle, thread)
    }

    /// Answers once all that `call` did or saw is on disk.
    pub async fn durably<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Scheduler) -> T + Send + 'static,
    ) -> Result<T, Stopping> {
        self.send(call, true).await
    }

    /// Answers at once: for leases, which a crash would void anyway.
    pub async fn promptly<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Scheduler) -> T + Send + 'static,
    ) -> Result<T, Stopping> {
        self.send(call, false).await
    }

    async fn send<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Scheduler) -> T + Send + 'static,
        after_sync: bool,
    ) -> Result<T, Stopping> {
        let (reply, answered) = oneshot::channel();
        let call: Call = Box::new(move |scheduler| {
            let result = call(scheduler);
            let answer = move || drop(reply.send(result));
            if after_sync {
                return Some(Box::new(answer));
            }
            answer();
            None
        });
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
        for answer in answers {
            answer();
        }
        turns.observe(start.elapsed().as_secs_f64());
    }
    Ok(())
}
