//! A task, what it starts from, and its outcome.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tunefinch_tune::CalledOff;

use crate::codec::{self, DecodeError};
use crate::melody::ComposedTune;
use crate::novelty::{Sound, View};
use crate::{ContentHash, Leader, Name, Plan, Product, Sampled, SpecError, Training};

/// Counts from 1 within a home.
pub type JobId = u64;

/// All that decides a job's result, apart from the archive that it starts on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobSpec {
    pub seed: u64,
    pub archive: Name,
    /// The name of its kind, such as `discover`.
    pub kind: String,
    /// The version of that kind's algorithm, which all its checkpoints are of.
    pub version: u32,
    /// Its kind's own options, which the scheduler stores and hands out but never reads.
    #[serde(with = "serde_bytes")]
    pub options: Vec<u8>,
    pub plan: Plan,
    /// What each of the plan's styles stood for when the job was submitted.
    pub styles: BTreeMap<Name, ContentHash>,
}

/// A value that only its own kind of job can read. It is empty until a task has given one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opaque(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl Opaque {
    /// Encodes `value`.
    pub fn of(value: &impl Serialize) -> Self {
        Self(codec::encode(value))
    }

    /// The value that was encoded, if there is one yet.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Option<T>, DecodeError> {
        if self.0.is_empty() { Ok(None) } else { codec::decode(&self.0).map(Some) }
    }
}

/// All that an island's next task starts from. It is fixed when the island's last task commits,
/// so nothing that happens later, and no worker's timing, can change that task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The island's own state.
    pub island: Opaque,
    /// What the island before it in the ring sent.
    pub migrants: Opaque,
    /// What it sends to the island after it.
    pub emigrants: Opaque,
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

/// Why a task could not be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TaskFault {
    #[error("the checkpoint is damaged: {0}")]
    Checkpoint(#[from] DecodeError),
    #[error("the job's plan does not name style '{0}'")]
    UnplannedStyle(Name),
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    CalledOff(#[from] CalledOff),
}

impl Task {
    /// The only source of chance that the task may use.
    pub fn rng(&self) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.spec.seed);
        rng.set_stream(self.number);
        rng
    }

    /// The evaluations that it may spend.
    pub fn evaluations(&self) -> u64 {
        self.spec.plan.evaluations_for(self.number)
    }

    /// The blob that holds one of its job's styles.
    pub fn style(&self, name: &Name) -> Result<ContentHash, TaskFault> {
        self.spec.styles.get(name).copied().ok_or_else(|| TaskFault::UnplannedStyle(name.clone()))
    }
}

/// What a task puts forward to be kept. Entries are in the order that they were found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Candidates {
    #[default]
    None,
    Sounds(Vec<Sound>),
    Tunes(Vec<ComposedTune>),
    /// The blob of a finished style, whose hash is its job's digest.
    Style {
        blob: ContentHash,
    },
}

/// What a task gives back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub evaluations: u64,
    /// The state that the island's next task starts from.
    pub island: Opaque,
    /// What the island sends to the next in the ring.
    pub emigrants: Opaque,
    pub candidates: Candidates,
    pub sampled: Option<Sampled>,
    pub training: Option<Training>,
    pub leader: Option<Leader>,
}

/// Why an outcome cannot be that of its task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadOutcome {
    #[error("it spent the wrong number of evaluations")]
    Evaluations,
    #[error("it is of another kind of job")]
    Product,
    #[error("it is malformed or not finite")]
    Malformed,
}

/// One version of the code that runs a kind of job.
#[derive(Clone, Copy, Debug)]
pub struct Algorithm {
    /// The name of the kind of job.
    pub kind: &'static str,
    /// Rises whenever a checkpoint would be read, or a task would come out, differently.
    pub version: u32,
    /// Whether a task could have left an island with this state and these emigrants.
    pub is_well_formed: fn(island: &Opaque, emigrants: &Opaque) -> bool,
}

impl Outcome {
    /// Checks that task `number` of a job with this plan and algorithm could have given it.
    pub fn check(&self, plan: &Plan, algorithm: &Algorithm, number: u64) -> Result<(), BadOutcome> {
        let allowed = plan.evaluations_for(number);
        if self.evaluations > allowed || self.evaluations < allowed && !plan.may_underspend {
            return Err(BadOutcome::Evaluations);
        }
        let is_last = plan.evaluations_for(number + 1) == 0;
        let are_well_formed = match (&plan.product, &self.candidates) {
            (Product::Sounds { method, most_per_task, .. }, Candidates::Sounds(sounds)) => {
                let suits = |sound: &Sound| sound.profile.kind() == method.kind();
                sounds.len() as u64 <= *most_per_task
                    && sounds.iter().all(|sound| sound.is_well_formed() && suits(sound))
            }
            (Product::Tunes { most_per_task, .. }, Candidates::Tunes(tunes)) => {
                tunes.len() as u64 <= *most_per_task
                    && tunes.iter().all(|tune| tune.is_well_formed() && tune.is_within_limits())
            }
            (Product::Style { .. }, Candidates::Style { .. }) => is_last,
            (Product::Style { .. }, Candidates::None) => !is_last,
            (_, Candidates::None) => true,
            _ => return Err(BadOutcome::Product),
        };
        let has_each_epoch = |training: &Training| {
            training.epochs.len() as u64 == number + 1 && training.is_finite()
        };
        if are_well_formed
            && self.training.as_ref().is_none_or(has_each_epoch)
            && self.leader.as_ref().is_none_or(Leader::is_well_formed)
            && (algorithm.is_well_formed)(&self.island, &self.emigrants)
        {
            Ok(())
        } else {
            Err(BadOutcome::Malformed)
        }
    }

    /// The blobs that it names, which its node must have sent first.
    pub fn blobs(&self) -> Vec<ContentHash> {
        let mut blobs: Vec<_> = self.training.iter().map(|training| training.blob).collect();
        if let Candidates::Style { blob } = self.candidates {
            blobs.push(blob);
        }
        blobs
    }
}
