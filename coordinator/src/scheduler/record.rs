//! What is stored of a job, and the changes that the scheduler asks to have stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{Sound, View};
use tunefinch_evolve::training::Trainee;
use tunefinch_evolve::{Checkpoint, ContentHash, EntryId, JobId, JobSpec, Name, Progress, Work};
use tunefinch_proto::{JobReport, JobRequest, JobState};

/// How a job stands in the store. Whether an open one is running depends on the nodes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Open,
    Stopped,
    Failed(String),
    Done,
    /// It came from a backup, without checkpoints, and was unfinished then or is not yet all here.
    CutOff,
}

impl Status {
    /// Whether it may yet run a task, if need be after being resumed.
    pub fn can_go_on(&self) -> bool {
        !matches!(self, Self::Done | Self::CutOff)
    }
}

/// All that is stored of a job but its checkpoints and entries.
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

    /// The styles, corpus and weights that it would go on from.
    pub fn blobs_needed(&self) -> Vec<ContentHash> {
        if !self.status.can_go_on() {
            return Vec::new();
        }
        let mut work = self.spec.work.clone();
        let mut needed: Vec<_> = work.styles_mut().into_iter().map(|style| style.hash).collect();
        if let Work::Train(train) = work {
            needed.push(train.corpus);
            needed.extend(self.trainee.as_ref().map(|trainee| trainee.blob));
        }
        needed
    }

    pub(super) fn report(&self, state: JobState, advice: Option<String>) -> JobReport {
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
            advice,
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
    Star {
        id: EntryId,
        starred: bool,
    },
}
