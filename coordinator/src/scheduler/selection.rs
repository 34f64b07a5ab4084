//! Works out what a removal takes, and what must stay. It changes nothing.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use tunefinch_evolve::{EntryId, JobId, JobRecord, Name, Product, Removal, Removed};

use super::Scheduler;
use super::listing::places_held_before;
use crate::Refusal;
use crate::catalog::{Archive, Place};

/// What a removal will do.
#[derive(Default)]
pub(super) struct Selection {
    /// The ascending places that go from each archive.
    pub places: BTreeMap<Name, Vec<Place>>,
    /// The sounds that were asked for and stay as ancestors, each with its job.
    pub new_ancestors: Vec<(EntryId, JobId)>,
    pub report: Removed,
}

/// What a removal asks of one entry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wish {
    Stay,
    /// Its id was named.
    Go,
    /// It goes unless it is starred or an ancestor.
    GoIfUnneeded,
    /// An earlier removal left it as an ancestor, and it goes if it no longer is one.
    LeftOver,
}

/// Each archive, with a wish for each of its places in order.
type Wishes<'a> = Vec<(&'a Name, &'a Archive, Vec<Wish>)>;

impl Scheduler {
    pub(super) fn select(&self, removal: &Removal) -> Result<Selection, Refusal> {
        let mut jobs = self.jobs_asked_for(removal)?;
        if let Some(&id) = jobs.iter().find(|id| self.windows.contains_key(id)) {
            return Err(Refusal::UnderWay(id));
        }
        let mut selection = Selection::default();
        if !matches!(removal, Removal::Jobs(_)) {
            let mut wishes = self.wishes(removal)?;
            selection.report.starred_kept = self.spare_starred(&mut wishes);
            spare_ancestors(&mut wishes, &mut selection);
            self.spare_for_jobs(&mut wishes, &jobs)?;
            for (name, archive, wishes) in wishes {
                let mut going = Vec::new();
                for (place, wish) in archive.places().zip(wishes) {
                    let job = archive.job_at(place);
                    if wish != Wish::Stay {
                        going.push(place);
                    } else if jobs.contains(&job) && !self.records[&job].status.can_go_on() {
                        jobs.remove(&job);
                    }
                }
                selection.add(name, going);
            }
        }
        // An album's search stays while the job for its tunes does.
        let stays = |record: &&JobRecord| !jobs.contains(&record.id);
        let joined: Vec<_> =
            self.records().filter(stays).filter_map(|record| record.joins).collect();
        jobs.retain(|id| !joined.contains(id) || self.records[id].status.can_go_on());
        selection.report.jobs = jobs.into_iter().collect();
        Ok(selection)
    }

    fn jobs_asked_for(&self, removal: &Removal) -> Result<BTreeSet<JobId>, Refusal> {
        let mut jobs = BTreeSet::new();
        match removal {
            Removal::Jobs(ids) => {
                for &id in ids {
                    jobs.extend(self.group(id)?);
                }
            }
            Removal::Archive(name) => {
                let fills_it = |record: &&JobRecord| {
                    record.spec.archive == *name && record.spec.plan.style_made().is_none()
                };
                jobs.extend(self.records().filter(fills_it).map(|record| record.id));
                if jobs.is_empty() && self.catalog.archive(name).is_none() {
                    return Err(Refusal::NoArchive(name.clone()));
                }
            }
            Removal::Entries { .. } | Removal::FoundBy(_) => {}
        }
        Ok(jobs)
    }

    fn wishes(&self, removal: &Removal) -> Result<Wishes<'_>, Refusal> {
        let mut named = BTreeSet::new();
        let mut finders = BTreeSet::new();
        match removal {
            Removal::Entries { ids, archive } => {
                for id in ids {
                    let prefix = id.parse().map_err(|_| Refusal::NoEntry(id.clone()))?;
                    named.insert(self.catalog.find(archive.as_ref(), id, &prefix)?.0.id());
                }
            }
            Removal::FoundBy(jobs) => {
                for &job in jobs {
                    self.archive_of(job).ok_or(Refusal::NoJob(job))?;
                    finders.insert(job);
                }
            }
            Removal::Archive(_) | Removal::Jobs(_) => {}
        }
        let wish = |name: &Name, id: EntryId, job: JobId| match removal {
            Removal::Entries { archive, .. }
                if named.contains(&id) && archive.as_ref().is_none_or(|only| only == name) =>
            {
                Wish::Go
            }
            Removal::Archive(whole) if whole == name => Wish::GoIfUnneeded,
            _ if finders.contains(&job) => Wish::GoIfUnneeded,
            _ if self.catalog.ancestors.contains(&(id, job)) => Wish::LeftOver,
            _ => Wish::Stay,
        };
        let mut wishes = Wishes::new();
        for (name, archive) in self.catalog.archives() {
            let of_place = |place| wish(name, archive.id_at(place), archive.job_at(place));
            wishes.push((name, archive, archive.places().map(of_place).collect()));
        }
        Ok(wishes)
    }

    /// Returns how many stay for their stars.
    fn spare_starred(&self, wishes: &mut Wishes<'_>) -> u64 {
        let mut spared = 0;
        for (_, archive, place, wish) in each(wishes) {
            if *wish == Wish::GoIfUnneeded && self.catalog.stars.contains(&archive.id_at(place)) {
                *wish = Wish::Stay;
                spared += 1;
            }
        }
        spared
    }

    /// Fails if an unfinished job that is not `going` would no longer end with its digest.
    fn spare_for_jobs(
        &self,
        wishes: &mut Wishes<'_>,
        going: &BTreeSet<JobId>,
    ) -> Result<(), Refusal> {
        let goes_on =
            |record: &&JobRecord| record.status.can_go_on() && !going.contains(&record.id);
        let unfinished: Vec<_> = self.records().filter(goes_on).collect();
        for (name, archive, place, wish) in each(wishes).filter(|(.., wish)| **wish != Wish::Stay) {
            let needs_it = |record: &&&JobRecord| {
                record.spec.archive == *name && needs(record, archive, place)
            };
            match unfinished.iter().find(needs_it) {
                Some(_) if *wish == Wish::LeftOver => *wish = Wish::Stay,
                Some(record) => return Err(Refusal::NeededByJob(record.id)),
                None => {}
            }
        }
        Ok(())
    }
}

impl Selection {
    fn add(&mut self, archive: &Name, places: Vec<Place>) {
        let sounds = places.partition_point(|place| matches!(place, Place::Sound(_)));
        self.report.sounds += sounds as u64;
        self.report.tunes += (places.len() - sounds) as u64;
        if !places.is_empty() {
            self.places.insert(archive.clone(), places);
        }
    }
}

fn each<'a, 'b>(
    wishes: &'b mut Wishes<'a>,
) -> impl Iterator<Item = (&'a Name, &'a Archive, Place, &'b mut Wish)> {
    wishes.iter_mut().flat_map(|&mut (name, archive, ref mut wishes)| {
        archive.places().zip(wishes).map(move |(place, wish)| (name, archive, place, wish))
    })
}

/// A search's checkpoints hold positions, so every sound before the end of its view must keep its
/// own. A job that makes tunes compares new ones with those that it can see.
fn needs(record: &JobRecord, archive: &Archive, place: Place) -> bool {
    match record.spec.plan.product {
        Product::Sounds { .. } => place < Place::Sound(record.view.end()),
        Product::Tunes { .. } => {
            places_held_before(record).contains(&place) || archive.job_at(place) == record.id
        }
        Product::Style { .. } => false,
    }
}

/// Keeps each sound that one which stays descends from, in whichever archive.
fn spare_ancestors(wishes: &mut Wishes<'_>, selection: &mut Selection) {
    let may_go = |wish: Wish| matches!(wish, Wish::GoIfUnneeded | Wish::LeftOver);
    let mut parents = HashMap::new();
    for (_, archive, place, _) in each(wishes).filter(|(.., wish)| may_go(**wish)) {
        parents.insert(archive.id_at(place), archive.parent_at(place));
    }
    let mut wanted = Vec::new();
    for (_, archive, place, _) in each(wishes).filter(|(.., wish)| **wish == Wish::Stay) {
        // One copy of an ancestor is enough.
        parents.remove(&archive.id_at(place));
        wanted.extend(archive.parent_at(place));
    }
    let mut ancestors = HashSet::new();
    while let Some(id) = wanted.pop() {
        if let Some(parent) = parents.remove(&id) {
            ancestors.insert(id);
            wanted.extend(parent);
        }
    }
    for (_, archive, place, wish) in each(wishes).filter(|(.., wish)| may_go(**wish)) {
        let id = archive.id_at(place);
        if ancestors.remove(&id) {
            if *wish == Wish::GoIfUnneeded {
                selection.new_ancestors.push((id, archive.job_at(place)));
                selection.report.ancestors_kept += 1;
            }
            *wish = Wish::Stay;
        }
    }
}
