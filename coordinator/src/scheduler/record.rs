//! What is stored of a job, and the changes that the scheduler asks to have stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{Sound, View};
use tunefinch_evolve::training::Trainee;
use tunefinch_evolve::{Checkpoint, ContentHash, JobId, JobSpec, Name, Progress, Work};
use tunefinch_proto::{JobReport, JobRequest, JobState};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Open,
    Stopped,
    Failed(String),
    Done,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobRecord {
    pub id: JobId,
    pub spec: Arc<JobSpec>,
    pub status: Status,
    pub progress: Progress,
    /// Entries of its kind that its archive held when it started; `None` until it has.
    pub held_before: Option<u32>,
    /// The sounds that it can see.
    pub view: View,
    pub idempotency_key: u64,
    pub album_sounds: Option<JobId>,
    pub trainee: Option<Trainee>,
}

impl JobRecord {
    /// Whether it needs its archive's sounds to itself.
    pub(super) fn is_sound_search(&self) -> bool {
        matches!(self.spec.work, Work::Discover(_))
    }

    pub(super) fn report(&self, state: JobState) -> JobReport {
        let spec = &self.spec;
        let request = JobRequest {
            work: spec.work.clone(),
            seed: Some(spec.seed),
            archive: Some(spec.archive.clone()),
            islands: Some(spec.islands),
            idempotency_key: self.idempotency_key,
            album_sounds: self.album_sounds,
        };
        JobReport {
            id: self.id,
            request,
            state,
            evaluations: self.progress.evaluations,
            found: self.progress.found,
            archive_size: u64::from(self.held_before.unwrap_or(0)) + self.progress.found,
            digest: self.progress.digest,
            share_done: spec.share_done(&self.progress),
            trainee: self.trainee.clone(),
            sampled: self.progress.sampled.clone(),
        }
    }
}

/// All the changes from one call of [`super::Scheduler::commit`] are stored together or not at all.
#[derive(Clone, Debug)]
pub enum Change {
    Job(Box<JobRecord>),
    Checkpoint {
        job: JobId,
        island: u64,
        checkpoint: Arc<Checkpoint>,
    },
    /// The job is done.
    DropCheckpoints(JobId),
    /// A checkpoint that a later one has replaced.
    DropBlob(ContentHash),
    Sounds {
        archive: Name,
        first: u32,
        job: JobId,
        sounds: Vec<Sound>,
    },
    Tune {
        archive: Name,
        position: u32,
        job: JobId,
        tune: Box<ComposedTune>,
    },
    Style {
        name: Name,
        hash: Option<ContentHash>,
    },
}
