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

/// What a backup holds of each job, by the job's id there: its archive, and its entries' ids. A job
/// that had been removed is known by these alone.
pub type Finds = BTreeMap<JobId, (Name, Vec<EntryId>)>;

/// Stands for a removed job whose entries are all here already, and so needs no id.
const NO_JOB: JobId = 0;

impl Scheduler {
    /// Returns the id here of each job, by its id in the backup, and counts the new ones in
    /// `added`. A job keeps its id unless that is taken.
    pub fn restore_jobs(
        &mut self,
        jobs: &[JobRecord],
        finds: &Finds,
        added: &mut Inventory,
    ) -> BTreeMap<JobId, JobId> {
        let records: BTreeMap<_, _> = jobs.iter().map(|job| (job.id, job)).collect();
        let mut ids = BTreeMap::new();
        let mut claimed = BTreeSet::new();
        for theirs in records.keys().chain(finds.keys()).copied().collect::<BTreeSet<_>>() {
            let Some(&job) = records.get(&theirs) else {
                ids.insert(theirs, self.id_for_removed(theirs, &finds[&theirs]));
                continue;
            };
            let is_it = |own: &&JobRecord| stands_for(own, job) && !claimed.contains(&own.id);
            let known = self.records.values().find(is_it).map(|own| own.id);
            let id = known.unwrap_or_else(|| {
                added.jobs += 1;
                let joins = job.joins.and_then(|earlier| ids.get(&earlier).copied());
                self.add_cut_off(JobRecord { joins, ..job.clone() }, finds.get(&theirs))
            });
            ids.insert(theirs, id);
            claimed.insert(id);
        }
        ids
    }

    /// A job that was removed here takes back its id, and the entries that it left.
    fn add_cut_off(&mut self, job: JobRecord, finds: Option<&(Name, Vec<EntryId>)>) -> JobId {
        let removed = finds.and_then(|finds| self.removed_finder(finds));
        let id = removed.unwrap_or(job.id.max(self.next_job_id()));
        let mut progress = Progress::default();
        if let Some(archive) = removed.and(self.catalog.archive(&job.spec.archive)) {
            for place in archive.places().filter(|&place| archive.job_at(place) == id) {
                progress.admit(archive.id_at(place), archive.text_at(place));
            }
        }
        let status = Status::CutOff;
        let record =
            JobRecord { id, status, progress, remaining: None, view: View::default(), ..job };
        self.records.insert(id, record);
        self.changed_jobs.insert(id);
        id
    }

    /// A job that has been removed here, and that found any of these entries.
    fn removed_finder(&self, (archive, ids): &(Name, Vec<EntryId>)) -> Option<JobId> {
        let archive = self.catalog.archive(archive)?;
        let places = ids.iter().flat_map(|&id| archive.places_of(id));
        places.map(|place| archive.job_at(place)).find(|job| !self.records.contains_key(job))
    }

    /// The id here for the entries of job `theirs`, of which the backup has no record.
    fn id_for_removed(&mut self, theirs: JobId, finds: &(Name, Vec<EntryId>)) -> JobId {
        let (archive, ids) = finds;
        if ids.iter().all(|&id| self.catalog.holds(archive, id)) {
            return NO_JOB;
        }
        self.removed_finder(finds).unwrap_or_else(|| {
            self.catalog.counters.last_job = theirs.max(self.next_job_id());
            self.changes.push(Change::Counters(self.catalog.counters));
            self.catalog.counters.last_job
        })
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
        let Some(record) = self.records.get_mut(&job) else {
            return !self.catalog.holds(archive, id);
        };
        if self.catalog.archive(archive).is_some_and(|archive| archive.holds(job, id)) {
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
    /// has not been further. `restored` are the ids here of all the backup's jobs.
    pub fn complete_restore(
        &mut self,
        id: JobId,
        backed_up: JobRecord,
        restored: &BTreeSet<JobId>,
    ) {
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
        if own.spec.plan.makes_sounds()
            && let Some(archive) = self.catalog.archive(&own.spec.archive)
        {
            // Its count of earlier sounds stands for others, if this archive had any of its own.
            let mut earlier = archive.places().take(own.held_before.unwrap_or(0) as usize);
            own.has_changed_view |= earlier.any(|place| !restored.contains(&archive.job_at(place)));
        }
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
