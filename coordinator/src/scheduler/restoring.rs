//! Takes in the jobs and entries of a backup. Taking them in twice changes nothing.
//!
//! A job comes in cut off and empty, counts its entries as they arrive, and is completed last. So
//! the store is whole at every commit, however the restore ends. A job that has had entries
//! removed takes them back.

use std::collections::{BTreeMap, BTreeSet};

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{Sound, View};
use tunefinch_evolve::{EntryId, Inventory, JobId, JobRecord, JobSpec, Name, Progress, Status};

use super::removal::unmark_ancestor;
use super::{Change, Scheduler};

impl Scheduler {
    /// Returns the id here of each job, by its id in the backup, and counts the new ones in
    /// `added`. A job keeps its id unless that is taken. So do those that the backup has entries
    /// of, but had `removed`.
    pub fn restore_jobs(
        &mut self,
        jobs: &[JobRecord],
        mut removed: BTreeSet<JobId>,
        added: &mut Inventory,
    ) -> BTreeMap<JobId, JobId> {
        let mut ids = BTreeMap::new();
        let mut claimed = BTreeSet::new();
        for job in jobs {
            for earlier in removed.extract_if(..job.id, |_| true) {
                ids.insert(earlier, self.reserve_id(earlier));
            }
            let is_it = |own: &&JobRecord| stands_for(own, job) && !claimed.contains(&own.id);
            let known = self.records.values().find(is_it).map(|own| own.id);
            let id = known.unwrap_or(job.id.max(self.next_job_id()));
            if known.is_none() {
                let record = JobRecord {
                    id,
                    status: Status::CutOff,
                    progress: Progress::default(),
                    remaining: None,
                    view: View::default(),
                    joins: job.joins.and_then(|earlier| ids.get(&earlier).copied()),
                    ..job.clone()
                };
                self.records.insert(id, record);
                self.changed_jobs.insert(id);
                added.jobs += 1;
            }
            ids.insert(job.id, id);
            claimed.insert(id);
        }
        for later in removed {
            ids.insert(later, self.reserve_id(later));
        }
        ids
    }

    fn reserve_id(&mut self, wanted: JobId) -> JobId {
        self.catalog.counters.last_job = wanted.max(self.next_job_id());
        self.changes.push(Change::Counters(self.catalog.counters));
        self.catalog.counters.last_job
    }

    /// Returns how many were new. A search under way does not see them.
    pub fn restore_sounds(&mut self, archive: Name, job: JobId, sounds: Vec<Sound>) -> u64 {
        let mut new = Vec::new();
        for sound in sounds {
            unmark_ancestor(&mut self.catalog, &mut self.changes, sound.profile.id);
            if self.take_in(&archive, job, sound.profile.id, "") {
                self.catalog.archive_mut(&archive).push_sound(job, sound.profile.clone());
                new.push(sound);
            }
        }
        let added = new.len() as u64;
        self.changes.push(Change::Sounds { archive, job, sounds: new });
        added
    }

    /// Returns whether it was new.
    pub fn restore_tune(&mut self, archive: Name, job: JobId, tune: ComposedTune) -> bool {
        let is_new = self.take_in(&archive, job, tune.id, &tune.abc);
        if is_new {
            self.catalog.archive_mut(&archive).push_tune(job, tune.clone());
            self.changes.push(Change::Tune { archive, job, tune: Box::new(tune) });
        }
        is_new
    }

    /// Counts an entry in with its job's, and returns true, unless it is here already.
    fn take_in(&mut self, archive: &Name, job: JobId, id: EntryId, text: &str) -> bool {
        let archive = self.catalog.archive(archive);
        let Some(record) = self.records.get_mut(&job) else {
            return archive.is_none_or(|archive| archive.places_of(id).next().is_none());
        };
        if archive.is_some_and(|archive| archive.holds(job, id)) {
            return false;
        }
        match record.remaining {
            Some(mut remaining) => {
                remaining.add(id, text);
                record.set_stored(remaining);
            }
            None if record.status == Status::CutOff => record.progress.admit(id, text),
            // Any other job already holds all that its backup does.
            None => return false,
        }
        self.changed_jobs.insert(job);
        true
    }

    /// Gives job `id` the progress that it was `backed_up` with, if it has all those entries and
    /// has not been further.
    pub fn complete_restore(&mut self, id: JobId, backed_up: JobRecord) {
        let own = self.records.get_mut(&id).filter(|own| own.status == Status::CutOff);
        let Some(own) = own else { return };
        let stored = own.stored();
        if stored.count != backed_up.stored().count
            || own.progress.cursor > backed_up.progress.cursor
        {
            return;
        }
        own.progress = backed_up.progress;
        own.set_stored(stored);
        own.held_before = backed_up.held_before;
        own.provenance = backed_up.provenance;
        if backed_up.status == Status::Done {
            own.status = Status::Done;
        }
        self.changed_jobs.insert(id);
    }
}

/// Whether `own` is the same job as `backed_up`, and either has come as far or can take the rest.
fn stands_for(own: &JobRecord, backed_up: &JobRecord) -> bool {
    if own.idempotency_key != backed_up.idempotency_key || !is_same(&own.spec, &backed_up.spec) {
        return false;
    }
    // Without a key, two jobs of one spec may have started from different archives. A style with
    // another hash may be another style, or the same one in another format.
    let are_done = own.status == Status::Done && backed_up.status == Status::Done;
    if own.idempotency_key == 0 || are_done && own.spec.styles != backed_up.spec.styles {
        return own.progress.cursor == backed_up.progress.cursor
            && own.progress.digest == backed_up.progress.digest;
    }
    own.status == Status::CutOff || own.progress.cursor >= backed_up.progress.cursor
}

/// Compares all but the hashes of their styles.
fn is_same(own: &JobSpec, other: &JobSpec) -> bool {
    own.seed == other.seed
        && own.archive == other.archive
        && own.options == other.options
        && own.plan == other.plan
}
