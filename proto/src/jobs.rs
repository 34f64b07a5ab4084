//! Jobs and styles, as clients see them.

use tunefinch_evolve::ainet::Discover;
use tunefinch_evolve::novelty::Method;
use tunefinch_evolve::sampling::Sampled;
use tunefinch_evolve::training::Trainee;
use tunefinch_evolve::{ContentHash, JobId, Name, Work};

/// A job to submit. Whatever is `None` is chosen by the coordinator.
#[derive(Clone, Debug, PartialEq)]
pub struct JobRequest {
    /// The coordinator fills in the hashes of the styles that this names.
    pub work: Work,
    pub seed: Option<u64>,
    pub archive: Option<Name>,
    pub islands: Option<u64>,
    /// If nonzero, a repeat of this request gives the first one's job.
    pub idempotency_key: u64,
    /// For an album's tunes: the job that finds its sounds.
    pub album_sounds: Option<JobId>,
}

impl JobRequest {
    /// With every default.
    pub fn new(work: Work) -> Self {
        Self {
            work,
            seed: None,
            archive: None,
            islands: None,
            idempotency_key: 0,
            album_sounds: None,
        }
    }

    /// The paper's method measures sounds its own way, and unconstrained samples may not be tunes,
    /// so each has its own archive.
    pub fn archive(&self) -> Name {
        self.archive.clone().unwrap_or_else(|| match &self.work {
            Work::Discover(discover) if discover.method.is_paper() => Name::paper_archive(),
            Work::Discover(Discover { method: Method::Lively(senses), .. }) => {
                Name::lively_archive(*senses)
            }
            Work::Sample(sample) if !sample.constrained => Name::unconstrained_archive(),
            _ => Name::default_archive(),
        })
    }
}

/// How a job stands.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// Whether it will go on without being resumed.
    pub fn is_under_way(&self) -> bool {
        matches!(self, Self::Running | Self::Waiting(_))
    }

    /// As `jobs list` shows it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Waiting(_) => "waiting",
            Self::Interrupted => "interrupted",
            Self::Stopped => "stopped",
            Self::Failed(_) => "failed",
            Self::Done => "done",
        }
    }

    /// Why it waits or failed.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Waiting(reason) | Self::Failed(reason) => Some(reason),
            _ => None,
        }
    }
}

/// A job's request and progress.
#[derive(Clone, Debug, PartialEq)]
pub struct JobReport {
    pub id: JobId,
    /// With its defaults filled in.
    pub request: JobRequest,
    pub state: JobState,
    pub evaluations: u64,
    pub found: u64,
    /// Entries of its kind that it can see: those from before it started, and its own.
    pub archive_size: u64,
    pub digest: ContentHash,
    pub share_done: f64,
    pub sampled: Option<Sampled>,
    pub trainee: Option<Trainee>,
    /// Set while it has too few islands to use the workers.
    pub advice: Option<String>,
}

/// A style's name, and the blob that it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedStyle {
    pub name: Name,
    pub hash: ContentHash,
    pub built_in: bool,
}
