//! The steps of opt-aiNet, a function for each, numbered as in section 3 of the novelty paper.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use tunefinch_sound::ctrnn::Network;
use tunefinch_tune::CalledOff;

use super::extractor::FeatureExtractor;
use super::fitness::{fittest_first, summed_ranks};
use super::mutation::{MutationRate, adapted_step_scale};
use super::persistent::PersistentPopulation;
use super::policy::{Admission, Cloning, Policy, Refill, Retirement, StepSize, Success, Variation};
use super::{Cell, Population};
use crate::novelty::{Features, Novelty, Sound};

/// Mean novelty that rises by less than this share has stagnated.
const STAGNATION: f32 = 0.01;
/// In thresholds: the most that a distance adds to the mean, so that no outlier stands for all.
const DISTANCE_CAP: f32 = 2.0;
/// The step scale that a favourite's mutants adapt from.
const FAVOURITE_STEP_SCALE: f32 = 0.5;

/// One island's search, for the length of a task.
pub(super) struct Search<'a> {
    pub policy: &'a Policy<'a>,
    pub population: Population,
    pub persistent: PersistentPopulation<'a>,
    pub extractor: &'a mut FeatureExtractor,
    pub rng: ChaCha8Rng,
    pub is_called_off: &'a dyn Fn() -> bool,
}

/// The networks that a generation evaluates, side by side so that they render together.
#[derive(Default)]
struct Batch {
    networks: Vec<Network>,
    origins: Vec<Origin>,
}

/// Where one network of a batch came from.
struct Origin {
    /// The index of the cell that it is a clone of; a newcomer has none.
    parent: Option<usize>,
    step_scale: f32,
}

/// A parent and its clones, or a newcomer alone, with the novelty of each.
struct SubPopulation {
    cells: Vec<Cell>,
    novelties: Vec<Novelty>,
    has_succeeded: bool,
}

impl SubPopulation {
    fn of(cell: Cell, novelty: Novelty) -> Self {
        Self { cells: vec![cell], novelties: vec![novelty], has_succeeded: false }
    }
}

impl Search<'_> {
    /// Returns the evaluations spent, which are at least one and at most `budget`.
    pub fn generation(&mut self, budget: usize) -> Result<usize, CalledOff> {
        self.initialise();
        let novelties = self.measure_novelty();
        let newcomers = self.population.take_newcomers(budget);
        let clones = self.clone_cells(newcomers.len(), budget);
        let mut batch = self.mutate(&clones, &summed_ranks(&novelties));
        for newcomer in newcomers {
            batch.networks.push(newcomer);
            batch.origins.push(Origin { parent: None, step_scale: 1.0 });
        }
        let spent = batch.networks.len();

        let sub_populations = self.evaluate(batch, novelties)?;
        let novelties = self.select(sub_populations);
        let ranking = self.rank(&novelties);
        if let Some(fittest) = self.stopping_cell(&ranking, &novelties) {
            self.admit_and_restart(fittest);
        } else if self.has_stagnated(&novelties) {
            self.suppress(&ranking);
            self.replenish();
        }
        Ok(spent)
    }

    /// Step 1: an empty population starts from random networks.
    fn initialise(&mut self) {
        if self.population.len() == 0 {
            self.add_newcomers(self.policy.rules.first_cells);
        }
    }

    /// Steps 2a and 7: measures each cell against the persistent population as it now is.
    fn measure_novelty(&self) -> Vec<Novelty> {
        self.population.cells.iter().map(|cell| self.persistent.novelty(&cell.features)).collect()
    }

    /// Step 2b: the index of each clone's parent. Parents take turns, so that a budget that is
    /// cut short is shared among them.
    fn clone_cells(&self, newcomers: usize, budget: usize) -> Vec<usize> {
        let parents = self.population.cells.len();
        let wanted = match self.policy.rules.cloning {
            Cloning::PerCell(clones) => parents * clones,
            Cloning::PerGeneration(evaluations) => evaluations - newcomers,
        };
        (0..parents).cycle().take(wanted.min(budget - newcomers)).collect()
    }

    /// Step 2c: mutates each clone, the less the fitter its parent is.
    fn mutate(&mut self, clones: &[usize], fitness: &[f32]) -> Batch {
        let genome = self.policy.genome;
        let mut batch = Batch::default();
        for &index in clones {
            let parent = &self.population.cells[index];
            let step_scale = match self.policy.rules.step_size {
                StepSize::Inherited => parent.step_scale,
                StepSize::SelfAdapting => adapted_step_scale(parent.step_scale, &mut self.rng),
            };
            batch.networks.push(match self.policy.variation {
                Variation::Mutation => {
                    let rate = MutationRate::new(fitness[index], step_scale);
                    genome.mutate(&parent.network, rate, &mut self.rng)
                }
                Variation::Random => genome.random(&mut self.rng),
            });
            batch.origins.push(Origin { parent: Some(index), step_scale });
        }
        batch
    }

    /// Step 2d, first half: evaluates the batch, and moves each cell of the main population, whose
    /// `novelties` these are, into a sub-population with its clones.
    fn evaluate(
        &mut self,
        batch: Batch,
        novelties: Vec<Novelty>,
    ) -> Result<Vec<SubPopulation>, CalledOff> {
        let rules = &self.policy.rules;
        let novelty_of = |features: &Features| self.persistent.novelty(features);
        let method = self.policy.method;
        let evaluations =
            self.extractor.evaluate(&batch.networks, method, novelty_of, self.is_called_off)?;
        let parents = self.population.cells.drain(..).zip(novelties);
        let mut sub_populations: Vec<_> =
            parents.map(|(cell, novelty)| SubPopulation::of(cell, novelty)).collect();

        let members = batch.networks.into_iter().zip(batch.origins);
        for ((network, origin), evaluation) in members.zip(evaluations) {
            let novelty = evaluation.novelty;
            let parent = origin.parent.map(|index| &sub_populations[index].cells[0]);
            let mut cell = Cell {
                network,
                features: evaluation.features,
                lineage: parent.and_then(|parent| parent.lineage),
                idle_generations: parent.map_or(0, |parent| parent.idle_generations),
                step_scale: origin.step_scale,
            };
            let mut was_admitted = false;
            if rules.admission == Admission::EveryNovelClone
                && novelty.is_novel()
                && let Some(description) = evaluation.description()
            {
                was_admitted = self.persistent.put_forward(&mut cell, description);
            }

            let Some(index) = origin.parent else {
                let alone = SubPopulation::of(cell, novelty);
                sub_populations.push(SubPopulation { has_succeeded: was_admitted, ..alone });
                continue;
            };
            let own = &mut sub_populations[index];
            own.has_succeeded |= match rules.success {
                Success::Admission => was_admitted,
                Success::Improvement => novelty.distances() > own.novelties[0].distances(),
            };
            own.cells.push(cell);
            own.novelties.push(novelty);
        }
        Ok(sub_populations)
    }

    /// Step 2d, second half: the fittest of each sub-population takes its parent's place. Returns
    /// their novelties.
    fn select(&mut self, sub_populations: Vec<SubPopulation>) -> Vec<Novelty> {
        let mut novelties = Vec::with_capacity(sub_populations.len());
        for mut sub_population in sub_populations {
            let fittest = fittest_first(&sub_population.novelties)[0];
            let mut cell = sub_population.cells.swap_remove(fittest);
            cell.idle_generations =
                if sub_population.has_succeeded { 0 } else { cell.idle_generations + 1 };
            self.population.cells.push(cell);
            novelties.push(sub_population.novelties[fittest]);
        }
        novelties
    }

    /// Step 3: the indices of the new main population, from the fittest down.
    fn rank(&mut self, novelties: &[Novelty]) -> Vec<usize> {
        let ranking = fittest_first(novelties);
        if self.policy.rules.success == Success::Improvement {
            // The fittest cell is never idle, so that it is never given up.
            self.population.cells[ranking[0]].idle_generations = 0;
        }
        ranking
    }

    /// Step 2's stopping criterion: the fittest cell that passes the threshold, if that ends the
    /// iteration. Ranks are relative to the population, so it is distance that decides.
    fn stopping_cell(&self, ranking: &[usize], novelties: &[Novelty]) -> Option<usize> {
        if self.policy.rules.admission != Admission::FittestThenRestart {
            return None;
        }
        ranking.iter().copied().find(|&index| novelties[index].is_novel())
    }

    /// Step 2, on stopping: one cell joins the persistent population, and the rest are dropped.
    fn admit_and_restart(&mut self, index: usize) {
        self.put_forward(index);
        self.population = Population::default();
    }

    /// Step 4: whether mean novelty has stopped rising since the last generation.
    fn has_stagnated(&mut self, novelties: &[Novelty]) -> bool {
        let distances = novelties.iter().flat_map(Novelty::distances);
        let sum: f32 = distances.map(|distance| distance.min(DISTANCE_CAP)).sum();
        let mean = sum / novelties.len() as f32;
        let last_mean = std::mem::replace(&mut self.population.mean_novelty, mean);
        mean <= last_mean * (1.0 + STAGNATION)
    }

    /// Step 5: drops each cell that is too like a fitter one, and leaves the rest fittest first.
    fn suppress(&mut self, ranking: &[usize]) {
        let rules = &self.policy.rules;
        let mut kept: Vec<Cell> = Vec::new();
        for &index in ranking {
            let cell = &self.population.cells[index];
            let is_retired = match rules.retirement {
                Retirement::Never => false,
                Retirement::IdleFor(limit) => {
                    cell.idle_generations >= limit || cell.features == Features::Inaudible
                }
            };
            let is_like = |other: &Cell| {
                let apart = self.policy.method.distance(&cell.features, &other.features);
                apart.distances().iter().all(|&distance| distance < rules.spacing)
            };
            if !is_retired && !kept.iter().any(is_like) {
                kept.push(cell.clone());
            }
        }
        self.population.cells = kept;
    }

    /// Step 6: adds random networks, and fills whatever room is left as the policy says.
    fn replenish(&mut self) {
        let rules = &self.policy.rules;
        let random = (self.population.cells.len() as f32 * rules.random_share).ceil() as usize;
        // In a full population, the least fit make way.
        let waiting = random + self.population.newcomers.len();
        self.population.cells.truncate(rules.most_cells.saturating_sub(waiting));
        let room = rules.most_cells.saturating_sub(self.population.len());
        self.add_newcomers(random.min(room));
        if rules.refill == Refill::Nothing {
            return;
        }
        for _ in random..room {
            match self.persistent.draw_cell(&mut self.rng) {
                Some(cell) => self.population.cells.push(cell),
                None => self.add_newcomers(1),
            }
        }
    }

    /// Ends a task by putting its fittest cells forward, if that is how the policy admits.
    pub fn admit_fittest_of_task(&mut self) {
        let Admission::FittestOfTask(count) = self.policy.rules.admission else { return };
        for index in fittest_first(&self.measure_novelty()).into_iter().take(count) {
            let cell = &self.population.cells[index];
            let was_put_forward = cell.lineage == Some(Sound::id_of(&cell.network));
            if cell.features != Features::Inaudible && !was_put_forward {
                self.put_forward(index);
            }
        }
    }

    fn put_forward(&mut self, index: usize) {
        let cell = &mut self.population.cells[index];
        let description = self.extractor.describe(&cell.network);
        self.persistent.put_forward(cell, description);
    }

    /// Newcomers are random networks, or where there are favourites, their mutants.
    fn add_newcomers(&mut self, count: usize) {
        let rng = &mut self.rng;
        for _ in 0..count {
            let newcomer = match self.policy.favourites.choose(rng) {
                Some(favourite) => {
                    let step_scale = adapted_step_scale(FAVOURITE_STEP_SCALE, rng);
                    self.policy.genome.mutate(favourite, MutationRate::new(1.0, step_scale), rng)
                }
                None => self.policy.genome.random(rng),
            };
            self.population.newcomers.push(newcomer);
        }
    }
}

#[cfg(test)]
mod tests;
