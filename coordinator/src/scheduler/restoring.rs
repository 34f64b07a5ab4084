//! Takes in the jobs and entries of a backup. Taking them in twice changes nothing.
//!
//! A job comes in cut off and empty, counts its entries as they arrive, and is completed last. So
//! the store is whole at every commit, however the restore ends.

use std::collections::{BTreeMap, BTreeSet};

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{Sound, View};
use tunefinch_evolve::{Inventory, JobId, JobRecord, JobSpec, Progress, Status};

use super::admission::add_tune;
use super::{Change, Scheduler};

impl Scheduler {
    /// Returns the id here of each job, by its id in the backup, and counts the new ones in
    /// `added`. A job keeps its id unless that is taken.
    pub fn restore_jobs(
        &mut self,
        jobs: &[JobRecord],
        added: &mut Inventory,
    ) -> BTreeMap<JobId, JobId> {
        let mut ids = BTreeMap::new();
        let mut claimed = BTreeSet::new();
        for job in jobs {
            let is_it = |own: &&JobRecord| stands_for(own, job) && !claimed.contains(&own.id);
            let known = self.records.values().find(is_it).map(|own| own.id);
            let id = known.unwrap_or(job.id.max(self.next_job_id()));
            if known.is_none() {
                let record = JobRecord {
                    id,
                    status: Status::CutOff,
                    progress: Progress::default(),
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
        ids
    }

    /// Returns how many were new. A search under way does not see them.
    pub fn restore_sounds(&mut self, job: JobId, mut sounds: Vec<Sound>) -> u64 {
        let Some(record) = cut_off(&mut self.records, job) else { return 0 };
        let archive = self.catalog.archive_mut(&record.spec.archive);
        let first = archive.sounds().len();
        sounds.retain(|sound| !archive.holds(job, sound.profile.id));
        for sound in &sounds {
            archive.push_sound(job, sound.profile.clone());
            record.progress.admit(sound.profile.id, "");
        }
        let added = sounds.len() as u64;
        let archive = record.spec.archive.clone();
        self.changes.push(Change::Sounds { archive, first, job, sounds });
        self.changed_jobs.insert(job);
        added
    }

    /// Returns whether it was new.
    pub fn restore_tune(&mut self, job: JobId, tune: ComposedTune) -> bool {
        let Some(record) = cut_off(&mut self.records, job) else { return false };
        let is_new = !self.catalog.archive_mut(&record.spec.archive).holds(job, tune.id);
        if is_new {
            self.changes.push(add_tune(&mut self.catalog, record, tune));
            self.changed_jobs.insert(job);
        }
        is_new
    }

    /// Gives job `id` the progress that it was `backed_up` with, if it has all those entries and
    /// has not been further.
    pub fn complete_restore(&mut self, id: JobId, backed_up: JobRecord) {
        let Some(own) = cut_off(&mut self.records, id) else { return };
        let theirs = backed_up.progress;
        if own.progress.found != theirs.found || own.progress.cursor > theirs.cursor {
            return;
        }
        // A job that makes a style has a digest without entries.
        let digest = if theirs.found == 0 { theirs.digest } else { own.progress.digest };
        own.progress = Progress { digest, ..theirs };
        own.held_before = backed_up.held_before;
        own.provenance = backed_up.provenance;
        if backed_up.status == Status::Done {
            own.status = Status::Done;
        }
        self.changed_jobs.insert(id);
    }
}

/// Any other job already holds all that its backup does.
fn cut_off(records: &mut BTreeMap<JobId, JobRecord>, id: JobId) -> Option<&mut JobRecord> {
    records.get_mut(&id).filter(|record| record.status == Status::CutOff)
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
