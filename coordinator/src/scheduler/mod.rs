//! The scheduler: a state machine that is handed the time and does no I/O.
//!
//! It knows a job only by its plan. `jobs` starts and stops jobs, `leases` hands out their tasks,
//! `admission` commits the outcomes, and `removal` forgets them.

mod admission;
mod change;
mod jobs;
mod leases;
mod listing;
mod removal;
mod reports;
mod restoring;
mod roster;
mod selection;
mod styles;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use tunefinch_evolve::{Algorithm, ContentHash, EntryId, JobId, JobRecord, Name, Status};

pub use change::Change;
pub use restoring::Finds;
pub use roster::LEASE_TTL;
pub use window::Checkpoints;

use self::admission::Commit;
use self::removal::unmark_ancestor;
use self::roster::Roster;
use self::styles::check_name_is_free;
use self::window::Window;
use crate::{Catalog, Refusal};

/// What has become of tasks since the coordinator started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub leased: u64,
    /// Leases on a slow task that another node also holds.
    pub copied: u64,
    pub expired: u64,
    pub failed: u64,
    pub committed: u64,
    pub evaluations: u64,
}

/// All jobs, leases and nodes. Whatever must be stored comes out of [`Self::commit`].
pub struct Scheduler {
    /// Tells leases, and nodes' copies of archives, from those of before a restart or a removal.
    run: u64,
    /// The algorithms that the nodes run. A job of any other cannot go on.
    algorithms: Vec<Algorithm>,
    date: SystemTime,
    totals: Totals,
    catalog: Catalog,
    records: BTreeMap<JobId, JobRecord>,
    /// The jobs under way.
    windows: BTreeMap<JobId, Window>,
    /// The one job that may add sounds to each archive.
    writers: BTreeMap<Name, JobId>,
    roster: Roster,
    changed_jobs: BTreeSet<JobId>,
    changes: Vec<Change>,
}

impl Scheduler {
    /// No job is under way until it is resumed.
    pub fn new(
        run: u64,
        algorithms: &[Algorithm],
        date: SystemTime,
        catalog: Catalog,
        records: Vec<JobRecord>,
    ) -> Self {
        Self {
            run,
            algorithms: algorithms.to_vec(),
            date,
            totals: Totals::default(),
            catalog,
            records: records.into_iter().map(|record| (record.id, record)).collect(),
            windows: BTreeMap::new(),
            writers: BTreeMap::new(),
            roster: Roster::default(),
            changed_jobs: BTreeSet::new(),
            changes: Vec::new(),
        }
    }

    /// Sets the date that jobs record as they start and end. Leases go by a monotonic clock.
    pub fn set_date(&mut self, date: SystemTime) {
        self.date = date;
    }

    /// The catalog, which is ahead of the disk until the last commit's changes are synced.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Every job, oldest first.
    pub fn records(&self) -> impl Iterator<Item = &JobRecord> {
        self.records.values()
    }

    fn record(&self, id: JobId) -> Result<&JobRecord, Refusal> {
        self.records.get(&id).ok_or(Refusal::NoJob(id))
    }

    /// Marks a favourite, or takes the mark away.
    pub fn star(&mut self, id: EntryId, starred: bool) {
        let stars = &mut self.catalog.stars;
        let has_changed = if starred { stars.insert(id) } else { stars.remove(&id) };
        if has_changed {
            self.changes.push(Change::Star { id, starred });
            unmark_ancestor(&mut self.catalog, &mut self.changes, id);
        }
    }

    /// The blobs that a style's name or an unfinished job still needs.
    pub fn blobs_in_use(&self) -> BTreeSet<ContentHash> {
        let styles = self.catalog.styles.values().copied();
        styles.chain(self.records().flat_map(JobRecord::blobs_needed)).collect()
    }

    /// Commits every result whose turn has come, and returns all that has changed since the last
    /// call. Nothing may be acknowledged until those changes are synced.
    pub fn commit(&mut self) -> Vec<Change> {
        let mut ended = Vec::new();
        for (&id, window) in &mut self.windows {
            let record = self.records.get_mut(&id).expect("a job under way has a record");
            if let Err(refusal) = check_name_is_free(&self.catalog, record) {
                ended.push((id, Status::Failed(refusal.to_string())));
                continue;
            }
            while !record.spec.plan.is_finished(&record.progress)
                && let Some(outcome) = window.take_outcome(record.progress.cursor)
            {
                self.totals.committed += 1;
                self.totals.evaluations += outcome.evaluations;
                Commit { record, window, catalog: &mut self.catalog, changes: &mut self.changes }
                    .apply(outcome);
                self.changed_jobs.insert(id);
            }
            if record.spec.plan.is_finished(&record.progress) {
                ended.push((id, Status::Done));
            }
        }
        for (id, status) in ended {
            if status == Status::Done {
                self.changes.push(Change::DropCheckpoints(id));
            }
            self.set_status(id, status);
        }
        for id in std::mem::take(&mut self.changed_jobs) {
            self.changes.push(Change::Job(Box::new(self.records[&id].clone())));
        }
        std::mem::take(&mut self.changes)
    }
}
