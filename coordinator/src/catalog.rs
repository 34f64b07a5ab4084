//! What the archives hold, in memory: all but the sounds' networks, which stay in the store.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{NoveltyArchive, Profile, Senses};
use tunefinch_evolve::{ContentHash, EntryId, IdPrefix, JobId, Name};
use tunefinch_proto::{Content, Entry, Filter, Kind, NamedStyle};
use tunefinch_sound::analysis::Descriptors;

use crate::Refusal;

/// Keeps a page of tunes within a message.
const MAX_TUNES_PER_PAGE: usize = 400;

/// One named archive.
#[derive(Default)]
pub struct Shelf {
    sounds: NoveltyArchive,
    sound_jobs: Vec<JobId>,
    tunes: Vec<(JobId, ComposedTune)>,
    /// Jobs that cannot see each other's entries may each store the same one.
    places: BTreeSet<(EntryId, Place)>,
}

/// Where an entry stands in its archive; sounds come before tunes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Sound(u32),
    Tune(u32),
}

impl Shelf {
    pub fn sounds(&self) -> &NoveltyArchive {
        &self.sounds
    }

    pub fn tunes(&self) -> &[(JobId, ComposedTune)] {
        &self.tunes
    }

    pub fn push_sound(&mut self, job: JobId, profile: Profile) {
        self.places.insert((profile.id, Place::Sound(self.sounds.len())));
        self.sounds.push(profile);
        self.sound_jobs.push(job);
    }

    pub fn push_tune(&mut self, job: JobId, tune: ComposedTune) {
        self.places.insert((tune.id, Place::Tune(self.tunes.len() as u32)));
        self.tunes.push((job, tune));
    }

    pub fn places_of(
        &self,
        ids: RangeInclusive<EntryId>,
    ) -> impl Iterator<Item = (EntryId, Place)> {
        self.places
            .range((*ids.start(), Place::Sound(0))..=(*ids.end(), Place::Tune(u32::MAX)))
            .copied()
    }

    fn entry(&self, archive: &Name, place: Place) -> Entry {
        let (job, content) = match place {
            Place::Sound(at) => (
                self.sound_jobs[at as usize],
                Content::Sound(self.sounds.profiles()[at as usize].clone(), None),
            ),
            Place::Tune(at) => {
                (self.tunes[at as usize].0, Content::Tune(self.tunes[at as usize].1.clone()))
            }
        };
        Entry { archive: archive.clone(), job, content }
    }

    fn passes(&self, filter: &Filter, place: Place) -> bool {
        let (id, job, sounds_right) = match place {
            Place::Sound(at) => {
                let profile = &self.sounds.profiles()[at as usize];
                (profile.id, self.sound_jobs[at as usize], filter.passes_sound(profile))
            }
            Place::Tune(at) => (self.tunes[at as usize].1.id, self.tunes[at as usize].0, true),
        };
        let is_first_copy = || self.places_of(id..=id).next() == Some((id, place));
        sounds_right && filter.job.map_or_else(is_first_copy, |wanted| wanted == job)
    }
}

#[derive(Default)]
pub struct Catalog {
    shelves: BTreeMap<Name, Shelf>,
    pub styles: BTreeMap<Name, ContentHash>,
    pub built_in_style: ContentHash,
}

impl Catalog {
    pub fn shelf(&self, archive: &Name) -> Option<&Shelf> {
        self.shelves.get(archive)
    }

    pub fn shelf_mut(&mut self, archive: &Name) -> &mut Shelf {
        self.shelves.entry(archive.clone()).or_default()
    }

    /// A style of the user's may stand in front of the built-in one.
    pub fn named_styles(&self) -> Vec<NamedStyle> {
        let own = self.styles.iter().map(|(name, &hash)| NamedStyle {
            name: name.clone(),
            hash,
            built_in: false,
        });
        let built_in =
            NamedStyle { name: Name::built_in_style(), hash: self.built_in_style, built_in: true };
        own.chain((!self.styles.contains_key(&built_in.name)).then_some(built_in)).collect()
    }

    pub fn style(&self, name: &Name) -> Result<ContentHash, Refusal> {
        let style = self.named_styles().into_iter().find(|style| style.name == *name);
        style.map(|style| style.hash).ok_or_else(|| Refusal::NoStyle(name.clone()))
    }

    /// Up to `size` entries from `start` on, and where the next page starts.
    pub fn page(
        &self,
        archive: &Name,
        filter: &Filter,
        start: Place,
        size: usize,
    ) -> Result<(Vec<Entry>, Option<Place>), Refusal> {
        let Some(shelf) = self.shelf(archive) else {
            return if *archive == Name::default_archive() {
                Ok(Default::default())
            } else {
                Err(Refusal::NoArchive(archive.clone()))
            };
        };
        let (first_sound, first_tune) = match start {
            Place::Sound(at) => (at, 0),
            Place::Tune(at) => (u32::MAX, at),
        };
        let sounds = (first_sound..if filter.wants(Kind::Sound) { shelf.sounds.len() } else { 0 })
            .map(Place::Sound);
        let tunes =
            (first_tune..if filter.wants(Kind::Tune) { shelf.tunes.len() as u32 } else { 0 })
                .map(Place::Tune);
        let (mut entries, mut tunes_listed) = (Vec::new(), 0);
        for place in sounds.chain(tunes).filter(|&place| shelf.passes(filter, place)) {
            if entries.len() == size || tunes_listed == MAX_TUNES_PER_PAGE {
                return Ok((entries, Some(place)));
            }
            tunes_listed += usize::from(matches!(place, Place::Tune(_)));
            entries.push(shelf.entry(archive, place));
        }
        Ok((entries, None))
    }

    /// The one entry whose id starts as `typed` does, in any archive unless one is named.
    pub fn find(
        &self,
        archive: Option<&Name>,
        typed: &str,
        prefix: &IdPrefix,
    ) -> Result<(Entry, Place), Refusal> {
        if let Some(name) = archive.filter(|name| self.shelf(name).is_none()) {
            return Err(Refusal::NoArchive(name.clone()));
        }
        let shelves =
            self.shelves.iter().filter(|(name, _)| archive.is_none_or(|wanted| wanted == *name));
        let mut matches = shelves.flat_map(|(name, shelf)| {
            shelf.places_of(prefix.ids()).map(move |(id, place)| (name, shelf, id, place))
        });
        let (name, shelf, id, place) =
            matches.next().ok_or_else(|| Refusal::NoEntry(typed.to_owned()))?;
        if matches.any(|(_, _, other, _)| other != id) {
            return Err(Refusal::AmbiguousId(typed.to_owned()));
        }
        Ok((shelf.entry(name, place), place))
    }

    /// The `count` other sounds of `archive` that are most like `profile`.
    pub fn nearest(
        &self,
        archive: &Name,
        heard: &Descriptors,
        stored: Option<&Profile>,
        count: usize,
    ) -> Result<Vec<(Entry, f32)>, Refusal> {
        let shelf = self.shelf(archive).ok_or_else(|| Refusal::NoArchive(archive.clone()))?;
        let senses = shelf
            .sounds
            .profiles()
            .first()
            .map(|first| first.kind().1)
            .filter(|&senses| senses != Senses::default());
        let character = stored
            .and_then(|profile| profile.character.as_deref())
            .filter(|character| Some(character.senses()) == senses);
        if senses.is_some() && character.is_none() {
            return Err(Refusal::OtherMethod(archive.clone()));
        }
        let nearest = shelf.sounds.nearest(heard, character, count + 1).into_iter();
        let entries =
            nearest.map(|(at, distance)| (shelf.entry(archive, Place::Sound(at)), distance));
        Ok(entries
            .filter(|(entry, _)| stored.is_none_or(|profile| entry.id() != profile.id))
            .take(count)
            .collect())
    }
}
