//! Fetches the tunes that a job composed or sampled.

use tunefinch_evolve::jobs::{Compose, JobReport, Sample, Work};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::{Content, Filter, Kind};

use crate::cluster::Cluster;
use crate::error::{Error, Result};
use crate::removals::warn_of_changes;
use crate::wording::counted;

/// A finished job's tunes. Fails if it found none, and gives a notice if it found too few.
pub async fn collect(cluster: &Cluster, job: &JobReport) -> Result<Vec<ComposedTune>> {
    if let Work::Compose(Compose { count, style, .. }) | Work::Sample(Sample { count, style, .. }) =
        &job.request.work
    {
        if job.found == 0 {
            return Err(Error::NoTunes(style.clone()));
        }
        if job.removed == job.found {
            return Err(Error::TunesRemoved(job.id));
        }
        warn_of_changes(cluster, job);
        if job.found < *count {
            cluster.observer().notice(format!(
                "warning: only {} of {}: \
                 style '{style}' gave no more that were new, original and as asked",
                job.found,
                counted(*count, "tune")
            ));
        }
    }
    found_by(cluster, job).await
}

/// However many the job found.
pub async fn found_by(cluster: &Cluster, job: &JobReport) -> Result<Vec<ComposedTune>> {
    if job.found == 0 {
        return Ok(Vec::new());
    }
    let filter = Filter { kind: Some(Kind::Tune), job: Some(job.id), ..Filter::default() };
    let entries = cluster.list(&job.request.archive(), &filter).await?;
    let tunes = entries.into_iter().filter_map(|entry| match entry.content {
        Content::Tune(tune) => Some(tune),
        Content::Sound(..) => None,
    });
    Ok(tunes.collect())
}

/// The tunes as one ABC book, numbered from 1.
pub fn book(tunes: &[ComposedTune]) -> String {
    let texts: Vec<_> = tunes.iter().zip(1..).map(|(tune, number)| tune.numbered(number)).collect();
    texts.join("\n")
}
