//! Takes in the jobs and entries of a backup. Taking them in twice changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{Sound, View};
use tunefinch_evolve::{JobId, Name};

use super::{Change, JobRecord, Scheduler, Status};

impl Scheduler {
    /// Returns the id here of each job, by its id in the backup, and how many were new. A job
    /// keeps its id unless that is taken.
    pub fn adopt_jobs(&mut self, jobs: Vec<JobRecord>) -> (BTreeMap<JobId, JobId>, u64) {
        let (mut ids, mut claimed, mut added) = (BTreeMap::new(), BTreeSet::new(), 0);
        for job in jobs {
            let is_it = |own: &&JobRecord| covers(own, &job) && !claimed.contains(&own.id);
            let known = self.records.values().find(is_it).map(|own| own.id);
            let id = known.unwrap_or(job.id.max(self.next_job_id()));
            ids.insert(job.id, id);
            claimed.insert(id);
            if known.is_none() {
                let status = if job.status == Status::Done { Status::Done } else { Status::CutOff };
                let album_sounds = job.album_sounds.and_then(|sounds| ids.get(&sounds).copied());
                self.records.insert(
                    id,
                    JobRecord { id, status, album_sounds, view: View::default(), ..job },
                );
                self.changed_jobs.insert(id);
                added += 1;
            }
        }
        (ids, added)
    }

    /// Returns how many were new. A search under way does not see them.
    pub fn adopt_sounds(&mut self, archive: Name, job: JobId, mut sounds: Vec<Sound>) -> u64 {
        let shelf = self.catalog.shelf_mut(&archive);
        let first = shelf.sounds().len();
        sounds.retain(|sound| !shelf.holds(job, sound.profile.id));
        sounds.iter().for_each(|sound| shelf.push_sound(job, sound.profile.clone()));
        let added = sounds.len() as u64;
        self.changes.push(Change::Sounds { archive, first, job, sounds });
        added
    }

    /// Returns whether it was new.
    pub fn adopt_tune(&mut self, archive: Name, job: JobId, tune: ComposedTune) -> bool {
        let shelf = self.catalog.shelf_mut(&archive);
        let (is_new, position) = (!shelf.holds(job, tune.id), shelf.tunes().len() as u32);
        if is_new {
            shelf.push_tune(job, tune.clone());
            self.changes.push(Change::Tune { archive, position, job, tune: Box::new(tune) });
        }
        is_new
    }
}

/// Whether `own` is the same job as `backed_up`, and has come at least as far.
fn covers(own: &JobRecord, backed_up: &JobRecord) -> bool {
    let is_further = own.idempotency_key != 0 && own.progress.cursor > backed_up.progress.cursor;
    own.idempotency_key == backed_up.idempotency_key
        && own.spec == backed_up.spec
        && (is_further || own.progress == backed_up.progress)
}
