//! Hears networks on behalf of one task, and keeps the sounds that it puts forward.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use rand::{Rng, RngExt};
use tunefinch_sound::Evaluator;
use tunefinch_sound::analysis::{Analyser, Descriptors, Window};
use tunefinch_sound::ctrnn::Network;

use super::{Cell, Discover};
use crate::novelty::{Features, Library, Novelty, Profile, Sound, View};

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
}

impl<'a> Known<'a> {
    pub fn new(discover: &'a Discover, library: &'a RwLock<Library>, view: &'a View) -> Self {
        Self { discover, library, view, finds: Library::default() }
    }

    fn library(&self) -> RwLockReadGuard<'a, Library> {
        self.library.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn novelty(&self, features: &Features) -> Novelty {
        let in_archive =
            self.library().archive().novelty(&self.discover.method, features, self.view);
        in_archive.nearer(self.novelty_among_finds(features))
    }

    fn novelty_among_finds(&self, features: &Features) -> Novelty {
        let finds = self.finds.archive();
        finds.novelty(&self.discover.method, features, &View::first(finds.len()))
    }

    /// Keeps `cell` as a candidate, unless a find is too like it or the task has its fill.
    pub fn put_forward(
        &mut self,
        cell: &mut Cell,
        descriptors: Descriptors,
        pitch_hz: Option<f32>,
    ) -> bool {
        let has_room = (self.finds.archive().len() as usize) < self.discover.max_candidates();
        if !has_room || !self.novelty_among_finds(&cell.features).is_novel() {
            return false;
        }
        let id = Sound::id_of(&cell.network);
        let paper =
            if let Features::Paper(paper) = cell.features { Some(Box::new(paper)) } else { None };
        let profile =
            Profile { id, parent: cell.lineage.replace(id), descriptors, pitch_hz, paper };
        self.finds.push(Sound { profile, network: cell.network.clone() });
        true
    }

    /// A known sound of the job's shape as a cell, if a draw finds one.
    pub fn draw_cell(&self, rng: &mut impl Rng) -> Option<Cell> {
        let index = rng.random_range(0..(self.view.len() + self.finds.archive().len()).max(1));
        let library = self.library();
        let (profile, network) = match self.view.nth(index) {
            Some(position) => library.get(position),
            None if self.finds.archive().is_empty() => return None,
            None => self.finds.get(index - self.view.len()),
        };
        let cell = || Cell {
            network: network.clone(),
            features: profile.features(),
            lineage: Some(profile.id),
            barren: 0,
        };
        (network.shape() == self.discover.shape).then(cell)
    }

    pub fn into_finds(self) -> Vec<Sound> {
        self.finds.into_sounds()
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
        let is_paper = known.discover.method.is_paper();
        self.evaluator.evaluate(networks, |frame| {
            let spectrum = self
                .analyser
                .spectrum(frame, if is_paper { Window::Hamming } else { Window::Hann });
            let features = if is_paper {
                Features::Paper(spectrum.paper_features())
            } else {
                spectrum.audible_descriptors().map_or(Features::Inaudible, Features::Audible)
            };
            let novelty = known.novelty(&features);
            let pitch_hz = match &features {
                Features::Audible(descriptors) if novelty.is_novel() => {
                    spectrum.fundamental_hz(descriptors)
                }
                _ => None,
            };
            Hearing { features, novelty, pitch_hz }
        })
    }

    /// The descriptors and pitch that every entry is filed under, whichever method found it.
    pub fn describe(&mut self, network: &Network) -> (Descriptors, Option<f32>) {
        let describe = |frame: &[f32]| {
            let spectrum = self.analyser.spectrum(frame, Window::Hann);
            let descriptors = spectrum.descriptors();
            (descriptors, spectrum.fundamental_hz(&descriptors))
        };
        self.evaluator.evaluate(std::slice::from_ref(network), describe).remove(0)
    }
}
