//! Removes entries and jobs, and keeps the rest of the catalog in step.

use std::collections::BTreeMap;

use tunefinch_evolve::novelty::View;
use tunefinch_evolve::{EntryId, JobId, Name, Removal, Removed, Tally};

use super::listing::places_held_before;
use super::selection::Selection;
use super::{Change, Scheduler};
use crate::catalog::Place;
use crate::{Catalog, Refusal};

impl Scheduler {
    /// Says what `removal` would take.
    pub fn preview(&self, removal: &Removal) -> Result<Removed, Refusal> {
        Ok(self.select(removal)?.report)
    }

    /// Takes all that [`Self::preview`] says, in one commit. Later entries change their positions,
    /// so nothing may be reading entries from the store until that commit is synced.
    pub fn remove(&mut self, removal: &Removal) -> Result<Removed, Refusal> {
        let Selection { places, new_ancestors, report } = self.select(removal)?;
        for (id, job) in new_ancestors {
            self.catalog.ancestors.insert((id, job));
            self.changes.push(Change::Ancestor { id, job, is_marked: true });
        }
        if places.is_empty() && report.jobs.is_empty() {
            return Ok(report);
        }
        self.catalog.counters.last_job = self.next_job_id() - 1;
        self.catalog.counters.removals += 1;
        self.changes.push(Change::Counters(self.catalog.counters));
        for &id in &report.jobs {
            self.records.remove(&id);
            self.changed_jobs.remove(&id);
            self.changes.extend([Change::DropJob(id), Change::DropCheckpoints(id)]);
        }
        for (archive, places) in places {
            self.remove_entries(archive, &places);
        }
        self.drop_stale_marks();
        if report.sounds > 0 {
            self.start_new_run();
        }
        Ok(report)
    }

    fn remove_entries(&mut self, archive: Name, places: &[Place]) {
        self.catalog.remove(&archive, places);
        let mut remaining = BTreeMap::<JobId, Tally>::new();
        if let Some(rest) = self.catalog.archive(&archive) {
            for place in rest.places() {
                let tally = remaining.entry(rest.job_at(place)).or_default();
                tally.add(rest.id_at(place), rest.text_at(place));
            }
        }
        for record in self.records.values_mut().filter(|record| record.spec.archive == archive) {
            let before = record.clone();
            let held = places_held_before(record);
            let gone_before = |bound: Place| places.partition_point(|&place| place < bound) as u32;
            let gone = gone_before(held.end) - gone_before(held.start);
            record.held_before = record.held_before.map(|count| count - gone);
            record.has_changed_view |= gone > 0 && record.spec.plan.makes_sounds();
            record.set_stored(remaining.remove(&record.id).unwrap_or_default());
            if *record != before {
                if !record.status.can_go_on() {
                    record.view = View::default();
                }
                self.changed_jobs.insert(record.id);
            }
        }
        let mut sounds = Vec::new();
        let mut tunes = Vec::new();
        for &place in places {
            match place {
                Place::Sound(at) => sounds.push(at),
                Place::Tune(at) => tunes.push(at),
            }
        }
        self.changes.push(Change::DropEntries { archive, sounds, tunes });
    }

    /// Takes the stars and other marks from entries that are gone.
    fn drop_stale_marks(&mut self) {
        let archives = || self.catalog.archives().map(|(_, archive)| archive);
        let is_gone = |&id: &EntryId| archives().all(|own| own.places_of(id).next().is_none());
        let stars: Vec<_> = self.catalog.stars.iter().copied().filter(is_gone).collect();
        let is_gone = |&(id, job): &(EntryId, JobId)| !archives().any(|own| own.holds(job, id));
        let ancestors: Vec<_> = self.catalog.ancestors.iter().copied().filter(is_gone).collect();
        for id in stars {
            self.star(id, false);
        }
        for (id, job) in ancestors {
            if self.catalog.ancestors.remove(&(id, job)) {
                self.changes.push(Change::Ancestor { id, job, is_marked: false });
            }
        }
    }

    /// Makes the workers fetch their copies of archives anew. Tasks in hand are run again.
    fn start_new_run(&mut self) {
        self.run = self.run.wrapping_add(1);
        for window in self.windows.values_mut() {
            window.release_all();
        }
    }
}

/// Calls off the removal of a sound that stayed only as an ancestor.
pub(super) fn unmark_ancestor(catalog: &mut Catalog, changes: &mut Vec<Change>, id: EntryId) {
    for (id, job) in catalog.ancestors.extract_if((id, 0)..=(id, JobId::MAX), |_| true) {
        changes.push(Change::Ancestor { id, job, is_marked: false });
    }
}
