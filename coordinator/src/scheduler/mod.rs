//! The scheduler: a state machine that is handed the time and does no I/O.
//!
//! This file holds the life of a job; `leases` hands out its tasks, and `admission` commits them.

mod admission;
mod adoption;
mod leases;
mod record;
mod reports;
mod roster;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use tunefinch_evolve::novelty::{FeatureSet, View};
use tunefinch_evolve::{Checkpoint, ContentHash, EntryId, JobId, JobSpec, Name, Progress, Work};
use tunefinch_proto::JobRequest;

pub use record::{Change, JobRecord, Status};
pub use reports::Totals;

use self::admission::Commit;
use self::roster::Roster;
use self::window::Window;
use crate::{Catalog, Refusal};

/// A lease or a node that goes unheard for this long is gone.
pub const LEASE_TTL: Duration = Duration::from_secs(10);
const MAX_OPEN_JOBS: usize = 256;

/// A job's stored checkpoints, by island.
pub type Checkpoints = BTreeMap<u64, Arc<Checkpoint>>;

/// All jobs, leases and nodes. Whatever must be stored comes out of [`Self::commit`].
pub struct Scheduler {
    /// Tells this run's leases from an earlier one's.
    run: u64,
    totals: Totals,
    catalog: Catalog,
    records: BTreeMap<JobId, JobRecord>,
    /// The jobs under way.
    windows: BTreeMap<JobId, Window>,
    /// The one sound search that may write to each archive.
    writers: BTreeMap<Name, JobId>,
    roster: Roster,
    changed_jobs: BTreeSet<JobId>,
    changes: Vec<Change>,
}

impl Scheduler {
    /// No job is under way until it is resumed.
    pub fn new(run: u64, catalog: Catalog, records: impl IntoIterator<Item = JobRecord>) -> Self {
        Self {
            run,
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

    /// Ahead of the disk only until the last commit's changes are synced.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Oldest first.
    pub fn records(&self) -> impl Iterator<Item = &JobRecord> {
        self.records.values()
    }

    /// `spare_seed` is used if the request has none.
    pub fn submit(&mut self, mut request: JobRequest, spare_seed: u64) -> Result<JobId, Refusal> {
        let key = request.idempotency_key;
        if let Some(earlier) =
            self.records.values().rev().find(|record| key != 0 && record.idempotency_key == key)
        {
            return Ok(earlier.id);
        }
        for style in request.work.styles_mut() {
            style.hash = self.catalog.style(&style.name)?;
        }
        let archive = request.archive();
        let spec = JobSpec::new(
            request.work,
            request.seed.unwrap_or(spare_seed),
            archive,
            request.islands,
        )?;
        self.check_conflicts(&spec)?;
        self.check_room()?;
        let id = self.next_job_id();
        let record = JobRecord {
            id,
            spec: Arc::new(spec),
            status: Status::Open,
            progress: Progress::default(),
            held_before: None,
            view: View::default(),
            idempotency_key: key,
            album_sounds: request.album_sounds,
            trainee: None,
        };
        self.records.insert(id, record);
        self.resume(id, Checkpoints::new())?;
        Ok(id)
    }

    fn next_job_id(&self) -> JobId {
        self.records.last_key_value().map_or(1, |(last, _)| last + 1)
    }

    /// Whether sounds measured in this way can join `archive`: its first sound settles that, or
    /// a search that may yet add one, by running or by being restored.
    pub fn suits(&self, archive: &Name, kind: FeatureSet) -> bool {
        let stored =
            self.catalog.shelf(archive).and_then(|shelf| shelf.sounds().profiles().first());
        let promised = |record: &JobRecord| match &record.spec.work {
            Work::Discover(search)
                if record.status != Status::Done && record.spec.archive == *archive =>
            {
                Some(search.method.kind())
            }
            _ => None,
        };
        let settled =
            stored.map(|first| first.kind()).or_else(|| self.records().find_map(promised));
        settled.is_none_or(|settled| settled == kind)
    }

    fn check_conflicts(&self, spec: &JobSpec) -> Result<(), Refusal> {
        match &spec.work {
            Work::Discover(discover) if !self.suits(&spec.archive, discover.method.kind()) => {
                return Err(Refusal::OtherMethod(spec.archive.clone()));
            }
            Work::Train(train) if !train.replace => {
                let makes_it = |id: &JobId| matches!(&self.records[id].spec.work, Work::Train(other) if other.name == train.name);
                if self.catalog.style(&train.name).is_ok() || self.windows.keys().any(makes_it) {
                    return Err(Refusal::StyleExists(train.name.clone()));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn check_room(&self) -> Result<(), Refusal> {
        if self.windows.len() < MAX_OPEN_JOBS {
            Ok(())
        } else {
            Err(Refusal::TooManyJobs(MAX_OPEN_JOBS))
        }
    }

    /// Does nothing to a job that is under way or done.
    pub fn resume(&mut self, id: JobId, checkpoints: Checkpoints) -> Result<(), Refusal> {
        if self.record(id)?.status == Status::CutOff {
            return Err(Refusal::NoCheckpoints(id));
        }
        if self.record(id)?.status.can_go_on() && !self.windows.contains_key(&id) {
            self.check_room()?;
            self.windows.insert(id, Window::from_checkpoints(checkpoints));
            self.set_status(id, Status::Open);
        }
        Ok(())
    }

    /// Gives a style its name, or with no `hash` takes the name away.
    pub fn name_style(
        &mut self,
        name: Name,
        hash: Option<ContentHash>,
        replace: bool,
    ) -> Result<(), Refusal> {
        match (hash, self.catalog.style(&name)) {
            (Some(_), Ok(_)) if !replace => return Err(Refusal::StyleExists(name)),
            (Some(hash), _) => drop(self.catalog.styles.insert(name.clone(), hash)),
            (None, known) => drop(
                self.catalog.styles.remove(&name).ok_or(known.err().unwrap_or(Refusal::BuiltIn))?,
            ),
        }
        self.changes.push(Change::Style { name, hash });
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
        let mut used: BTreeSet<_> =
            self.catalog.named_styles().into_iter().map(|style| style.hash).collect();
        used.extend(self.records().flat_map(JobRecord::blobs_needed));
        used
    }

    /// Does nothing to a job that has ended.
    pub fn cancel(&mut self, id: JobId) -> Result<(), Refusal> {
        if self.record(id)?.status == Status::Open {
            self.set_status(id, Status::Stopped);
        }
        Ok(())
    }

    fn record(&self, id: JobId) -> Result<&JobRecord, Refusal> {
        self.records.get(&id).ok_or(Refusal::NoJob(id))
    }

    fn set_status(&mut self, id: JobId, status: Status) {
        if status != Status::Open {
            self.windows.remove(&id);
            self.writers.retain(|_, writer| *writer != id);
        }
        self.records.entry(id).and_modify(|record| record.status = status);
        self.changed_jobs.insert(id);
        self.start_waiting_jobs();
    }

    /// A job starts, and fixes what it can see, when no other search holds its archive.
    fn start_waiting_jobs(&mut self) {
        for id in self.windows.keys() {
            let record = self.records.get_mut(id).expect("a job under way has a record");
            let archive = &record.spec.archive;
            if record.is_sound_search() && self.writers.entry(archive.clone()).or_insert(*id) != id
                || record.held_before.is_some()
            {
                continue;
            }
            let (sounds, tunes) = self.catalog.counts(archive);
            if record.is_sound_search() {
                record.view = View::first(sounds);
            }
            record.held_before = Some(if record.is_sound_search() { sounds } else { tunes });
            self.changed_jobs.insert(*id);
        }
    }

    /// The search that `record` must wait for.
    fn blocker(&self, record: &JobRecord) -> Option<JobId> {
        self.writers
            .get(&record.spec.archive)
            .copied()
            .filter(|&writer| record.is_sound_search() && writer != record.id)
    }

    /// Commits every result whose turn has come, and returns all that has changed since the last
    /// call. Nothing may be acknowledged until those changes are synced.
    pub fn commit(&mut self) -> Vec<Change> {
        let mut finished = Vec::new();
        for (id, window) in &mut self.windows {
            let record = self.records.get_mut(id).expect("a job under way has a record");
            while !record.spec.is_finished(&record.progress)
                && let Some(outcome) = window.take_outcome(record.progress.cursor)
            {
                self.totals.committed += 1;
                self.totals.evaluations += outcome.evaluations;
                Commit { record, window, catalog: &mut self.catalog, changes: &mut self.changes }
                    .apply(outcome);
                self.changed_jobs.insert(*id);
            }
            finished.extend(record.spec.is_finished(&record.progress).then_some(*id));
        }
        for id in finished {
            self.set_status(id, Status::Done);
            self.changes.push(Change::DropCheckpoints(id));
        }
        let jobs = std::mem::take(&mut self.changed_jobs)
            .into_iter()
            .map(|id| Change::Job(Box::new(self.records[&id].clone())));
        self.changes.drain(..).chain(jobs).collect()
    }
}
