//! The life of a job: how it is submitted, started, stopped and resumed.

use std::sync::Arc;

use tunefinch_evolve::novelty::{FeatureSet, View};
use tunefinch_evolve::{
    Algorithm, JobId, JobRecord, JobSpec, Name, Product, Progress, Provenance, Status, Submission,
};

use super::styles::check_name_is_free;
use super::window::Window;
use super::{Checkpoints, Scheduler};
use crate::{RELEASE, Refusal};

const MAX_OPEN_JOBS: usize = 256;

impl Scheduler {
    /// Records a job and sets it going, unless it repeats the request of an earlier one's key.
    pub fn submit(&mut self, submission: Submission) -> Result<JobId, Refusal> {
        let has_key = |record: &&JobRecord| record.idempotency_key == submission.idempotency_key;
        if submission.idempotency_key != 0
            && let Some(earlier) = self.records.values().rfind(has_key)
        {
            let is_repeat = is_repeat_of(earlier, &submission);
            return if is_repeat { Ok(earlier.id) } else { Err(Refusal::KeyReused(earlier.id)) };
        }
        let Submission { mut spec, idempotency_key, given, joins } = submission;
        if !given.archive
            && let Some(method) = spec.plan.method()
        {
            spec.archive = self.archive_for(&spec.archive, method.kind());
        }
        for name in &spec.plan.styles {
            spec.styles.insert(name.clone(), self.catalog.style(name)?);
        }
        if let Some(earlier) = joins {
            self.record(earlier)?;
        }
        self.check_conflicts(&spec)?;
        self.check_room(1)?;
        let id = self.next_job_id();
        let record = JobRecord {
            id,
            spec: Arc::new(spec),
            status: Status::Open,
            progress: Progress::default(),
            remaining: None,
            held_before: None,
            view: View::default(),
            has_changed_view: false,
            idempotency_key,
            given,
            joins,
            provenance: Provenance { release: RELEASE.into(), started: None, ended: None },
        };
        self.check_can_run(&record)?;
        self.records.insert(id, record);
        self.open(id, Checkpoints::new());
        Ok(id)
    }

    /// Stops a job and the others of its group. It does nothing to one that has ended.
    pub fn cancel(&mut self, id: JobId) -> Result<(), Refusal> {
        // The latest goes first, so that none starts just because an earlier one has stopped.
        for member in self.group(id)?.into_iter().rev() {
            if self.records[&member].status == Status::Open {
                self.set_status(member, Status::Stopped);
            }
        }
        Ok(())
    }

    /// Goes on with a job and the others of its group, or if one cannot, with none. It does
    /// nothing to one that is under way or done.
    pub fn resume<E: From<Refusal>>(
        &mut self,
        id: JobId,
        checkpoints_of: impl Fn(JobId) -> Result<Checkpoints, E>,
    ) -> Result<(), E> {
        let mut resumed = Vec::new();
        for member in self.group(id)? {
            let record = &self.records[&member];
            if record.status != Status::Done && !self.windows.contains_key(&member) {
                self.check_can_run(record)?;
                check_name_is_free(&self.catalog, record)?;
                resumed.push((member, checkpoints_of(member)?));
            }
        }
        self.check_room(resumed.len())?;
        for (member, checkpoints) in resumed {
            self.open(member, checkpoints);
        }
        Ok(())
    }

    /// Goes on with each job whose coordinator died, and returns how that went for each.
    pub fn resume_interrupted<E>(
        &mut self,
        checkpoints_of: impl Fn(JobId) -> Result<Checkpoints, E>,
    ) -> Result<Vec<(JobId, Option<Refusal>)>, E> {
        let open = self.records().filter(|record| record.status == Status::Open);
        let mut interrupted: Vec<JobId> = open.map(|record| record.id).collect();
        interrupted.retain(|id| !self.windows.contains_key(id));
        // A search that had its archive takes it again before one that was waiting for it.
        interrupted.sort_by_key(|id| self.records[id].held_before.is_none());
        let mut refusals = Vec::new();
        for id in interrupted {
            let refusal = self.check_can_run(&self.records[&id]).and(self.check_room(1)).err();
            if refusal.is_none() {
                self.open(id, checkpoints_of(id)?);
            }
            refusals.push((id, refusal));
        }
        Ok(refusals)
    }

    /// The jobs that stop and go on with job `id`, itself among them, oldest first.
    pub(super) fn group(&self, id: JobId) -> Result<Vec<JobId>, Refusal> {
        let mut first = self.record(id)?;
        while let Some(earlier) = first.joins.and_then(|earlier| self.records.get(&earlier)) {
            first = earlier;
        }
        let mut members = vec![first.id];
        for later in self.records.range(first.id..).map(|(_, record)| record) {
            if later.joins.is_some_and(|earlier| members.contains(&earlier)) {
                members.push(later.id);
            }
        }
        Ok(members)
    }

    pub(super) fn next_job_id(&self) -> JobId {
        let last = self.records.last_key_value().map_or(0, |(&last, _)| last);
        last.max(self.catalog.counters.last_job) + 1
    }

    /// The algorithm that goes on from a job's checkpoints, if it has them and the nodes run it.
    pub(crate) fn check_can_run(&self, record: &JobRecord) -> Result<Algorithm, Refusal> {
        if record.status == Status::CutOff {
            return Err(Refusal::NoCheckpoints(record.id));
        }
        let spec = &record.spec;
        let is_own = |own: &&Algorithm| own.kind == spec.kind && own.version == spec.version;
        self.algorithms.iter().find(is_own).copied().ok_or_else(|| Refusal::OtherAlgorithm {
            job: record.id,
            release: record.provenance.release.clone(),
        })
    }

    /// Whether sounds measured in this way can join `archive`: its first sound settles that, or
    /// a search that may yet add one, by running or by being restored.
    pub fn suits(&self, archive: &Name, features: FeatureSet) -> bool {
        let first = self.catalog.archive(archive).and_then(|own| own.sounds().profiles().first());
        if let Some(first) = first {
            return first.kind() == features;
        }
        self.records()
            .filter(|record| record.status != Status::Done && record.spec.archive == *archive)
            .find_map(|record| record.spec.plan.method())
            .is_none_or(|method| method.kind() == features)
    }

    /// The `usual` archive, or if another method has that, the first with a number that suits.
    fn archive_for(&self, usual: &Name, features: FeatureSet) -> Name {
        let numbered = (2u64..).map_while(|number| format!("{usual}-{number}").parse().ok());
        let mut names = std::iter::once(usual.clone()).chain(numbered);
        names.find(|name| self.suits(name, features)).unwrap_or_else(|| usual.clone())
    }

    fn check_conflicts(&self, spec: &JobSpec) -> Result<(), Refusal> {
        match &spec.plan.product {
            Product::Sounds { method, .. } if !self.suits(&spec.archive, method.kind()) => {
                Err(Refusal::OtherMethod(spec.archive.clone()))
            }
            Product::Style { name, replace: false } => self.check_style_name(name),
            _ => Ok(()),
        }
    }

    fn check_room(&self, jobs: usize) -> Result<(), Refusal> {
        if self.windows.len() + jobs > MAX_OPEN_JOBS {
            return Err(Refusal::TooManyJobs(MAX_OPEN_JOBS));
        }
        Ok(())
    }

    fn open(&mut self, id: JobId, checkpoints: Checkpoints) {
        self.windows.insert(id, Window::from_checkpoints(checkpoints));
        self.set_status(id, Status::Open);
    }

    pub(super) fn set_status(&mut self, id: JobId, status: Status) {
        let record = self.records.get_mut(&id).expect("only a recorded job has a status");
        if status == Status::Open {
            record.provenance.ended = None;
        } else {
            record.provenance.ended = Some(self.date);
            self.windows.remove(&id);
            self.writers.retain(|_, writer| *writer != id);
        }
        record.status = status;
        self.changed_jobs.insert(id);
        self.start_waiting_jobs();
    }

    /// A job starts, and fixes what it can see, unless another holds an archive that it needs.
    fn start_waiting_jobs(&mut self) {
        for &id in self.windows.keys() {
            let record = self.records.get_mut(&id).expect("a job under way has a record");
            let archive = &record.spec.archive;
            let makes_sounds = record.spec.plan.makes_sounds();
            let must_wait =
                makes_sounds && *self.writers.entry(archive.clone()).or_insert(id) != id;
            if must_wait || record.held_before.is_some() {
                continue;
            }
            let size = self.catalog.size(archive);
            if makes_sounds {
                record.view = View::first(size.sounds);
            }
            record.held_before = Some(if makes_sounds { size.sounds } else { size.tunes });
            record.provenance.started = Some(self.date);
            self.changed_jobs.insert(id);
        }
    }

    /// The job that holds an archive which `record` needs to itself.
    pub(super) fn blocker(&self, record: &JobRecord) -> Option<JobId> {
        if !record.spec.plan.makes_sounds() {
            return None;
        }
        self.writers.get(&record.spec.archive).copied().filter(|&writer| writer != record.id)
    }
}

/// Whatever both requests left to the coordinator counts as the same.
fn is_repeat_of(earlier: &JobRecord, submission: &Submission) -> bool {
    let Submission { spec, given, joins, .. } = submission;
    let has_its_seed =
        if given.seed { spec.seed == earlier.spec.seed } else { !earlier.given.seed };
    let has_its_archive =
        spec.archive == earlier.spec.archive || !given.archive && !earlier.given.archive;
    has_its_seed
        && has_its_archive
        && spec.options == earlier.spec.options
        && spec.plan.islands == earlier.spec.plan.islands
        && *joins == earlier.joins
}
