//! Evolves one population for a while: children in generations, and the fittest survive.

use std::collections::HashSet;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use tunefinch_tune::CalledOff;
use tunefinch_tune::melody::Figure;
use tunefinch_tune::note_model::Direction;

use super::breeding::Breeder;
use super::passes::{Child, Critics, Pass, Trace};
use super::penalties::Penalties;
use crate::codec;
use crate::melody::requirements::{Requirements, Score};
use crate::melody::{Draft, Fitness, Population};

const DIRECTIONS: [Direction; 2] = [Direction::Forward, Direction::Reversed];
/// The children that are run as one batch.
const GENERATION: usize = 24;
/// The share of children that take a phrase from another variant.
const CROSSED: f64 = 0.25;
/// The nats by which a child may fall behind the worst member before it is dropped. It seldom makes
/// up more in the rest of the tune.
const SLACK: f32 = 1.5;
/// A search ends once this many children have been tried for each evaluation that it may spend.
const TRIES_PER_EVALUATION: u64 = 3;

/// A variant that both models have read to the end.
struct Member {
    figures: Vec<Figure>,
    traces: [Trace; 2],
    /// The part of its score that needs no model.
    penalties: Score,
    score: Score,
}

/// What a search leaves.
pub(in crate::melody) struct Evolved {
    pub members: Vec<Vec<Figure>>,
    pub fitness: Fitness,
    /// Whether the first member meets the requirements.
    pub is_feasible: bool,
    pub evaluations: u64,
}

/// A search among the variants of one draft.
pub(in crate::melody) struct Search<'a> {
    requirements: Requirements<'a>,
    draft: &'a Draft,
    passes: [Pass<'a>; 2],
    penalties: Penalties<'a>,
    breeder: Breeder<'a>,
    /// The fittest first.
    members: Vec<Member>,
    /// The variants that came from elsewhere, which lend phrases however they rank.
    donors: Vec<Vec<Figure>>,
    /// Every variant that has been evaluated.
    seen: HashSet<Vec<u8>>,
    evaluations: u64,
    rng: &'a mut ChaCha8Rng,
}

/// How a child is to be made and run.
struct Birth {
    parent: Option<usize>,
    figures: Vec<Figure>,
    /// The model that reads it first, and so draws what it lacks.
    direction: Direction,
}

impl<'a> Search<'a> {
    pub fn new(
        requirements: Requirements<'a>,
        critics: &'a Critics,
        draft: &'a Draft,
        rng: &'a mut ChaCha8Rng,
    ) -> Self {
        Self {
            requirements,
            draft,
            passes: DIRECTIONS.map(|direction| Pass::new(critics, &draft.melody.plan, direction)),
            penalties: Penalties::new(requirements, draft),
            breeder: Breeder::new(draft),
            members: Vec::new(),
            donors: Vec::new(),
            seen: HashSet::new(),
            evaluations: 0,
            rng,
        }
    }

    /// Scores the population and any `migrants`, and breeds from them within `budget` evaluations.
    pub fn run(
        mut self,
        population: &Population,
        migrants: Option<&Population>,
        budget: u64,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Evolved, CalledOff> {
        let arrivals = migrants.map_or(&[][..], |migrants| &migrants.members);
        // A large population must leave most of the budget for its children.
        let most = (budget as usize / 4).max(1);
        let firsts: Vec<_> = arrivals.iter().chain(&population.members).take(most).collect();
        for firsts in firsts.chunks(GENERATION) {
            CalledOff::check(&is_called_off)?;
            let seed = |&figures: &&Vec<Figure>| Birth {
                parent: None,
                figures: figures.clone(),
                direction: Direction::Forward,
            };
            self.evaluate(firsts.iter().map(seed).collect());
        }
        if migrants.is_some() {
            self.donors = [&arrivals[0], &population.members[0]].map(Vec::clone).into();
            self.donors.retain(|figures| figures.iter().all(|figure| !figure.is_empty()));
        }
        let seeds = [Some(population), migrants].map(|own| own.and_then(|own| own.seed_fitness));
        let seed = seeds.into_iter().flatten().reduce(f32::min).unwrap_or(self.best_fitness());

        let mut tries = 0;
        while self.evaluations < budget
            && tries < TRIES_PER_EVALUATION * budget
            && self.breeder.has_work()
        {
            CalledOff::check(&is_called_off)?;
            let count = (budget - self.evaluations).min(GENERATION as u64);
            let births = (0..count).map(|_| self.breed()).collect();
            self.evaluate(births);
            tries += count;
        }
        Ok(Evolved {
            fitness: Fitness { seed, own: self.best_fitness() },
            is_feasible: self.members[0].score.violation == 0.0,
            evaluations: self.evaluations,
            members: self.members.into_iter().map(|member| member.figures).collect(),
        })
    }

    /// The best member's cost, for each note of the plan that each model scores.
    fn best_fitness(&self) -> f32 {
        let best = &self.members[0];
        let notes: usize =
            self.passes[0].scored.iter().flatten().map(|&own| best.figures[own].len()).sum();
        (best.score.cost.min(1e9) / (2 * notes) as f64) as f32
    }

    /// A child of the winner of a tournament of two.
    fn breed(&mut self) -> Birth {
        let count = self.members.len() as u32;
        let rank = self.rng.random_range(0..count).min(self.rng.random_range(0..count)) as usize;
        let parent = &self.members[rank];
        let mut figures = parent.figures.clone();
        let direction = DIRECTIONS[usize::from(self.rng.random::<bool>())];
        let has_targets = !self.requirements.compose.controls.targets.is_empty();
        if self.rng.random_bool(CROSSED) {
            let others = self.members.iter().map(|member| &member.figures).chain(&self.donors);
            if let Some(donor) = others.collect::<Vec<_>>().choose(self.rng) {
                self.breeder.cross(&mut figures, donor, self.rng);
            }
        } else if has_targets && self.rng.random() {
            self.breeder.nudge(&mut figures, self.rng);
        }
        if self.seen.contains(&codec::encode(&figures)) {
            figures.clone_from(&parent.figures);
            let forward = &self.passes[0].scored;
            let cost = |figure: usize| {
                let slot = forward.iter().position(|&own| own == Some(figure));
                slot.map_or(0.0, |slot| parent.traces[0].losses[slot])
            };
            self.breeder.clear_passage(&mut figures, cost, direction, self.rng);
        }
        Birth { parent: Some(rank), figures, direction }
    }

    /// Runs a generation through both models, and keeps the fittest of it and of its parents.
    fn evaluate(&mut self, births: Vec<Birth>) {
        let Self { members, passes, penalties, seen, evaluations, rng, draft, .. } = self;
        let size = self.requirements.compose.population as usize;
        let worst = members.get(size - 1).map_or(Score::WORST, |member| member.score);
        let origins: Vec<_> = births.iter().map(|birth| (birth.parent, birth.direction)).collect();
        let child = |Birth { parent, figures, .. }| {
            let parent = parent.map(|rank| &members[rank]);
            let is_raced =
                parent.is_some_and(|own| own.score.violation == 0.0 && worst.violation == 0.0);
            let lead = parent.map_or(0.0, |parent| worst.cost - parent.score.cost);
            Child {
                figures,
                parent: parent.map(|parent| (parent.figures.as_slice(), &parent.traces)),
                traces: Default::default(),
                allowance: if is_raced { lead as f32 + SLACK } else { f32::INFINITY },
                is_dropped: false,
            }
        };
        let mut children: Vec<_> = births.into_iter().map(child).collect();
        let mut scores = vec![None; children.len()];
        let mut is_wanted = |index: usize, figures: &[Figure], allowance: &mut f32| {
            if scores[index].is_some() {
                return true;
            }
            let is_new = seen.insert(codec::encode(&figures));
            let own =
                *scores[index].insert(if is_new { penalties.of(figures) } else { Score::WORST });
            if let Some(parent) = origins[index].0 {
                *allowance -= (own.cost - members[parent].penalties.cost) as f32;
            }
            *evaluations += u64::from(is_new);
            is_new && own.violation <= worst.violation
        };
        // Those that the reversed model draws meet the forward one last.
        let is_forward = |index: usize| origins[index].1 == Direction::Forward;
        let constraints = &draft.constraints;
        passes[0].run(&mut children, is_forward, constraints, &mut is_wanted, rng);
        passes[1].run(&mut children, |_| true, constraints, &mut is_wanted, rng);
        passes[0].run(&mut children, |index| !is_forward(index), constraints, &mut is_wanted, rng);

        let member = |(child, penalties): (Child<'_>, Option<Score>)| {
            let penalties = penalties.filter(|_| !child.is_dropped)?;
            let losses: f32 = child.traces.iter().flat_map(|trace| &trace.losses).sum();
            let score = Score { cost: penalties.cost + f64::from(losses), ..penalties };
            Some(Member { figures: child.figures, traces: child.traces, penalties, score })
        };
        let mut survivors: Vec<_> = children.into_iter().zip(scores).filter_map(member).collect();
        survivors.sort_by(|a, b| a.score.cost.total_cmp(&b.score.cost));
        for survivor in survivors {
            self.select(survivor, size);
        }
    }

    /// Keeps `member` if it is among the fittest. Only then is its originality checked.
    fn select(&mut self, mut member: Member, size: usize) {
        let rank =
            |members: &[Member], score| members.partition_point(|other| other.score <= score);
        if rank(&self.members, member.score) < size {
            member.score.violation += self.requirements.overcopied(self.draft, &member.figures);
            self.members.insert(rank(&self.members, member.score), member);
            self.members.truncate(size);
        }
    }
}
