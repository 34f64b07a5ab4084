//! A task, its outcome, and what passes from one to the next: island state and migrants.

use std::sync::{Arc, RwLock};

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tunefinch_tune::style::Style;

use crate::ainet::{self, Cell, Discover, Population, Steering};
use crate::melody::{self, Compose, ComposedTune, Draft, MelodyIsland};
use crate::novelty::{Library, Sound, View};
use crate::sampling::Sampled;
use crate::training::Trainee;
use crate::{JobId, JobSpec, SpecError, Work};

/// What a task hands on to its island's next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Island {
    #[default]
    Unsettled,
    Sounds(Population),
    Tunes(MelodyIsland),
    Training(Trainee),
}

/// What an island receives from the one before it in the ring.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Migrants {
    #[default]
    None,
    Cells(Vec<Cell>),
    Drafts(Vec<Draft>),
}

impl Island {
    /// Those who leave for the next island of the ring.
    pub fn emigrants(&self) -> Migrants {
        match self {
            Self::Unsettled | Self::Training(_) => Migrants::None,
            Self::Sounds(population) => Migrants::Cells(population.emigrants()),
            Self::Tunes(workshop) => Migrants::Drafts(workshop.emigrants()),
        }
    }
}

/// All that an island's next task starts from. It is fixed when the island's last task commits,
/// so nothing that happens later, and no worker's timing, can change that task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub island: Island,
    pub migrants: Migrants,
    /// The sounds that the job could see at that moment.
    pub view: View,
}

/// Task `number` advances island `number % islands`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub job: JobId,
    pub number: u64,
    pub spec: Arc<JobSpec>,
    pub start: Arc<Checkpoint>,
}

impl Task {
    /// The only source of chance that the task may use.
    pub fn rng(&self) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.spec.seed);
        rng.set_stream(self.number);
        rng
    }

    /// How many it may spend.
    pub fn evaluations(&self) -> u64 {
        self.spec.evaluations_for(self.number)
    }

    /// Runs it as a task of a sound search. `library` must hold all of its view.
    pub fn discover(&self, discover: &Discover, library: &RwLock<Library>) -> Outcome {
        let evaluations = self.evaluations();
        let (population, sounds) = if let Steering::Import(networks) = &discover.steering {
            let first = (self.number * self.spec.task_size) as usize;
            (Population::default(), ainet::import(&networks[first..][..evaluations as usize]))
        } else {
            let start = ainet::Start {
                population: match &self.start.island {
                    Island::Sounds(population) => population.clone(),
                    _ => Population::default(),
                },
                migrants: match &self.start.migrants {
                    Migrants::Cells(cells) => Some(cells),
                    _ => None,
                },
                view: &self.start.view,
                evaluations,
                most_candidates: discover.max_candidates(self.spec.islands),
                rng: self.rng(),
            };
            ainet::advance(discover, start, library)
        };
        let island = Island::Sounds(population);
        Outcome { evaluations, island, harvest: Harvest::Sounds(sounds), sampled: None }
    }

    /// The island of the melody EA that it starts from.
    pub fn melody_island(&self) -> MelodyIsland {
        match &self.start.island {
            Island::Tunes(island) => island.clone(),
            _ => MelodyIsland::default(),
        }
    }

    /// Runs it as a task of the melody EA.
    pub fn compose(&self, compose: &Compose, style: &Style) -> Result<Outcome, SpecError> {
        let start = melody::Start {
            island: self.melody_island(),
            migrants: match &self.start.migrants {
                Migrants::Drafts(drafts) => drafts,
                _ => &[],
            },
            evaluations: self.evaluations(),
            rng: self.rng(),
        };
        let advanced = melody::advance(compose, style, start)?;
        Ok(Outcome {
            evaluations: advanced.evaluations,
            island: Island::Tunes(advanced.island),
            harvest: Harvest::Tunes(advanced.tunes),
            sampled: None,
        })
    }
}

/// Candidates for the archive, in the order that they were found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Harvest {
    Nothing,
    Sounds(Vec<Sound>),
    Tunes(Vec<ComposedTune>),
}

/// What a task gives back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub evaluations: u64,
    pub island: Island,
    pub harvest: Harvest,
    pub sampled: Option<Sampled>,
}

impl Outcome {
    /// Whether task `number` of `spec` could have given this; if not, why.
    pub fn check(&self, spec: &JobSpec, number: u64) -> Result<(), &'static str> {
        // An island of the melody EA stops early when it runs out of seeds.
        let (allowed, may_stop_early) =
            (spec.evaluations_for(number), matches!(spec.work, Work::Compose(_)));
        if self.evaluations > allowed || self.evaluations < allowed && !may_stop_early {
            return Err("it spent the wrong number of evaluations");
        }
        let are_well_formed = |tunes: &[ComposedTune]| {
            tunes.len() <= crate::melody::MAX_CANDIDATES
                && tunes.iter().all(ComposedTune::is_well_formed)
        };
        let well_formed = match (&spec.work, &self.island, &self.harvest) {
            (Work::Discover(discover), Island::Sounds(population), Harvest::Sounds(sounds)) => {
                sounds.len() <= discover.max_candidates(spec.islands)
                    && sounds.iter().all(|sound| {
                        sound.is_well_formed() && sound.profile.kind() == discover.method.kind()
                    })
                    && population.is_well_formed()
            }
            (Work::Compose(_), Island::Tunes(workshop), Harvest::Nothing) => {
                workshop.is_well_formed()
            }
            (Work::Compose(_), Island::Tunes(workshop), Harvest::Tunes(tunes)) => {
                are_well_formed(tunes) && workshop.is_well_formed()
            }
            (Work::Sample(_), Island::Unsettled, Harvest::Tunes(tunes)) => are_well_formed(tunes),
            (Work::Train(_), Island::Training(trainee), Harvest::Nothing) => {
                trainee.epochs.len() as u64 == number + 1 && trainee.is_finite()
            }
            _ => return Err("it is of another kind of job"),
        };
        if well_formed { Ok(()) } else { Err("it is malformed or not finite") }
    }
}
