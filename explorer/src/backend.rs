//! What every request works with: the cluster, a time limit, and threads to compute on.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tunefinch_client::{Cluster, Error};
use tunefinch_evolve::{Entry, JobId};
use tunefinch_proto::{Client, ClientError};

use crate::failure::{Failure, Reply};

/// A person is waiting, so a coordinator that is away gets less time than from a command.
const PATIENCE: Duration = Duration::from_secs(8);

/// The jobs that the page has started or resumed. Clones share them.
#[derive(Clone, Default)]
pub struct StartedJobs(Arc<Mutex<BTreeSet<JobId>>>);

impl StartedJobs {
    pub(crate) async fn add(&self, id: JobId) {
        self.0.lock().await.insert(id);
    }

    /// Stops those that are under way. Their work is kept.
    pub async fn cancel_all(&self, cluster: &Cluster) -> Result<(), Error> {
        let started = self.0.lock().await;
        // The others have ended, and may have been removed.
        for job in cluster.call(|client| async move { client.jobs(0, true).await }).await? {
            if started.contains(&job.id) {
                cluster.cancel(job.id).await?;
            }
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Backend {
    pub cluster: Cluster,
    pub started: StartedJobs,
    pub can_engrave: bool,
}

impl Backend {
    pub async fn call<T, F: Future<Output = Result<T, ClientError>>>(
        &self,
        call: impl Fn(Client) -> F,
    ) -> Reply<T> {
        in_time(self.cluster.call(call)).await
    }

    pub async fn entry(&self, id: &str) -> Reply<Entry> {
        in_time(self.cluster.entry(id)).await
    }
}

/// Gives up on a call to the cluster that takes too long.
pub async fn in_time<T>(call: impl Future<Output = Result<T, Error>>) -> Reply<T> {
    match tokio::time::timeout(PATIENCE, call).await {
        Ok(result) => Ok(result?),
        Err(_) => Err(Failure::CoordinatorAway),
    }
}

/// Keeps rendering off the threads that serve.
pub async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> Reply<T> + Send + 'static,
) -> Reply<T> {
    tokio::task::spawn_blocking(work).await?
}
