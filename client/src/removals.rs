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

/// A job's files are made from the entries that it found and saw, so they change when those do.
pub(crate) fn warn_of_changes(cluster: &Cluster, job: &JobReport) {
    if job.has_changed {
        cluster.observer().notice(format!(
            "warning: a removal or a restore has changed what job {} found or saw, so its files \
             may differ from those that it first wrote",
            job.id
        ));
    }
}
