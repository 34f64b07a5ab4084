//! Takes in the jobs and entries of a backup. Taking them in twice changes nothing.
//!
//! A job comes in cut off and empty, counts its entries as they arrive, and is completed last. So
//! the store is whole at every commit, however the restore ends.

use std::collections::{BTreeMap, BTreeSet};

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{Sound, View};
use tunefinch_evolve::{JobId, Progress};

use super::admission::shelve_tune;
use super::{Change, JobRecord, Scheduler, Status};

impl Scheduler {
    /// Returns the id here of each job, by its id in the backup, and how many were new. A job
    /// keeps its id unless that is taken.
    pub fn adopt_jobs(&mut self, jobs: &[JobRecord]) -> (BTreeMap<JobId, JobId>, u64) {
        let (mut ids, mut claimed, mut added) = (BTreeMap::new(), BTreeSet::new(), 0);
        for job in jobs {
            let is_it = |own: &&JobRecord| stands_for(own, job) && !claimed.contains(&own.id);
            let known = self.records.values().find(is_it).map(|own| own.id);
            let id = known.unwrap_or(job.id.max(self.next_job_id()));
            ids.insert(job.id, id);
            claimed.insert(id);
            if known.is_none() {
                let record = JobRecord {
                    id,
                    status: Status::CutOff,
                    progress: Progress::default(),
                    view: View::default(),
                    album_sounds: job.album_sounds.and_then(|sounds| ids.get(&sounds).copied()),
                    ..job.clone()
                };
                self.records.insert(id, record);
                self.changed_jobs.insert(id);
                added += 1;
            }
        }
        (ids, added)
    }

    /// Returns how many were new. A search under way does not see them.
    pub fn adopt_sounds(&mut self, job: JobId, mut sounds: Vec<Sound>) -> u64 {
        let Some(record) = cut_off(&mut self.records, job) else { return 0 };
        let archive = record.spec.archive.clone();
        let shelf = self.catalog.shelf_mut(&archive);
        let first = shelf.sounds().len();
        sounds.retain(|sound| !shelf.holds(job, sound.profile.id));
        for sound in &sounds {
            shelf.push_sound(job, sound.profile.clone());
            record.progress.admit(sound.profile.id, "");
        }
        let added = sounds.len() as u64;
        self.changes.push(Change::Sounds { archive, first, job, sounds });
        self.changed_jobs.insert(job);
        added
    }

    /// Returns whether it was new.
    pub fn adopt_tune(&mut self, job: JobId, tune: ComposedTune) -> bool {
        let Some(record) = cut_off(&mut self.records, job) else { return false };
        let is_new = !self.catalog.shelf_mut(&record.spec.archive).holds(job, tune.id);
        if is_new {
            self.changes.push(shelve_tune(&mut self.catalog, record, tune));
            self.changed_jobs.insert(job);
        }
        is_new
    }

    /// Gives job `id` the progress that it was `backed_up` with, if it has all those entries and
    /// has not been further.
    pub fn complete_adoption(&mut self, id: JobId, backed_up: JobRecord) {
        let (Some(own), theirs) = (cut_off(&mut self.records, id), backed_up.progress) else {
            return;
        };
        if own.progress.found == theirs.found && own.progress.cursor <= theirs.cursor {
            // A training job has a digest without entries.
            let digest = if theirs.found == 0 { theirs.digest } else { own.progress.digest };
            (own.progress, own.held_before, own.trainee) =
                (Progress { digest, ..theirs }, backed_up.held_before, backed_up.trainee);
            if backed_up.status == Status::Done {
                own.status = Status::Done;
            }
            self.changed_jobs.insert(id);
        }
    }
}

/// Any other job already holds all that its backup does.
fn cut_off(records: &mut BTreeMap<JobId, JobRecord>, id: JobId) -> Option<&mut JobRecord> {
    records.get_mut(&id).filter(|record| record.status == Status::CutOff)
}

/// Whether `own` is the same job as `backed_up`, and either has come as far or can take the rest.
fn stands_for(own: &JobRecord, backed_up: &JobRecord) -> bool {
    let has_room = own.status == Status::CutOff || own.progress.cursor >= backed_up.progress.cursor;
    // Without a key, two jobs of one spec may have started from different archives.
    let is_same = own.idempotency_key != 0 || own.progress == backed_up.progress;
    own.idempotency_key == backed_up.idempotency_key
        && own.spec == backed_up.spec
        && is_same
        && has_room
}
