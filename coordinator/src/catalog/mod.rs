//! What the archives hold, in memory: all but the sounds' networks, which stay in the store.

mod archive;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tunefinch_evolve::novelty::{ExtraDescriptors, Profile};
use tunefinch_evolve::{
    ArchiveSize, ContentHash, Entry, EntryId, Filter, IdPrefix, JobId, Kind, Name, NamedStyle,
};
use tunefinch_proto::records::Counters;
use tunefinch_sound::analysis::Descriptors;

pub use archive::{Archive, Place, Stars};

use crate::Refusal;
use crate::release::BUILT_IN_STYLES;

/// Keeps a page of tunes within a message.
const MAX_TUNES_PER_PAGE: usize = 400;

/// Every archive, style name and star, as last committed.
#[derive(Default)]
pub struct Catalog {
    archives: BTreeMap<Name, Archive>,
    pub styles: BTreeMap<Name, ContentHash>,
    pub stars: Stars,
    /// The sounds whose removal waits for that of their descendants, each with its job.
    pub ancestors: BTreeSet<(EntryId, JobId)>,
    pub counters: Counters,
    /// The removals that had been made when it was loaded, from whichever archives.
    pub removals_at_load: u64,
    /// The number of the last removal from each archive since then.
    last_removals: BTreeMap<Name, u64>,
}

impl Catalog {
    /// `None` until something has been stored under that name.
    pub fn archive(&self, name: &Name) -> Option<&Archive> {
        self.archives.get(name)
    }

    /// Makes the archive if it is new.
    pub fn archive_mut(&mut self, name: &Name) -> &mut Archive {
        self.archives.entry(name.clone()).or_default()
    }

    /// Every archive, in name order.
    pub fn archives(&self) -> impl Iterator<Item = (&Name, &Archive)> {
        self.archives.iter()
    }

    /// Takes out the entries at the ascending `places`, and the archive too if that leaves none.
    pub fn remove(&mut self, name: &Name, places: &[Place]) {
        self.last_removals.insert(name.clone(), self.counters.removals);
        let rest = self.archives.remove(name).unwrap_or_default().without(places);
        if rest.places().next().is_some() {
            self.archives.insert(name.clone(), rest);
        }
    }

    /// Whether the archive's entries may have moved since that many `removals` had been made.
    pub fn has_moved_since(&self, name: &Name, removals: u64) -> bool {
        removals < self.last_removals.get(name).copied().unwrap_or(self.removals_at_load)
    }

    /// Whether the archive has that entry, from any job.
    pub fn holds(&self, name: &Name, id: EntryId) -> bool {
        self.archive(name).is_some_and(|archive| archive.places_of(id).next().is_some())
    }

    /// The archive that holds entries of `job`, whose record may have been removed.
    pub fn archive_of(&self, job: JobId) -> Option<&Name> {
        let has_any =
            |archive: &Archive| archive.places().any(|place| archive.job_at(place) == job);
        self.archives().find(|(_, archive)| has_any(archive)).map(|(name, _)| name)
    }

    /// How many sounds and tunes an archive holds; none if there is no such archive.
    pub fn size(&self, name: &Name) -> ArchiveSize {
        let archive = self.archive(name);
        ArchiveSize {
            name: name.clone(),
            sounds: archive.map_or(0, |archive| archive.sounds().len()),
            tunes: archive.map_or(0, |archive| archive.tunes().len() as u32),
        }
    }

    /// The size of every archive, in name order.
    pub fn sizes(&self) -> Vec<ArchiveSize> {
        self.archives.keys().map(|name| self.size(name)).collect()
    }

    /// A style of the user's may stand in front of a built-in one.
    pub fn named_styles(&self) -> Vec<NamedStyle> {
        let own = self.styles.iter().map(|(name, &hash)| NamedStyle {
            name: name.clone(),
            hash,
            built_in: false,
        });
        let built_in =
            BUILT_IN_STYLES.iter().filter(|style| !self.styles.contains_key(&style.name));
        let built_in = built_in.map(|style| NamedStyle {
            name: style.name.clone(),
            hash: style.hash,
            built_in: true,
        });
        own.chain(built_in).collect()
    }

    /// What `name` stands for now.
    pub fn style(&self, name: &Name) -> Result<ContentHash, Refusal> {
        let style = self.named_styles().into_iter().find(|style| style.name == *name);
        style.map(|style| style.hash).ok_or_else(|| Refusal::NoStyle(name.clone()))
    }

    /// Up to `size` entries from `start` on, and where the next page starts. `held_before` is what
    /// the archive held when the job that the filter has as `seen_by` started.
    pub fn page(
        &self,
        name: &Name,
        filter: &Filter,
        held_before: Range<Place>,
        start: Place,
        size: usize,
    ) -> Result<(Vec<Entry>, Option<Place>), Refusal> {
        let Some(archive) = self.archive(name) else {
            return if *name == Name::default_archive() {
                Ok(Default::default())
            } else {
                Err(Refusal::NoArchive(name.clone()))
            };
        };
        let mut starred = Vec::new();
        let mut sounds = 0..0;
        let mut tunes = 0..0;
        if filter.starred {
            // Favourites are few, so they are looked up and not searched for.
            starred.extend(self.stars.iter().flat_map(|&id| archive.places_of(id)));
            starred.retain(|place| *place >= start && filter.wants(place.kind()));
            starred.sort_unstable();
        } else {
            if filter.wants(Kind::Sound)
                && let Place::Sound(first) = start
            {
                sounds = first..archive.sounds().len();
            }
            if filter.wants(Kind::Tune) {
                let first = if let Place::Tune(first) = start { first } else { 0 };
                tunes = first..archive.tunes().len() as u32;
            }
        }
        let places = sounds.map(Place::Sound).chain(tunes.map(Place::Tune)).chain(starred);
        let mut entries = Vec::new();
        let mut tunes_listed = 0;
        // Of an entry's copies, only the first that the job could see is listed.
        let is_seen = |place: Place, job: JobId| {
            let can_see = |copy: &Place| held_before.contains(copy) || archive.job_at(*copy) == job;
            can_see(&place) && archive.places_of(archive.id_at(place)).find(can_see) == Some(place)
        };
        let is_listed = |&place: &Place| {
            archive.passes(filter, place) && filter.seen_by.is_none_or(|job| is_seen(place, job))
        };
        for place in places.filter(is_listed) {
            if entries.len() == size || tunes_listed == MAX_TUNES_PER_PAGE {
                return Ok((entries, Some(place)));
            }
            tunes_listed += usize::from(place.kind() == Kind::Tune);
            entries.push(archive.entry(name, place, &self.stars));
        }
        Ok((entries, None))
    }

    /// The one entry whose id starts as `typed` does, in any archive unless one is named.
    pub fn find(
        &self,
        only: Option<&Name>,
        typed: &str,
        prefix: &IdPrefix,
    ) -> Result<(Entry, Place), Refusal> {
        if let Some(name) = only.filter(|name| self.archive(name).is_none()) {
            return Err(Refusal::NoArchive(name.clone()));
        }
        let archives =
            self.archives.iter().filter(|(name, _)| only.is_none_or(|only| only == *name));
        let mut matches = archives.flat_map(|(name, archive)| {
            archive.places_within(prefix.ids()).map(move |(id, place)| (name, archive, id, place))
        });
        let (name, archive, id, place) =
            matches.next().ok_or_else(|| Refusal::NoEntry(typed.to_owned()))?;
        if let Some((_, _, other, _)) = matches.find(|&(_, _, other, _)| other != id) {
            return Err(Refusal::AmbiguousId(typed.to_owned(), id, other));
        }
        Ok((archive.entry(name, place, &self.stars), place))
    }

    /// The `count` other sounds of archive `name` that are most like the one `heard`.
    pub fn nearest(
        &self,
        name: &Name,
        heard: &Descriptors,
        stored: Option<&Profile>,
        count: usize,
    ) -> Result<Vec<(Entry, f32)>, Refusal> {
        let archive = self.archive(name).ok_or_else(|| Refusal::NoArchive(name.clone()))?;
        let extra = archive
            .sounds()
            .profiles()
            .first()
            .map(|first| first.kind().extra_descriptors())
            .filter(|&extra| extra != ExtraDescriptors::default());
        let dynamics = stored
            .and_then(|profile| profile.dynamics.as_deref())
            .filter(|dynamics| Some(dynamics.extra_descriptors()) == extra);
        if extra.is_some() && dynamics.is_none() {
            return Err(Refusal::NotComparable(name.clone()));
        }
        let is_other = |at: u32| {
            !archive.is_repeat(Place::Sound(at))
                && stored.is_none_or(|own| own.id != archive.id_at(Place::Sound(at)))
        };
        let nearest = archive.sounds().nearest(heard, dynamics, count, is_other).into_iter();
        Ok(nearest
            .map(|(at, distance)| (archive.entry(name, Place::Sound(at), &self.stars), distance))
            .collect())
    }
}
