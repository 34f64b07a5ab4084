//! Hears networks on behalf of one task, and keeps the sounds that it puts forward.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use rand::{Rng, RngExt};
use tunefinch_sound::Evaluator;
use tunefinch_sound::analysis::{Analyser, Descriptors, Window};
use tunefinch_sound::ctrnn::Network;

use super::{Cell, Discover, Steering, mismatch};
use crate::EntryId;
use crate::novelty::{
    Census, Dynamics, ExtraDescriptors, Features, Library, Method, Novelty, Profile, Sound, View,
};

/// In thresholds: how far a sound may be from a favourite and still be like it.
const LIKENESS: f32 = 3.0;
/// In dB: the mismatch at which a sound's fitness has halved.
const HALF_MATCH: f32 = 8.0;
/// A sound from a scarce region is fragile, so its clones stay close.
const REVIVED_STRIDE: f32 = 0.4;
/// 1.8 dB within the frame. A sound that fades faster would fill a region that it cannot keep.
const MAX_POWER_DRIFT: f32 = 1.5;
const RENDERED_AT_ONCE: usize = 16;

/// What was heard in one network.
pub(super) struct Hearing {
    pub features: Features,
    pub novelty: Novelty,
    /// Taken only if it is novel, while its spectrum is at hand.
    pub pitch_hz: Option<f32>,
}

/// The sounds that a task measures novelty against: the archive in its view, and its own finds.
pub(super) struct Known<'a> {
    discover: &'a Discover,
    /// Locked a query at a time, since the worker adds to it while tasks run.
    library: &'a RwLock<Library>,
    view: &'a View,
    finds: Library,
    census: Census,
    favourites: Vec<(EntryId, Features)>,
}

impl<'a> Known<'a> {
    pub fn new(
        discover: &'a Discover,
        library: &'a RwLock<Library>,
        view: &'a View,
        listener: &mut Listener,
    ) -> Self {
        let census = library.read().unwrap_or_else(PoisonError::into_inner).regions.census(view);
        let networks = discover.steering.networks();
        let heard =
            |(network, (descriptors, _))| (Sound::id_of(network), Features::Audible(descriptors));
        let favourites = networks.iter().zip(listener.describe_all(networks)).map(heard).collect();
        Self { discover, library, view, finds: Library::default(), census, favourites }
    }

    /// Its id, and how far it is.
    fn nearest_favourite(&self, features: &Features) -> Option<(EntryId, f32)> {
        let distance = |own| Method::Improved.distance(features, own).distances()[0];
        self.favourites
            .iter()
            .map(|(id, own)| (*id, distance(own)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn library(&self) -> RwLockReadGuard<'a, Library> {
        self.library.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// In a match, closeness stands in for novelty, and never reaches the threshold.
    pub fn novelty(&self, features: &Features) -> Novelty {
        if let Steering::Match(target) = &self.discover.steering {
            let closeness = |heard| 0.99 / (1.0 + mismatch(target, heard) / HALF_MATCH);
            return Novelty::single(features.descriptors().map_or(0.0, closeness));
        }
        if self.nearest_favourite(features).is_some_and(|(_, distance)| distance > LIKENESS) {
            return Novelty::single(0.0);
        }
        let in_archive =
            self.library().archive().novelty(&self.discover.method, features, self.view);
        let finds = self.finds.archive();
        in_archive.nearer(finds.novelty(&self.discover.method, features, &View::first(finds.len())))
    }

    /// Keeps `cell` as a candidate, unless a find is too like it or the task has its fill.
    pub fn put_forward(
        &mut self,
        cell: &mut Cell,
        descriptors: Descriptors,
        pitch_hz: Option<f32>,
    ) -> bool {
        let finds = self.finds.archive();
        let has_room = (finds.len() as usize) < self.discover.max_finds();
        let is_wanted = self.discover.steering.admits_twins()
            || finds.is_novel(&self.discover.method, &cell.features, &View::first(finds.len()));
        if !has_room || !is_wanted {
            return false;
        }
        let id = Sound::id_of(&cell.network);
        let paper =
            if let Features::Paper(paper) = cell.features { Some(Box::new(paper)) } else { None };
        let parent =
            cell.lineage.replace(id).or_else(|| Some(self.nearest_favourite(&cell.features)?.0));
        let character = cell.features.character().copied().map(Box::new);
        let profile = Profile { id, parent, descriptors, pitch_hz, paper, character };
        self.finds.push(Sound { profile, network: cell.network.clone() });
        true
    }

    /// A known sound of the job's shape as a cell, if a draw finds one: from where sounds are
    /// scarce, or in a steered search from the task's own finds.
    pub fn draw_cell(&self, rng: &mut impl Rng) -> Option<Cell> {
        let (library, is_free) = (self.library(), self.discover.steering == Steering::Free);
        let (profile, network) = match is_free
            .then(|| library.regions.draw_scarce(&self.census, self.view, rng))
            .flatten()
        {
            Some(position) => library.get(position),
            None if self.finds.archive().is_empty() => return None,
            None => self.finds.get(rng.random_range(0..self.finds.archive().len())),
        };
        let cell = || Cell {
            network: network.clone(),
            features: profile.features(),
            lineage: Some(profile.id),
            barren: 0,
            stride: REVIVED_STRIDE,
        };
        (network.shape() == self.discover.shape).then(cell)
    }

    /// Up to `most` of the finds: those that lie where sounds are scarcest.
    pub fn into_candidates(self, most: usize) -> Vec<Sound> {
        self.census.scarcest(self.finds.into_sounds(), most)
    }
}

/// The buffers for rendering and analysis.
#[derive(Default)]
pub(super) struct Listener {
    evaluator: Evaluator,
    analyser: Analyser,
}

impl Listener {
    /// One evaluation for each network.
    pub fn hear(&mut self, networks: &[Network], known: &Known<'_>) -> Vec<Hearing> {
        let is_paper = match known.discover.method {
            Method::Lively(senses) => return self.hear_character(networks, senses, known),
            ref method => method.is_paper(),
        };
        self.evaluator.evaluate(networks, |frame| {
            let spectrum = if is_paper {
                Some(self.analyser.spectrum(frame, Window::Hamming))
            } else {
                self.analyser.steady_spectrum(frame, MAX_POWER_DRIFT)
            };
            let features = match spectrum {
                Some(spectrum) if is_paper => Features::Paper(spectrum.paper_features()),
                Some(spectrum) => {
                    spectrum.audible_descriptors().map_or(Features::Inaudible, Features::Audible)
                }
                None => Features::Inaudible,
            };
            let novelty = known.novelty(&features);
            let pitch_hz = match (&features, spectrum) {
                (Features::Audible(descriptors), Some(spectrum)) if novelty.is_novel() => {
                    spectrum.fundamental_hz(descriptors)
                }
                _ => None,
            };
            Hearing { features, novelty, pitch_hz }
        })
    }

    /// Only those that sound at all are rendered further.
    fn hear_character(
        &mut self,
        networks: &[Network],
        senses: ExtraDescriptors,
        known: &Known<'_>,
    ) -> Vec<Hearing> {
        let described = self.describe_all(networks);
        // A sound that pulses is not steady within a frame, so that part of the gate is left out.
        let usable: Vec<_> = networks
            .iter()
            .zip(&described)
            .map(|(network, &(heard, _))| (network, heard))
            .filter(|(_, heard)| heard.is_usable())
            .collect();
        let mut characters = Vec::new();
        usable.chunks(RENDERED_AT_ONCE).for_each(|group| {
            characters.extend(Dynamics::measure(group, senses, &mut self.analyser))
        });
        let mut characters = characters.into_iter();
        let hear = |(heard, pitch_hz): (Descriptors, Option<f32>)| {
            let character = heard.is_usable().then(|| characters.next()).flatten();
            let features = character
                .map_or(Features::Inaudible, |character| Features::Lively(heard, character));
            Hearing { features, novelty: known.novelty(&features), pitch_hz }
        };
        described.into_iter().map(hear).collect()
    }

    /// The descriptors and pitch that every entry is filed under, whichever method found it.
    pub fn describe(&mut self, network: &Network) -> (Descriptors, Option<f32>) {
        self.describe_all(std::slice::from_ref(network)).remove(0)
    }

    pub fn describe_all(&mut self, networks: &[Network]) -> Vec<(Descriptors, Option<f32>)> {
        let describe = |frame: &[f32]| {
            let spectrum = self.analyser.spectrum(frame, Window::Hann);
            let descriptors = spectrum.descriptors();
            (descriptors, spectrum.fundamental_hz(&descriptors))
        };
        self.evaluator.evaluate(networks, describe)
    }
}
