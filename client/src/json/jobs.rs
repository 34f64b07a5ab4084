//! Jobs and the cluster's status, as JSON.

use serde::Serialize;
use tunefinch_evolve::jobs::{Compose, JobReport, Sample, Work};
use tunefinch_evolve::{ArchiveSize, ClusterStatus, ContentHash, JobId, Name, NodeStatus};

/// The command that asked for a job. An album goes by the job for its tunes.
pub fn job_kind(job: &JobReport) -> &'static str {
    if job.request.album_sounds.is_some() { "album" } else { job.request.work.name() }
}

/// A job and how far it has come.
#[derive(Serialize)]
pub struct JobJson {
    job: JobId,
    kind: &'static str,
    state: &'static str,
    reason: Option<String>,
    advice: Option<String>,
    seed: Option<u64>,
    share_done: f64,
    #[serde(flatten)]
    progress: ProgressJson,
    #[serde(flatten)]
    sampled: Option<SampledJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    best_so_far: Option<LeaderJson>,
    digest: ContentHash,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ProgressJson {
    Training {
        style: Name,
        tunes_used: u64,
        epochs: usize,
        /// From 1.
        best_epoch: Option<usize>,
        validation_loss: Option<f64>,
        characters_per_second: f64,
        characters: u64,
        precision: &'static str,
    },
    Search {
        archive: Name,
        islands: Option<u64>,
        evaluations: u64,
        found: u64,
        removed: u64,
        archive_size: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        style: Option<Name>,
    },
}

#[derive(Serialize)]
struct SampledJson {
    backend: String,
    characters: u64,
}

#[derive(Serialize)]
struct LeaderJson {
    title: String,
    seed_fitness: f32,
    fitness: f32,
    abc: String,
}

impl JobJson {
    /// Which keys it has depends on the kind of job.
    pub fn of(job: &JobReport) -> Self {
        let progress = match &job.request.work {
            Work::Train(train) => ProgressJson::of_training(job, &train.name),
            Work::Compose(Compose { style, .. }) | Work::Sample(Sample { style, .. }) => {
                ProgressJson::of_search(job, Some(style))
            }
            Work::Discover(_) => ProgressJson::of_search(job, None),
        };
        let sampled = job.sampled.as_ref().map(|sampled| SampledJson {
            backend: sampled.backend.clone(),
            characters: sampled.characters,
        });
        Self {
            job: job.id,
            kind: job_kind(job),
            state: job.state.name(),
            reason: job.state.reason().map(str::to_owned),
            advice: job.advice.clone(),
            seed: job.request.seed,
            share_done: job.share_done,
            progress,
            sampled,
            best_so_far: job.leader.as_ref().map(|leader| LeaderJson {
                title: leader.title.clone(),
                seed_fitness: leader.fitness.seed,
                fitness: leader.fitness.own,
                abc: format!("X:1\n{}", leader.abc),
            }),
            digest: job.digest,
        }
    }
}

impl ProgressJson {
    fn of_training(job: &JobReport, style: &Name) -> Self {
        let training = job.training.clone().unwrap_or_default();
        Self::Training {
            style: style.clone(),
            tunes_used: training.tunes_used,
            epochs: training.epochs.len(),
            best_epoch: training.best_epoch().map(|index| index + 1),
            validation_loss: training.validation_loss(),
            characters_per_second: training.characters_per_second().round(),
            characters: training.epochs.iter().map(|epoch| epoch.characters).sum(),
            precision: if training.bf16 { "bf16" } else { "f32" },
        }
    }

    fn of_search(job: &JobReport, style: Option<&Name>) -> Self {
        Self::Search {
            archive: job.request.archive(),
            islands: job.request.islands,
            evaluations: job.evaluations,
            found: job.found,
            removed: job.removed,
            archive_size: job.archive_size,
            style: style.cloned(),
        }
    }
}

/// A cluster's nodes and archives.
#[derive(Serialize)]
pub struct StatusJson {
    version: String,
    standing: bool,
    nodes: Vec<NodeJson>,
    archives: Vec<ArchiveJson>,
    removals: u64,
}

#[derive(Serialize)]
struct NodeJson {
    name: String,
    role: &'static str,
    threads: u32,
    tasks_in_hand: u64,
    tasks_done: u64,
    evaluations_per_second: f64,
}

#[derive(Serialize)]
struct ArchiveJson {
    name: Name,
    sounds: u32,
    tunes: u32,
}

impl StatusJson {
    /// Jobs are no part of it.
    pub fn of(status: &ClusterStatus) -> Self {
        let node = |own: &NodeStatus| NodeJson {
            name: own.node.name.clone(),
            role: own.node.role.name(),
            threads: own.node.threads,
            tasks_in_hand: own.tasks_in_hand,
            tasks_done: own.tasks_done,
            evaluations_per_second: own.evaluations_per_second,
        };
        let archive = |size: &ArchiveSize| ArchiveJson {
            name: size.name.clone(),
            sounds: size.sounds,
            tunes: size.tunes,
        };
        Self {
            version: status.version.clone(),
            standing: status.standing,
            removals: status.removals,
            nodes: status.nodes.iter().map(node).collect(),
            archives: status.archives.iter().map(archive).collect(),
        }
    }
}
