//! Removes entries and jobs, and gives their space back. Without `force`, nothing changes.

use tunefinch_evolve::jobs::JobReport;
use tunefinch_evolve::{Compaction, Removal, Removed};

use crate::cluster::Cluster;
use crate::error::Result;
use crate::options::ClusterOptions;

/// Says what went, or would go.
pub async fn remove(options: &ClusterOptions, removal: &Removal, force: bool) -> Result<Removed> {
    options.check_home_exists()?;
    Cluster::call_once(options, |client| async move { client.remove(removal, force).await }).await
}

/// Says what the home took, and takes now.
pub async fn compact(options: &ClusterOptions, force: bool) -> Result<Compaction> {
    options.check_home_exists()?;
    Cluster::call_once(options, |client| async move { client.compact(force).await }).await
}

/// A job's files are made from its entries, so they change when some of those go.
pub(crate) fn warn_of_removed(cluster: &Cluster, job: &JobReport) {
    if job.removed > 0 {
        let JobReport { id, found, removed, .. } = job;
        let warning =
            format!("warning: job {id} found {found}, and {removed} are no longer stored");
        cluster.observer().notice(warning);
    }
}
