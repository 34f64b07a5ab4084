//! An archive's sounds in memory, in the order of their admission.

use tunefinch_sound::analysis::Descriptors;
use tunefinch_sound::ctrnn::Network;

use super::index::Index;
use super::metric::{THRESHOLD, point};
use super::regions::Regions;
use super::{Dynamics, Features, Method, Novelty, Profile, Sound, View};

/// Past this many thresholds, a sound is simply far from all others, which spares the search.
const HORIZON: f32 = 2.0;

/// Sounds' profiles, indexed for their nearest neighbours.
#[derive(Default)]
pub struct NoveltyArchive {
    profiles: Vec<Profile>,
    index: Index,
}

impl NoveltyArchive {
    /// By position, which is the order of admission.
    pub fn profiles(&self) -> &[Profile] {
        &self.profiles
    }

    /// Also the position of the next sound.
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
                let mut nearest = (HORIZON * THRESHOLD).powi(2);
                self.index.search(
                    &point(descriptors, features.character()),
                    view,
                    nearest,
                    |_, distance| {
                        nearest = distance;
                        distance
                    },
                );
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

    /// The positions of the `count` nearest sounds that are wanted, nearest first, with their distances.
    pub fn nearest(
        &self,
        descriptors: &Descriptors,
        character: Option<&Dynamics>,
        count: usize,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Vec<(u32, f32)> {
        let mut nearest: Vec<(u32, f32)> = Vec::new();
        let consider = |position: u32, distance: f32| {
            if is_wanted(position) {
                nearest.insert(
                    nearest.partition_point(|&(_, other)| other <= distance),
                    (position, distance),
                );
                nearest.truncate(count);
            }
            nearest
                .last()
                .filter(|_| nearest.len() == count)
                .map_or(f32::MAX, |&(_, farthest)| farthest)
        };
        self.index.search(
            &point(descriptors, character),
            &View::first(self.len()),
            f32::MAX,
            consider,
        );
        nearest.into_iter().map(|(position, distance)| (position, distance.sqrt())).collect()
    }
}

/// A worker's copy of an archive, which holds the networks too.
#[derive(Default)]
pub struct Library {
    archive: NoveltyArchive,
    networks: Vec<Network>,
    pub(crate) regions: Regions,
}

impl Library {
    /// Its profiles and their index.
    pub fn archive(&self) -> &NoveltyArchive {
        &self.archive
    }

    /// Adds the sound at the archive's next position.
    pub fn push(&mut self, sound: Sound) {
        self.regions.insert(self.archive.len(), &sound.profile.descriptors);
        self.archive.push(sound.profile);
        self.networks.push(sound.network);
    }

    /// Panics if there is no sound at `position`.
    pub fn get(&self, position: u32) -> (&Profile, &Network) {
        (&self.archive.profiles[position as usize], &self.networks[position as usize])
    }

    /// In order of position.
    pub fn into_sounds(self) -> Vec<Sound> {
        self.archive
            .profiles
            .into_iter()
            .zip(self.networks)
            .map(|(profile, network)| Sound { profile, network })
            .collect()
    }
}
