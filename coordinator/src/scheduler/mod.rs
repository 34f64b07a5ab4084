//! The scheduler: a state machine that is handed the time and does no I/O.
//!
//! It knows a job only by its plan. `jobs` starts and stops jobs, `leases` hands out their tasks,
//! and `admission` commits the outcomes.

mod admission;
mod change;
mod jobs;
mod leases;
mod reports;
mod restoring;
mod roster;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use tunefinch_evolve::{Algorithm, ContentHash, EntryId, JobId, JobRecord, Name, Status};

pub use change::Change;
pub use roster::LEASE_TTL;
pub use window::Checkpoints;

use self::admission::Commit;
use self::roster::Roster;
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
    /// Tells this run's leases from an earlier one's.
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

    /// Gives the style in blob `hash` a name.
    pub fn name_style(
        &mut self,
        name: Name,
        hash: ContentHash,
        replace: bool,
    ) -> Result<(), Refusal> {
        if !replace && self.catalog.style(&name).is_ok() {
            return Err(Refusal::StyleExists(name));
        }
        self.catalog.styles.insert(name.clone(), hash);
        self.changes.push(Change::Style { name, hash: Some(hash) });
        Ok(())
    }

    /// Takes a style's name away.
    pub fn remove_style(&mut self, name: Name) -> Result<(), Refusal> {
        self.catalog.style(&name)?;
        self.catalog.styles.remove(&name).ok_or(Refusal::BuiltIn)?;
        self.changes.push(Change::Style { name, hash: None });
        Ok(())
    }

    /// Marks a favourite, or takes the mark away.
    pub fn star(&mut self, id: EntryId, starred: bool) {
        let stars = &mut self.catalog.stars;
        let has_changed = if starred { stars.insert(id) } else { stars.remove(&id) };
        if has_changed {
            self.changes.push(Change::Star { id, starred });
        }
    }

    /// The blobs that a style's name or an unfinished job still needs.
    pub fn blobs_in_use(&self) -> BTreeSet<ContentHash> {
        let styles = self.catalog.named_styles().into_iter().map(|style| style.hash);
        styles.chain(self.records().flat_map(JobRecord::blobs_needed)).collect()
    }

    /// Commits every result whose turn has come, and returns all that has changed since the last
    /// call. Nothing may be acknowledged until those changes are synced.
    pub fn commit(&mut self) -> Vec<Change> {
        let mut finished = Vec::new();
        for (&id, window) in &mut self.windows {
            let record = self.records.get_mut(&id).expect("a job under way has a record");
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
                finished.push(id);
            }
        }
        for id in finished {
            self.set_status(id, Status::Done);
            self.changes.push(Change::DropCheckpoints(id));
        }
        for id in std::mem::take(&mut self.changed_jobs) {
            self.changes.push(Change::Job(Box::new(self.records[&id].clone())));
        }
        std::mem::take(&mut self.changes)
    }
}
