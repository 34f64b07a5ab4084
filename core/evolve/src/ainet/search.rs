//! The opt-aiNet loop that both methods share. Step numbers are the paper's.

use std::cell::RefCell;
use std::sync::RwLock;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use tunefinch_sound::ctrnn::Network;

use super::fitness::{fittest_first, summed_ranks};
use super::listener::{Known, Listener};
use super::mutation::{adapted_stride, mutated_clone, random_network};
use super::settings::Rules;
use super::{Cell, Discover, Population, Steering};
use crate::novelty::{Features, Library, Novelty, Profile, Sound, View};

/// Mean novelty that rises by less than this share has stagnated.
const STAGNATION: f32 = 0.01;
/// Under the improved method, a cell that is barren for this long makes way for another.
const STALE_AFTER: u32 = 2;
/// A match closes in by many small steps, so its cells get longer.
const MATCH_STALE_AFTER: u32 = 15;
/// In thresholds: how alike its cells may be, since they all head one way.
const MATCH_SPACING: f32 = 0.2;
/// The cells that a match puts forward after each task.
const MATCHES_KEPT: usize = 4;

thread_local! {
    static LISTENER: RefCell<Listener> = RefCell::default();
}

/// What one task of a sound search starts from.
pub struct Start<'a> {
    /// The island as its last task left it, or the default for a new island.
    pub population: Population,
    /// The emigrants of the island before this one in the ring.
    pub migrants: &'a [Cell],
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
) -> (Population, Vec<Sound>) {
    LISTENER.with_borrow_mut(|listener| evolve(discover, start, library, listener))
}

/// Describes `networks` as they are, with no search, at one evaluation each.
pub fn import(networks: &[Network]) -> Vec<Sound> {
    let described = LISTENER.with_borrow_mut(|listener| listener.describe_all(networks));
    let file = |(network, (descriptors, pitch_hz)): (&Network, _)| {
        let profile = Profile {
            id: Sound::id_of(network),
            parent: None,
            descriptors,
            pitch_hz,
            paper: None,
            character: None,
        };
        Sound { profile, network: network.clone() }
    };
    networks.iter().zip(described).map(file).collect()
}

fn evolve(
    discover: &Discover,
    start: Start<'_>,
    library: &RwLock<Library>,
    listener: &mut Listener,
) -> (Population, Vec<Sound>) {
    let mut search = Search {
        discover,
        rules: discover.rules(),
        rng: start.rng,
        known: Known::new(discover, library, start.view, listener),
        population: start.population,
    };
    if !start.migrants.is_empty() {
        search.welcome(start.migrants);
    }
    let mut left = start.evaluations as usize;
    while left > 0 {
        left -= search.generation(listener, left);
    }
    if search.is_match() {
        search.put_forward_closest(listener);
    }
    (search.population, search.known.into_candidates(start.most_candidates))
}

struct Search<'a> {
    discover: &'a Discover,
    rules: Rules,
    rng: ChaCha8Rng,
    known: Known<'a>,
    population: Population,
}

/// A parent and its clones, with the novelty of each.
#[derive(Default)]
struct SubPopulation {
    cells: Vec<Cell>,
    novelties: Vec<Novelty>,
    fruitful: bool,
}

impl Search<'_> {
    fn is_match(&self) -> bool {
        matches!(self.discover.steering, Steering::Match(_))
    }

    fn put_forward_closest(&mut self, listener: &mut Listener) {
        for index in
            fittest_first(&self.novelties(&self.population.cells)).into_iter().take(MATCHES_KEPT)
        {
            let cell = &mut self.population.cells[index];
            if cell.features != Features::Inaudible
                && cell.lineage != Some(Sound::id_of(&cell.network))
            {
                let (descriptors, pitch_hz) = listener.describe(&cell.network);
                self.known.put_forward(cell, descriptors, pitch_hz);
            }
        }
    }
    /// Migrants take the places of the cells that have been barren longest.
    fn welcome(&mut self, migrants: &[Cell]) {
        let cells = &mut self.population.cells;
        cells.sort_by_key(|cell| cell.barren);
        cells.iter_mut().rev().zip(migrants).for_each(|(cell, migrant)| cell.clone_from(migrant));
    }

    /// Returns the evaluations spent, which is at least one and at most `budget`.
    fn generation(&mut self, listener: &mut Listener, budget: usize) -> usize {
        if self.population.cells.is_empty() && self.population.newcomers.is_empty() {
            self.add_random(self.rules.first_cells); // Step 1.
        }
        let parents = std::mem::take(&mut self.population.cells);
        let novelties = self.novelties(&parents); // Steps 2a and 7.
        let (homes, networks) = self.breed(&parents, &summed_ranks(&novelties), budget);
        let spent = networks.len();

        let start = |(cell, novelty)| SubPopulation {
            cells: vec![cell],
            novelties: vec![novelty],
            fruitful: false,
        };
        let mut families: Vec<SubPopulation> =
            parents.into_iter().zip(novelties).map(start).collect();
        let hearings = listener.hear(&networks, &self.known);
        for (((home, stride), network), hearing) in homes.into_iter().zip(networks).zip(hearings) {
            families.resize_with(families.len().max(home + 1), SubPopulation::default);
            let family = &mut families[home];
            let (lineage, barren) =
                family.cells.first().map_or((None, 0), |parent| (parent.lineage, parent.barren));
            let mut cell = Cell { network, features: hearing.features, lineage, barren, stride };
            // The improved method admits every novel clone, where the paper keeps one a restart.
            if let Some(&descriptors) = hearing.features.descriptors()
                && hearing.novelty.is_novel()
            {
                family.fruitful |= self.known.put_forward(&mut cell, descriptors, hearing.pitch_hz);
            }
            family.fruitful |= self.is_match()
                && family
                    .novelties
                    .first()
                    .is_some_and(|parent| hearing.novelty.distances() > parent.distances());
            family.cells.push(cell);
            family.novelties.push(hearing.novelty);
        }

        let (cells, novelties): (Vec<_>, Vec<_>) =
            families.into_iter().map(SubPopulation::fittest).unzip(); // Step 2d.
        self.population.cells = cells;
        let order = fittest_first(&novelties); // Step 3.
        if self.is_match() {
            // The closest is never given up.
            self.population.cells[order[0]].barren = 0;
        }
        // Ranks are relative to the population, so it is distance that decides admission.
        let most_novel = order.iter().copied().find(|&cell| novelties[cell].is_novel());
        if let Some(best) = most_novel.filter(|_| self.discover.method.is_paper()) {
            self.admit_and_restart(best, listener);
        } else if self.has_stagnated(&novelties) {
            self.suppress(&order);
            self.replenish();
        }
        spent
    }

    fn novelties(&self, cells: &[Cell]) -> Vec<Novelty> {
        cells.iter().map(|cell| self.known.novelty(&cell.features)).collect()
    }

    /// Steps 2b and 2c: the networks to evaluate, each with the number of its sub-population and
    /// its stride. Every newcomer starts its own.
    fn breed(
        &mut self,
        parents: &[Cell],
        fitness: &[f32],
        budget: usize,
    ) -> (Vec<(usize, f32)>, Vec<Network>) {
        let newcomers = &mut self.population.newcomers;
        let arrivals = newcomers.split_off(newcomers.len().saturating_sub(budget));
        let clones = if self.discover.method.is_paper() {
            parents.len() * self.rules.clones
        } else {
            // Whatever the population's size, so that no SIMD lane runs empty.
            self.rules.most_cells * self.rules.clones - arrivals.len()
        };
        let adapts = self.is_match();
        let clone_of = |home: usize| {
            let (parent, rng) = (&parents[home], &mut self.rng);
            let stride = if adapts { adapted_stride(parent.stride, rng) } else { parent.stride };
            let clone = if self.discover.random {
                random_network(self.discover, rng)
            } else {
                mutated_clone(self.discover, &parent.network, fitness[home], stride, rng)
            };
            ((home, stride), clone)
        };
        let clones =
            (0..parents.len()).cycle().take(clones.min(budget - arrivals.len())).map(clone_of);
        clones.chain((parents.len()..).map(|home| (home, 1.0)).zip(arrivals)).unzip()
    }

    /// The paper's stopping criterion: its most novel cell joins the archive, and all starts anew.
    fn admit_and_restart(&mut self, best: usize, listener: &mut Listener) {
        let mut cell = std::mem::take(&mut self.population).cells.swap_remove(best);
        let (descriptors, pitch_hz) = listener.describe(&cell.network);
        self.known.put_forward(&mut cell, descriptors, pitch_hz);
    }

    /// Step 4. Distances are capped, so that one outlier cannot stand for the population.
    fn has_stagnated(&mut self, novelties: &[Novelty]) -> bool {
        let distances = novelties.iter().flat_map(Novelty::distances);
        let mean =
            distances.map(|distance| distance.min(2.0)).sum::<f32>() / novelties.len() as f32;
        mean <= std::mem::replace(&mut self.population.mean_novelty, mean) * (1.0 + STAGNATION)
    }

    /// Step 5: drops each cell that is too like a fitter one.
    fn suppress(&mut self, fittest_first: &[usize]) {
        let method = &self.discover.method;
        let (stale_after, spacing) =
            if self.is_match() { (MATCH_STALE_AFTER, MATCH_SPACING) } else { (STALE_AFTER, 1.0) };
        let mut kept: Vec<Cell> = Vec::new();
        for cell in fittest_first.iter().map(|&index| &self.population.cells[index]) {
            let is_like = |other: &Cell| {
                method
                    .distance(&cell.features, &other.features)
                    .distances()
                    .iter()
                    .all(|&distance| distance < spacing)
            };
            let is_stale = !method.is_paper()
                && (cell.barren >= stale_after || cell.features == Features::Inaudible);
            if !is_stale && !kept.iter().any(is_like) {
                kept.push(cell.clone());
            }
        }
        self.population.cells = kept;
    }

    /// Step 6. The improved method fills most of the room with sounds from the archive.
    fn replenish(&mut self) {
        let Population { cells, newcomers, .. } = &mut self.population;
        let random = (cells.len() as f32 * self.rules.random_share).ceil() as usize;
        // In a full population, the least fit make way.
        cells.truncate(self.rules.most_cells.saturating_sub(random + newcomers.len()));
        let room = self.rules.most_cells.saturating_sub(cells.len() + newcomers.len());
        self.add_random(random.min(room));
        if !self.discover.method.is_paper() {
            for _ in random..room {
                match self.known.draw_cell(&mut self.rng) {
                    Some(cell) => self.population.cells.push(cell),
                    None => self.add_random(1),
                }
            }
        }
    }

    /// Random networks, or where there are favourites, their mutants.
    fn add_random(&mut self, count: usize) {
        let (discover, rng) = (self.discover, &mut self.rng);
        let newcomer = |_| match discover.steering.networks().choose(rng) {
            Some(favourite) => {
                mutated_clone(discover, favourite, 1.0, adapted_stride(0.5, rng), rng)
            }
            None => random_network(discover, rng),
        };
        self.population.newcomers.extend((0..count).map(newcomer));
    }
}

impl SubPopulation {
    fn fittest(mut self) -> (Cell, Novelty) {
        let best = fittest_first(&self.novelties)[0];
        let mut cell = self.cells.swap_remove(best);
        cell.barren = if self.fruitful { 0 } else { cell.barren + 1 };
        (cell, self.novelties[best])
    }
}
