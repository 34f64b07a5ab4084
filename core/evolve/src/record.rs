//! All that a coordinator keeps of a job, and how the job stands.

use std::sync::Arc;
use std::time::SystemTime;

use crate::novelty::View;
use crate::{ContentHash, JobId, JobSpec, Progress, Tally};

/// How a job stands in the store. Whether an open one is running depends on the nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Open,
    Stopped,
    Failed(String),
    Done,
    /// It came from a backup, without checkpoints, and was unfinished then or is not yet all here.
    CutOff,
}

impl Status {
    /// Whether the job may yet run a task, if need be after being resumed.
    pub fn can_go_on(&self) -> bool {
        !matches!(self, Self::Done | Self::CutOff)
    }
}

/// Which release a job was submitted to, and when the job ran.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    pub release: String,
    /// `None` while it waits for its archive, and for a job from a store of format 1.
    pub started: Option<SystemTime>,
    /// When it was done, stopped or failed. Resuming the job clears this.
    pub ended: Option<SystemTime>,
}

/// Which parts of a request its client gave. The coordinator chose the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Given {
    pub seed: bool,
    pub archive: bool,
    pub key: bool,
}

/// All that is stored of a job but its checkpoints and entries.
#[derive(Clone, Debug, PartialEq)]
pub struct JobRecord {
    pub id: JobId,
    pub spec: Arc<JobSpec>,
    pub status: Status,
    pub progress: Progress,
    /// Its entries that are still stored, once those differ from what its progress counts.
    pub remaining: Option<Tally>,
    /// Entries of its kind that its archive held when it started; `None` until it has.
    pub held_before: Option<u32>,
    /// The sounds that it can see.
    pub view: View,
    /// Whether the sounds from before it started are others now, through a removal or a restore.
    pub has_changed_view: bool,
    pub idempotency_key: u64,
    pub given: Given,
    /// The earlier job whose group it joined. A group is stopped and resumed as one.
    pub joins: Option<JobId>,
    pub provenance: Provenance,
}

impl JobRecord {
    /// Its entries that are stored.
    pub fn stored(&self) -> Tally {
        self.remaining.unwrap_or(self.progress.tally())
    }

    /// Records which of its entries are stored, and leaves its result as it was.
    pub fn set_stored(&mut self, stored: Tally) {
        // A job that makes a style has a digest without entries.
        let is_all = stored == self.progress.tally() || stored.count + self.progress.found == 0;
        self.remaining = if is_all { None } else { Some(stored) };
    }

    /// The styles, corpus and weights that it would go on from.
    pub fn blobs_needed(&self) -> Vec<ContentHash> {
        if !self.status.can_go_on() {
            return Vec::new();
        }
        let weights = self.progress.training.iter().map(|training| &training.blob);
        self.spec.styles.values().chain(&self.spec.plan.blobs).chain(weights).copied().collect()
    }
}

/// How a job stands, given its status and the nodes that there are.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum JobState {
    Running,
    Waiting(String),
    /// Its coordinator died, and this one is not a standing one.
    Interrupted,
    Stopped,
    Failed(String),
    Done,
}

impl JobState {
    /// Whether the job will go on without being resumed.
    pub fn is_under_way(&self) -> bool {
        matches!(self, Self::Running | Self::Waiting(_))
    }

    /// The state as `jobs list` shows it.
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// Why the job waits or failed.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Waiting(reason) | Self::Failed(reason) => Some(reason),
            _ => None,
        }
    }
}

/// A job as the scheduler knows it at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct JobSnapshot {
    pub record: JobRecord,
    pub state: JobState,
    /// Set while it has too few islands to use the workers.
    pub advice: Option<String>,
}

/// A job that has been checked and planned, as the scheduler takes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    /// The scheduler fills in what its styles stand for.
    pub spec: JobSpec,
    /// If nonzero, a repeat with this key gives the first one's job.
    pub idempotency_key: u64,
    pub given: Given,
    /// The earlier job whose group it joins.
    pub joins: Option<JobId>,
}
