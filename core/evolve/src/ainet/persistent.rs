//! The paper's persistent population as one task sees it: the archive in view, and its own finds.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use rand::{Rng, RngExt};
use tunefinch_sound::ctrnn::Network;

use super::extractor::{Description, FeatureExtractor};
use super::policy::{Admission, Objective, Policy, Refill};
use super::{Cell, mismatch};
use crate::EntryId;
use crate::novelty::{Census, Features, Library, Method, Novelty, Profile, Sound, View};

/// In thresholds: how far a sound may be from a favourite and still be like it.
const LIKENESS: f32 = 3.0;
/// In dB: the mismatch at which a sound's closeness has halved.
const HALF_MATCH: f32 = 8.0;
/// The closeness of a perfect match, which is just short of the threshold of novelty.
const PERFECT_MATCH: f32 = 0.99;
/// A sound from a scarce region is fragile, so the clones of a drawn cell stay close to it.
const DRAWN_STEP_SCALE: f32 = 0.4;

struct Favourite {
    id: EntryId,
    features: Features,
}

/// The sounds that a task measures novelty against.
pub(super) struct PersistentPopulation<'a> {
    policy: &'a Policy<'a>,
    /// It is locked a query at a time, since the worker adds to it while tasks run.
    library: &'a RwLock<Library>,
    view: &'a View,
    census: Census,
    finds: Library,
    favourites: Vec<Favourite>,
}

fn read(library: &RwLock<Library>) -> RwLockReadGuard<'_, Library> {
    library.read().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> PersistentPopulation<'a> {
    pub fn new(
        policy: &'a Policy<'a>,
        library: &'a RwLock<Library>,
        view: &'a View,
        extractor: &mut FeatureExtractor,
    ) -> Self {
        let census = read(library).regions().census(view);
        let favourite = |(network, description): (&Network, Description)| Favourite {
            id: Sound::id_of(network),
            features: Features::Audible(description.descriptors),
        };
        let descriptions = extractor.describe_all(policy.favourites);
        let favourites = policy.favourites.iter().zip(descriptions).map(favourite).collect();
        Self { policy, library, view, census, finds: Library::default(), favourites }
    }

    /// The id of the nearest favourite, and its distance in thresholds.
    fn nearest_favourite(&self, features: &Features) -> Option<(EntryId, f32)> {
        let distance = |other| Method::Improved.distance(features, other).distances()[0];
        self.favourites
            .iter()
            .map(|favourite| (favourite.id, distance(&favourite.features)))
            .min_by(|(_, a), (_, b)| a.total_cmp(b))
    }

    /// What cells are ranked by. In a match, closeness stands in for novelty.
    pub fn novelty(&self, features: &Features) -> Novelty {
        if let Objective::Closeness(target) = &self.policy.objective {
            let closeness = |own| PERFECT_MATCH / (1.0 + mismatch(target, own) / HALF_MATCH);
            return Novelty::single(features.descriptors().map_or(0.0, closeness));
        }
        if self.nearest_favourite(features).is_some_and(|(_, distance)| distance > LIKENESS) {
            return Novelty::single(0.0);
        }
        let method = self.policy.method;
        let finds = self.finds.archive();
        let in_archive = read(self.library).archive().novelty(method, features, self.view);
        in_archive.nearer(finds.novelty(method, features, &View::first(finds.len())))
    }

    /// Adds `cell` to the finds, unless one of them is too like it or the task has its fill.
    /// Returns whether it was added.
    pub fn put_forward(&mut self, cell: &mut Cell, description: Description) -> bool {
        let finds = self.finds.archive();
        if finds.len() as usize >= self.policy.most_finds {
            return false;
        }
        let admits_twins = matches!(self.policy.rules.admission, Admission::FittestOfTask(_));
        if !admits_twins
            && !finds.is_novel(self.policy.method, &cell.features, &View::first(finds.len()))
        {
            return false;
        }
        let id = Sound::id_of(&cell.network);
        let favourite = || self.nearest_favourite(&cell.features).map(|(id, _)| id);
        let profile = Profile {
            id,
            parent: cell.lineage.or_else(favourite),
            descriptors: description.descriptors,
            pitch_hz: description.pitch_hz,
            paper: cell.features.paper().copied().map(Box::new),
            dynamics: cell.features.dynamics().copied().map(Box::new),
        };
        cell.lineage = Some(id);
        self.finds.push(Sound { profile, network: cell.network.clone() });
        true
    }

    /// One of its sounds as a cell, from where the policy refills. `None` if there is none to
    /// draw, or the one drawn is not of the job's shape.
    pub fn draw_cell(&self, rng: &mut impl Rng) -> Option<Cell> {
        if self.policy.rules.refill == Refill::ScarceRegions {
            let library = read(self.library);
            if let Some(position) = library.regions().draw_scarce(&self.census, self.view, rng) {
                return self.cell_at(&library, position);
            }
        }
        match self.finds.archive().len() {
            0 => None,
            count => self.cell_at(&self.finds, rng.random_range(0..count)),
        }
    }

    fn cell_at(&self, library: &Library, position: u32) -> Option<Cell> {
        let (profile, network) = library.get(position);
        if network.shape() != self.policy.genome.shape {
            return None;
        }
        Some(Cell {
            network: network.clone(),
            features: profile.features(),
            lineage: Some(profile.id),
            idle_generations: 0,
            step_scale: DRAWN_STEP_SCALE,
        })
    }

    /// Up to `most` of the finds: those that lie where sounds are scarcest.
    pub fn into_candidates(self, most: usize) -> Vec<Sound> {
        self.census.scarcest(self.finds.into_sounds(), most)
    }
}
