//! An archive's sounds in memory, in the order of their admission.

use tunefinch_sound::analysis::Descriptors;

use super::features::point;
use super::index::Index;
use super::method::THRESHOLD;
use super::{Dynamics, Features, Method, Novelty, Profile, View};

/// Past this many thresholds, a sound is simply far from all others, which spares the search.
const HORIZON: f32 = 2.0;

/// Sounds' profiles, indexed for their nearest neighbours.
#[derive(Default)]
pub struct NoveltyArchive {
    profiles: Vec<Profile>,
    index: Index,
}

impl NoveltyArchive {
    /// The profiles by position, which is the order of admission.
    pub fn profiles(&self) -> &[Profile] {
        &self.profiles
    }

    pub(super) fn into_profiles(self) -> Vec<Profile> {
        self.profiles
    }

    /// How many sounds it has, which is also the position of the next sound.
    pub fn len(&self) -> u32 {
        self.profiles.len() as u32
    }

    /// Whether it has no sounds.
    pub fn is_empty(&self) -> bool {
        self.profiles.is_empty()
    }

    /// Adds a sound, however like others it is.
    pub fn push(&mut self, profile: Profile) {
        self.index.insert(self.len(), &profile.point());
        self.profiles.push(profile);
    }

    /// The distance to the nearest sound in `view`, by each of the method's metrics.
    pub fn novelty(&self, method: &Method, features: &Features, view: &View) -> Novelty {
        match features {
            Features::Inaudible => method.uniform(0.0),
            Features::Audible(descriptors) | Features::Lively(descriptors, _) => {
                let point = point(descriptors, features.dynamics());
                let mut nearest = (HORIZON * THRESHOLD).powi(2);
                self.index.search(&point, view, nearest, |_, distance| {
                    nearest = distance;
                    distance
                });
                Novelty::single(nearest.sqrt() / THRESHOLD)
            }
            Features::Paper(_) => {
                let distances = view
                    .positions()
                    .map(|at| method.distance(features, &self.profiles[at as usize].features()));
                distances.fold(method.uniform(f32::MAX), Novelty::nearer)
            }
        }
    }

    /// Whether nothing in `view` is within the threshold. It is several times faster than asking
    /// how far the nearest is.
    pub fn is_novel(&self, method: &Method, features: &Features, view: &View) -> bool {
        let Some(point) = features.point() else {
            return self.novelty(method, features, view).is_novel();
        };
        let mut is_novel = true;
        self.index.search(&point, view, THRESHOLD.powi(2), |_, _| {
            is_novel = false;
            0.0
        });
        is_novel
    }

    /// The positions of the `count` nearest sounds that are wanted, nearest first, each with its
    /// distance.
    pub fn nearest(
        &self,
        descriptors: &Descriptors,
        dynamics: Option<&Dynamics>,
        count: usize,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Vec<(u32, f32)> {
        let mut nearest: Vec<(u32, f32)> = Vec::new();
        let consider = |position: u32, distance: f32| {
            if is_wanted(position) {
                let rank = nearest.partition_point(|&(_, other)| other <= distance);
                nearest.insert(rank, (position, distance));
                nearest.truncate(count);
            }
            match nearest.last() {
                Some(&(_, farthest)) if nearest.len() == count => farthest,
                _ => f32::MAX,
            }
        };
        let point = point(descriptors, dynamics);
        self.index.search(&point, &View::first(self.len()), f32::MAX, consider);
        nearest.into_iter().map(|(position, distance)| (position, distance.sqrt())).collect()
    }
}
