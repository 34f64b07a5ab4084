//! A leased task, and the means to run it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::ThreadPool;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tunefinch_evolve::jobs::Work;
use tunefinch_evolve::{Lease, TaskFault};
use tunefinch_proto::records::decode_options;
use tunefinch_proto::{Client, ClientError};
use tunefinch_tune::CalledOff;

/// Why a task gave no outcome. One whose coordinator was out of reach is tried again.
#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    Fault(#[from] TaskFault),
    #[error(transparent)]
    CalledOff(#[from] CalledOff),
    #[error("{0}")]
    Failed(String),
}

impl TaskError {
    /// A failure that has `reason` as its whole message.
    pub fn failed(reason: impl ToString) -> Self {
        Self::Failed(reason.to_string())
    }
}

/// A task in a node's hands.
pub struct Assignment {
    pub client: Client,
    pub lease: Lease,
    /// Cancelled when the result is no longer needed.
    pub unwanted: CancellationToken,
}

impl Assignment {
    /// What the task's job was asked for.
    pub fn work(&self) -> Result<Work, TaskError> {
        decode_options(&self.lease.task.spec.options).map_err(TaskError::failed)
    }

    /// Says whether the result is no longer needed. A task must ask several times a second.
    pub fn is_called_off(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let unwanted = self.unwanted.clone();
        move || unwanted.is_cancelled()
    }

    /// Runs `work` on `pool`. A panic fails the task, not the node.
    pub async fn compute<T: Send + 'static>(
        &self,
        pool: &ThreadPool,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, TaskError> {
        let (reply, result) = oneshot::channel();
        pool.spawn(move || drop(reply.send(catch_unwind(AssertUnwindSafe(work)))));
        let result = result.await.map_err(|_| TaskError::failed("the thread pool stopped"))?;
        result.map_err(|panic| TaskError::Failed(format!("the task crashed: {}", reason(&*panic))))
    }
}

fn reason(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason given")
}
