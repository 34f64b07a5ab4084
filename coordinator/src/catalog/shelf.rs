//! One archive's entries in memory, and where each stands.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{NoveltyArchive, Profile};
use tunefinch_evolve::{EntryId, JobId, Name};
use tunefinch_proto::{Content, Entry, Filter};
use tunefinch_tune::style::{Sketch, SketchIndex};

/// One named archive.
#[derive(Default)]
pub struct Shelf {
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

impl Shelf {
    pub fn sounds(&self) -> &NoveltyArchive {
        &self.sounds
    }

    pub fn tunes(&self) -> &[(JobId, ComposedTune)] {
        &self.tunes
    }

    pub fn push_sound(&mut self, job: JobId, profile: Profile) {
        self.note_place(profile.id, Place::Sound(self.sounds.len()));
        self.sounds.push(profile);
        self.sound_jobs.push(job);
    }

    pub fn push_tune(&mut self, job: JobId, tune: ComposedTune) {
        self.note_place(tune.id, Place::Tune(self.tunes.len() as u32));
        self.tunes.push((job, tune));
    }

    fn note_place(&mut self, id: EntryId, place: Place) {
        if self.places_of(id..=id).next().is_some() {
            self.repeats.insert(place);
        }
        self.places.insert((id, place));
    }

    pub(super) fn is_repeat(&self, place: Place) -> bool {
        self.repeats.contains(&place)
    }

    pub fn places_of(
        &self,
        ids: RangeInclusive<EntryId>,
    ) -> impl Iterator<Item = (EntryId, Place)> {
        self.places
            .range((*ids.start(), Place::Sound(0))..=(*ids.end(), Place::Tune(u32::MAX)))
            .copied()
    }

    pub(super) fn entry(&self, archive: &Name, place: Place, stars: &Stars) -> Entry {
        let (job, content) = match place {
            Place::Sound(at) => (
                self.sound_jobs[at as usize],
                Content::Sound(self.sounds.profiles()[at as usize].clone(), None),
            ),
            Place::Tune(at) => {
                (self.tunes[at as usize].0, Content::Tune(self.tunes[at as usize].1.clone()))
            }
        };
        Entry {
            archive: archive.clone(),
            job,
            content,
            starred: stars.contains(&self.id_at(place)),
        }
    }

    pub(super) fn id_at(&self, place: Place) -> EntryId {
        match place {
            Place::Sound(at) => self.sounds.profiles()[at as usize].id,
            Place::Tune(at) => self.tunes[at as usize].1.id,
        }
    }

    fn job_at(&self, place: Place) -> JobId {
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
        self.sketches.suspects(sketch).any(|at| {
            let (job, tune) = &self.tunes[at as usize];
            sketch.is_twin_of(&tune.sketch) && count(at, *job)
        })
    }

    /// Whether `job` has stored `id` here.
    pub fn holds(&self, job: JobId, id: EntryId) -> bool {
        self.places_of(id..=id).any(|(_, place)| self.job_at(place) == job)
    }

    pub(super) fn passes(&self, filter: &Filter, place: Place) -> bool {
        filter.job.map_or_else(|| !self.is_repeat(place), |job| job == self.job_at(place))
            && match place {
                Place::Sound(at) => filter.passes_sound(&self.sounds.profiles()[at as usize]),
                Place::Tune(_) => true,
            }
    }
}
