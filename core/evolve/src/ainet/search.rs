//! One task of a sound search: generations of opt-aiNet until its evaluations are spent.

use std::cell::RefCell;
use std::sync::RwLock;

use rand::Rng;
use rand::rngs::ChaCha8Rng;
use tunefinch_sound::ctrnn::Network;
use tunefinch_tune::CalledOff;

use super::extractor::{Description, FeatureExtractor};
use super::persistent::PersistentPopulation;
use super::policy::Policy;
use super::steps::Search;
use super::{Cell, Population};
use crate::jobs::Discover;
use crate::novelty::{Library, Profile, Sound, View};

thread_local! {
    /// The buffers are large, so a thread keeps them from one task to the next.
    static EXTRACTOR: RefCell<FeatureExtractor> = RefCell::default();
}

/// What one task of a sound search starts from.
pub struct Start<'a> {
    /// The island as its last task left it, or the default for a new island.
    pub population: Population,
    /// The emigrants of the island before this one in the ring. It is `None` if there is no such
    /// island or it has not yet run, and empty if it has just restarted. The two give different
    /// results, since any migration reorders the cells.
    pub migrants: Option<&'a [Cell]>,
    /// The archive's sounds that novelty is measured against.
    pub view: &'a View,
    /// The task spends exactly this many.
    pub evaluations: u64,
    /// The most sounds that the task may return.
    pub most_candidates: usize,
    /// The task's only source of chance.
    pub rng: ChaCha8Rng,
}

/// Runs one task of a sound search, and returns the island and its candidates for the archive.
/// `library` must hold all of the task's view.
pub fn advance(
    discover: &Discover,
    start: Start<'_>,
    library: &RwLock<Library>,
    is_called_off: &dyn Fn() -> bool,
) -> Result<(Population, Vec<Sound>), CalledOff> {
    let policy = &Policy::of(discover);
    EXTRACTOR.with_borrow_mut(|extractor| {
        let mut search = Search {
            policy,
            population: start.population,
            persistent: PersistentPopulation::new(policy, library, start.view, extractor),
            extractor,
            rng: start.rng,
            is_called_off,
        };
        if let Some(migrants) = start.migrants {
            search.population.immigrate(migrants);
        }
        let mut left = start.evaluations as usize;
        while left > 0 {
            left -= search.generation(left)?;
        }
        search.admit_fittest_of_task();
        Ok((search.population, search.persistent.into_candidates(start.most_candidates)))
    })
}

/// Describes `networks` as they are, with no search, at one evaluation each.
pub fn import(
    networks: &[Network],
    is_called_off: &dyn Fn() -> bool,
) -> Result<Vec<Sound>, CalledOff> {
    let descriptions =
        EXTRACTOR.with_borrow_mut(|extractor| extractor.describe_until(networks, is_called_off))?;
    let sound = |(network, description): (&Network, Description)| {
        let profile = Profile {
            id: Sound::id_of(network),
            parent: None,
            descriptors: description.descriptors,
            pitch_hz: description.pitch_hz,
            paper: None,
            dynamics: None,
        };
        Sound { profile, network: network.clone() }
    };
    Ok(networks.iter().zip(descriptions).map(sound).collect())
}

/// A network such as the search starts from: of its shape, with uniform genes.
pub fn random_network(discover: &Discover, rng: &mut impl Rng) -> Network {
    Policy::of(discover).genome.random(rng)
}
