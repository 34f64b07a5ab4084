//! What the archives hold, in memory: all but the sounds' networks, which stay in the store.

mod shelf;

use std::collections::BTreeMap;

use tunefinch_evolve::novelty::{ExtraDescriptors, Profile};
use tunefinch_evolve::{ContentHash, IdPrefix, Name};
use tunefinch_proto::{ArchiveSize, Entry, Filter, Kind, NamedStyle};
use tunefinch_sound::analysis::Descriptors;

pub use shelf::{Place, Shelf, Stars};

use crate::Refusal;

/// Keeps a page of tunes within a message.
const MAX_TUNES_PER_PAGE: usize = 400;

/// Every archive, style name and star, as last committed.
#[derive(Default)]
pub struct Catalog {
    shelves: BTreeMap<Name, Shelf>,
    pub styles: BTreeMap<Name, ContentHash>,
    pub built_in_style: ContentHash,
    pub stars: Stars,
}

impl Catalog {
    /// `None` until something has been stored under that name.
    pub fn shelf(&self, archive: &Name) -> Option<&Shelf> {
        self.shelves.get(archive)
    }

    /// Makes the archive if it is new.
    pub fn shelf_mut(&mut self, archive: &Name) -> &mut Shelf {
        self.shelves.entry(archive.clone()).or_default()
    }

    /// Of sounds and of tunes.
    pub fn counts(&self, archive: &Name) -> (u32, u32) {
        self.shelf(archive)
            .map_or((0, 0), |shelf| (shelf.sounds().len(), shelf.tunes().len() as u32))
    }

    /// Of every archive, in name order.
    pub fn sizes(&self) -> Vec<ArchiveSize> {
        let size = |name: &Name| {
            let (sounds, tunes) = self.counts(name);
            ArchiveSize { name: name.clone(), sounds, tunes }
        };
        self.shelves.keys().map(size).collect()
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

    /// What `name` stands for now.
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
        let kind_of =
            |place: &Place| if matches!(place, Place::Sound(_)) { Kind::Sound } else { Kind::Tune };
        // Favourites are few, so they are looked up and not searched for.
        let mut starred: Vec<Place> = (self.stars.iter().filter(|_| filter.starred))
            .flat_map(|&id| shelf.places_of(id..=id).map(|(_, place)| place))
            .filter(|place| *place >= start && filter.wants(kind_of(place)))
            .collect();
        starred.sort_unstable();
        let (first_sound, first_tune) = match start {
            Place::Sound(at) => (at, 0),
            Place::Tune(at) => (u32::MAX, at),
        };
        let end =
            |kind: Kind, held: u32| if filter.wants(kind) && !filter.starred { held } else { 0 };
        let sounds = (first_sound..end(Kind::Sound, shelf.sounds().len())).map(Place::Sound);
        let tunes = (first_tune..end(Kind::Tune, shelf.tunes().len() as u32)).map(Place::Tune);
        let (mut entries, mut tunes_listed) = (Vec::new(), 0);
        for place in sounds.chain(tunes).chain(starred).filter(|&place| shelf.passes(filter, place))
        {
            if entries.len() == size || tunes_listed == MAX_TUNES_PER_PAGE {
                return Ok((entries, Some(place)));
            }
            tunes_listed += usize::from(kind_of(&place) == Kind::Tune);
            entries.push(shelf.entry(archive, place, &self.stars));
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
        if let Some((_, _, other, _)) = matches.find(|&(_, _, other, _)| other != id) {
            return Err(Refusal::AmbiguousId(typed.to_owned(), id, other));
        }
        Ok((shelf.entry(name, place, &self.stars), place))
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
            .sounds()
            .profiles()
            .first()
            .map(|first| first.kind().extra_descriptors())
            .filter(|&senses| senses != ExtraDescriptors::default());
        let character = stored
            .and_then(|profile| profile.character.as_deref())
            .filter(|character| Some(character.extra_descriptors()) == senses);
        if senses.is_some() && character.is_none() {
            return Err(Refusal::NotComparable(archive.clone()));
        }
        let is_other = |at: u32| {
            !shelf.is_repeat(Place::Sound(at))
                && stored.is_none_or(|own| own.id != shelf.id_at(Place::Sound(at)))
        };
        let nearest = shelf.sounds().nearest(heard, character, count, is_other).into_iter();
        Ok(nearest
            .map(|(at, distance)| (shelf.entry(archive, Place::Sound(at), &self.stars), distance))
            .collect())
    }
}
