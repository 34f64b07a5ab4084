//! The gRPC handlers: they convert, ask the scheduler, and convert back.

mod archive;
mod backups;
mod cluster;
mod jobs;
mod nodes;
mod removals;
mod styles;
mod upgrade;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::time::{Instant, timeout_at};
use tonic::{Code, Response, Status};

pub use self::upgrade::FineTuner;
use crate::scheduler_thread::{SchedulerThread, Stopping};
use crate::store::Store;
use crate::{Refusal, StoreError};

/// A lease can expire, or a task turn slow, with no commit to announce it.
const RECHECK: Duration = Duration::from_millis(250);

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub struct Service {
    pub scheduler: SchedulerThread,
    /// Only the scheduler's thread writes to it.
    store: Store,
    /// Held for writing while a removal or a compaction moves the store's entries.
    positions: Arc<RwLock<()>>,
    standing: bool,
    explorer_link: Option<String>,
    fine_tune: FineTuner,
    started: SystemTime,
}

impl Service {
    pub fn new(
        scheduler: SchedulerThread,
        store: Store,
        standing: bool,
        explorer_link: Option<String>,
        fine_tune: FineTuner,
    ) -> Self {
        let started = SystemTime::now();
        Self {
            scheduler,
            store,
            positions: Arc::default(),
            standing,
            explorer_link,
            fine_tune,
            started,
        }
    }

    /// Keeps the entries where they are, until the result is dropped.
    async fn hold_positions(&self) -> OwnedRwLockReadGuard<()> {
        self.positions.clone().read_owned().await
    }

    /// Runs `work` where it may block on the disk.
    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Status> {
        let store = self.store.clone();
        Ok(tokio::task::spawn_blocking(move || work(&store)).await.map_err(|_| Stopping)??)
    }

    /// Asks again after each commit, until `ask` breaks or `patience` runs out.
    async fn long_poll<T, F>(&self, patience: Duration, ask: impl Fn() -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<ControlFlow<T, T>, Status>>,
    {
        let deadline = Instant::now() + patience;
        let mut commits = self.scheduler.commits();
        loop {
            commits.mark_unchanged();
            match ask().await? {
                ControlFlow::Continue(_) if Instant::now() < deadline => {}
                ControlFlow::Break(answer) | ControlFlow::Continue(answer) => return Ok(answer),
            }
            let _ = timeout_at(deadline.min(Instant::now() + RECHECK), commits.changed()).await;
        }
    }
}

/// A count that is `usual` when the wire says zero.
fn bounded(what: &str, count: u32, usual: u32, most: u32) -> Result<usize, Status> {
    match count {
        0 => Ok(usual as usize),
        _ if count <= most => Ok(count as usize),
        _ => Err(Status::invalid_argument(format!("{what} must be at most {most}, not {count}"))),
    }
}

impl From<Stopping> for Status {
    fn from(stopping: Stopping) -> Self {
        Self::unavailable(stopping.to_string())
    }
}

impl From<StoreError> for Status {
    fn from(error: StoreError) -> Self {
        let code = if matches!(error, StoreError::Full) {
            Code::ResourceExhausted
        } else {
            Code::DataLoss
        };
        Self::new(code, error.to_string())
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal {
            Refusal::NoJob(_)
            | Refusal::NoStyle(_)
            | Refusal::NoArchive(_)
            | Refusal::NoExplorer
            | Refusal::NoEntry(_) => Code::NotFound,
            Refusal::AmbiguousId(..) | Refusal::NotASound(_) | Refusal::BadResult(_) => {
                Code::InvalidArgument
            }
            Refusal::StyleExists(_)
            | Refusal::StyleInTraining { .. }
            | Refusal::StyleNameTaken(_)
            | Refusal::KeyReused(_) => Code::AlreadyExists,
            Refusal::StaleListing => Code::Aborted,
            Refusal::OtherMethod(_)
            | Refusal::OtherMethodInBackup(_)
            | Refusal::NoCheckpoints(_)
            | Refusal::OtherAlgorithm { .. }
            | Refusal::NotComparable(_)
            | Refusal::UnderWay(_)
            | Refusal::NeededByJob(_)
            | Refusal::StoreInUse
            | Refusal::BuiltIn => Code::FailedPrecondition,
            Refusal::TooManyJobs(_) => Code::ResourceExhausted,
        };
        Self::new(code, refusal.to_string())
    }
}
