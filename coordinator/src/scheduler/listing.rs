//! Lists entries by what is known of their jobs.

use std::ops::Range;

use tunefinch_evolve::{Entry, Filter, JobId, JobRecord, Name};

use super::Scheduler;
use crate::Refusal;
use crate::catalog::Place;

impl Scheduler {
    /// The archive that a listing is of, if it names none: that of the filter's job, if any.
    pub fn archive_listed_by(&self, filter: &Filter) -> Name {
        let archive = filter.job.or(filter.seen_by).and_then(|job| self.archive_of(job));
        // A job that has found nothing may have no archive yet.
        let stored = archive.filter(|name| self.catalog.archive(name).is_some());
        stored.cloned().unwrap_or_else(Name::default_archive)
    }

    /// The archive of a job, or of what a removed one found.
    pub(super) fn archive_of(&self, job: JobId) -> Option<&Name> {
        match self.records.get(&job) {
            Some(record) => Some(&record.spec.archive),
            None => self.catalog.archive_of(job),
        }
    }

    /// Up to `size` entries from `start` on, and where the next page starts.
    pub fn page(
        &self,
        archive: &Name,
        filter: &Filter,
        start: Place,
        size: usize,
    ) -> Result<(Vec<Entry>, Option<Place>), Refusal> {
        let viewer = filter.seen_by.map(|job| self.record(job)).transpose()?;
        let held_before = match viewer {
            Some(record) if record.spec.archive == *archive => places_held_before(record),
            _ => Place::Sound(0)..Place::Sound(0),
        };
        self.catalog.page(archive, filter, held_before, start, size)
    }
}

/// Where the entries of the job's kind stand that its archive held when it started.
pub(super) fn places_held_before(record: &JobRecord) -> Range<Place> {
    let place = if record.spec.plan.makes_sounds() { Place::Sound } else { Place::Tune };
    place(0)..place(record.held_before.unwrap_or(0))
}
