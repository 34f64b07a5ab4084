//! What a store held at one moment.

use std::collections::BTreeMap;

use tunefinch_evolve::{Algorithm, ArchiveSize, ContentHash, JobId, JobRecord, Name};

use crate::Refusal;
use crate::catalog::Stars;
use crate::scheduler::Scheduler;

/// What a store held at one moment. While it is read, entries are only appended, so their numbers
/// are enough.
pub(crate) struct Snapshot {
    pub(super) jobs: Vec<JobRecord>,
    /// The algorithm of each job that this release runs.
    pub(super) algorithms: BTreeMap<JobId, Algorithm>,
    pub(super) styles: BTreeMap<Name, ContentHash>,
    pub(super) archives: Vec<ArchiveSize>,
    pub(super) stars: Stars,
}

impl Snapshot {
    /// Takes in every archive, or `only` one.
    pub fn of(scheduler: &Scheduler, only: Option<&Name>) -> Result<Self, Refusal> {
        let catalog = scheduler.catalog();
        if let Some(name) = only.filter(|name| catalog.archive(name).is_none()) {
            return Err(Refusal::NoArchive(name.clone()));
        }
        let is_wanted = |name: &Name| only.is_none_or(|only| only == name);
        let algorithm = |job: &JobRecord| Some((job.id, scheduler.check_can_run(job).ok()?));
        Ok(Self {
            algorithms: scheduler.records().filter_map(algorithm).collect(),
            jobs: scheduler.records().filter(|job| is_wanted(&job.spec.archive)).cloned().collect(),
            styles: catalog.styles.clone(),
            archives: catalog.sizes().into_iter().filter(|size| is_wanted(&size.name)).collect(),
            stars: catalog.stars.clone(),
        })
    }
}
