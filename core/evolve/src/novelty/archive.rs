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

    /// The profiles by position, without their index.
    pub fn into_profiles(self) -> Vec<Profile> {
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
            Features::Audible(descriptors) | Features::Extended(descriptors, _) => {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::novelty::Metric;
    use crate::novelty::fixtures::{along, rng, scattered, sound};
    use tunefinch_sound::analysis::PaperFeatures;

    /// Enough sounds for the index to split several times.
    fn scattered_archive() -> NoveltyArchive {
        let rng = &mut rng(1);
        let mut archive = NoveltyArchive::default();
        for _ in 0..1000 {
            archive.push(sound(scattered(rng)).profile);
        }
        archive
    }

    /// In thresholds, without the index.
    fn distance(archive: &NoveltyArchive, position: u32, features: &Features) -> f32 {
        let other = archive.profiles()[position as usize].features();
        Method::Improved.distance(features, &other).distances()[0]
    }

    #[test]
    fn novelty_agrees_with_brute_force_over_the_view() {
        let archive = scattered_archive();
        let mut view = View::first(300).since(50);
        view.extend(700..900);
        let rng = &mut rng(2);
        let mut novel = 0;
        for _ in 0..200 {
            let features = Features::Audible(scattered(rng));
            let distances = view.positions().map(|at| distance(&archive, at, &features));
            let plain = distances.fold(HORIZON, f32::min);

            let indexed = archive.novelty(&Method::Improved, &features, &view);
            assert!((indexed.distances()[0] - plain).abs() < 1e-5);
            assert_eq!(archive.is_novel(&Method::Improved, &features, &view), plain >= 1.0);
            novel += usize::from(plain >= 1.0);
        }
        assert!((20..180).contains(&novel), "{novel} would leave one verdict untested");
    }

    #[test]
    fn the_nearest_wanted_sounds_agree_with_brute_force() {
        let archive = scattered_archive();
        let is_wanted = |position: u32| position % 3 == 1;
        let rng = &mut rng(2);
        for _ in 0..20 {
            let descriptors = scattered(rng);
            let distance = |at| distance(&archive, at, &Features::Audible(descriptors));
            let mut plain: Vec<u32> = (0..archive.len()).filter(|&at| is_wanted(at)).collect();
            plain.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));

            let nearest = archive.nearest(&descriptors, None, 7, is_wanted);
            assert_eq!(nearest.iter().map(|&(at, _)| at).collect::<Vec<_>>(), plain[..7]);
            assert!((nearest[0].1 - THRESHOLD * distance(plain[0])).abs() < 1e-4);
        }
    }

    #[test]
    fn an_inaudible_network_is_not_novel_even_in_an_empty_archive() {
        let is_novel = |features| {
            NoveltyArchive::default().is_novel(&Method::Improved, &features, &View::default())
        };
        assert!(!is_novel(Features::Inaudible));
        assert!(is_novel(Features::Audible(along(0.0))));
    }

    #[test]
    fn each_of_the_papers_metrics_has_its_own_nearest_neighbour() {
        let paper = |dominant_hz, centroid_hz| PaperFeatures {
            dominant_hz,
            centroid_hz,
            ..PaperFeatures::default()
        };
        let mut archive = NoveltyArchive::default();
        for features in [paper(101.0, 900.0), paper(300.0, 510.0), paper(100.0, 500.0)] {
            archive.push(Profile { paper: Some(Box::new(features)), ..sound(along(0.0)).profile });
        }
        let method = Method::Paper(vec![Metric::Dominant, Metric::Centroid]);

        let novelty =
            archive.novelty(&method, &Features::Paper(paper(100.0, 500.0)), &View::first(2));

        assert_eq!(novelty.distances(), [0.5, 2.0]);
        assert!(!novelty.is_novel());
    }
}
