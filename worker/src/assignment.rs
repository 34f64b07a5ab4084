//! A leased task, and the means to run it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::ThreadPool;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tunefinch_proto::{Client, ClientError, Lease};

/// Why a task gave no outcome. One whose coordinator was out of reach is tried again.
#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error("{0}")]
    Failed(String),
}

/// A task in a node's hands.
pub struct Assignment {
    pub client: Client,
    pub lease: Lease,
    /// Cancelled when the result is no longer needed. A long task should look now and then.
    pub unwanted: CancellationToken,
}

impl Assignment {
    /// Runs `work` on `pool`. A panic fails the task, not the node.
    pub async fn compute<T: Send + 'static>(
        &self,
        pool: &ThreadPool,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, TaskError> {
        let (reply, result) = oneshot::channel();
        pool.spawn(move || drop(reply.send(catch_unwind(AssertUnwindSafe(work)))));
        result.await.map_err(|_| TaskError::Failed("the thread pool stopped".into()))?.map_err(
            |panic| {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                TaskError::Failed(format!(
                    "the task crashed: {}",
                    message.unwrap_or("no reason given")
                ))
            },
        )
    }
}
