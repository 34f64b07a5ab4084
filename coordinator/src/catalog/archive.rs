//! One archive's entries in memory, and where each stands.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{NoveltyArchive, Profile};
use tunefinch_evolve::{Content, Entry, EntryId, Filter, JobId, Kind, Name};
use tunefinch_tune::style::{Sketch, SketchIndex};

/// One named archive.
#[derive(Default)]
pub struct Archive {
    sounds: NoveltyArchive,
    sound_jobs: Vec<JobId>,
    tunes: Vec<(JobId, ComposedTune)>,
    /// Jobs that cannot see each other's entries may each store the same one.
    places: BTreeSet<(EntryId, Place)>,
    /// The places of all but the first copy of each entry.
    repeats: BTreeSet<Place>,
    /// Brought up to date only when asked, since few commands compose.
    sketches: SketchIndex,
}

/// The favourites, in whichever archive.
pub type Stars = BTreeSet<EntryId>;

/// Where an entry stands in its archive; sounds come before tunes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Sound(u32),
    Tune(u32),
}

impl Place {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Sound(_) => Kind::Sound,
            Self::Tune(_) => Kind::Tune,
        }
    }
}

impl Archive {
    /// Its sounds, indexed for their neighbours.
    pub fn sounds(&self) -> &NoveltyArchive {
        &self.sounds
    }

    /// Its tunes, each with the job that found it.
    pub fn tunes(&self) -> &[(JobId, ComposedTune)] {
        &self.tunes
    }

    /// Adds a sound at the next position.
    pub fn push_sound(&mut self, job: JobId, profile: Profile) {
        self.note_place(profile.id, Place::Sound(self.sounds.len()));
        self.load_sound(job, profile);
    }

    /// Adds a sound that cannot be found by its id until [`Self::index_ids`] is called.
    pub(crate) fn load_sound(&mut self, job: JobId, profile: Profile) {
        self.sounds.push(profile);
        self.sound_jobs.push(job);
    }

    /// Indexes the loaded sounds by id, before any tune is added. One sort is far faster than a
    /// million random insertions.
    pub(crate) fn index_ids(&mut self) {
        let sounds = (0..self.sounds.len()).map(Place::Sound);
        let mut places: Vec<_> = sounds.map(|place| (self.id_at(place), place)).collect();
        places.sort_unstable();
        let copies = places.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        self.repeats = copies.map(|pair| pair[1].1).collect();
        self.places = places.into_iter().collect();
    }

    /// Adds a tune at the next position.
    pub fn push_tune(&mut self, job: JobId, tune: ComposedTune) {
        self.note_place(tune.id, Place::Tune(self.tunes.len() as u32));
        self.tunes.push((job, tune));
    }

    fn note_place(&mut self, id: EntryId, place: Place) {
        if self.places_of(id).next().is_some() {
            self.repeats.insert(place);
        }
        self.places.insert((id, place));
    }

    pub(super) fn is_repeat(&self, place: Place) -> bool {
        self.repeats.contains(&place)
    }

    /// Where each copy of an entry stands.
    pub fn places_of(&self, id: EntryId) -> impl Iterator<Item = Place> {
        self.places_within(id..=id).map(|(_, place)| place)
    }

    pub(super) fn places_within(
        &self,
        ids: RangeInclusive<EntryId>,
    ) -> impl Iterator<Item = (EntryId, Place)> {
        self.places
            .range((*ids.start(), Place::Sound(0))..=(*ids.end(), Place::Tune(u32::MAX)))
            .copied()
    }

    pub(super) fn entry(&self, archive: &Name, place: Place, stars: &Stars) -> Entry {
        let content = match place {
            Place::Sound(at) => Content::Sound(self.sounds.profiles()[at as usize].clone(), None),
            Place::Tune(at) => Content::Tune(self.tunes[at as usize].1.clone()),
        };
        Entry {
            archive: archive.clone(),
            job: self.job_at(place),
            content,
            starred: stars.contains(&self.id_at(place)),
        }
    }

    /// The id of the entry at `place`.
    pub fn id_at(&self, place: Place) -> EntryId {
        match place {
            Place::Sound(at) => self.sounds.profiles()[at as usize].id,
            Place::Tune(at) => self.tunes[at as usize].1.id,
        }
    }

    /// The parent of the entry at `place`, if it is a sound that has one.
    pub fn parent_at(&self, place: Place) -> Option<EntryId> {
        if let Place::Sound(at) = place { self.sounds.profiles()[at as usize].parent } else { None }
    }

    /// What a job's digest covers of the entry at `place`, besides its id.
    pub fn text_at(&self, place: Place) -> &str {
        if let Place::Tune(at) = place { &self.tunes[at as usize].1.abc } else { "" }
    }

    /// Every place, in order.
    pub fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let tunes = 0..self.tunes.len() as u32;
        (0..self.sounds.len()).map(Place::Sound).chain(tunes.map(Place::Tune))
    }

    /// The archive less the entries at the ascending `places`.
    pub(super) fn without(self, places: &[Place]) -> Self {
        let stays = |place: Place| places.binary_search(&place).is_err();
        let mut rest = Self::default();
        for ((profile, job), at) in
            self.sounds.into_profiles().into_iter().zip(self.sound_jobs).zip(0..)
        {
            if stays(Place::Sound(at)) {
                rest.load_sound(job, profile);
            }
        }
        rest.index_ids();
        for ((job, tune), at) in self.tunes.into_iter().zip(0..) {
            if stays(Place::Tune(at)) {
                rest.push_tune(job, tune);
            }
        }
        rest
    }

    /// The job that found the entry at `place`.
    pub fn job_at(&self, place: Place) -> JobId {
        match place {
            Place::Sound(at) => self.sound_jobs[at as usize],
            Place::Tune(at) => self.tunes[at as usize].0,
        }
    }

    /// Whether a tune is a near twin of this one, of those whose position and job `count`.
    pub fn has_twin(&mut self, sketch: &Sketch, count: impl Fn(u32, JobId) -> bool) -> bool {
        for (_, tune) in &self.tunes[self.sketches.added() as usize..] {
            self.sketches.add(&tune.sketch);
        }
        self.sketches.candidates(sketch).any(|at| {
            let (job, tune) = &self.tunes[at as usize];
            sketch.is_twin_of(&tune.sketch) && count(at, *job)
        })
    }

    /// Whether `job` has stored `id` here.
    pub fn holds(&self, job: JobId, id: EntryId) -> bool {
        self.places_of(id).any(|place| self.job_at(place) == job)
    }

    pub(super) fn passes(&self, filter: &Filter, place: Place) -> bool {
        if let Place::Sound(at) = place
            && !filter.passes_sound(&self.sounds.profiles()[at as usize])
        {
            return false;
        }
        match filter.job {
            Some(job) => job == self.job_at(place),
            None => filter.seen_by.is_some() || !self.is_repeat(place),
        }
    }
}
