//! A job as clients ask for it and hear of it.

use super::Work;
use crate::{
    ContentHash, JobId, JobRecord, JobSnapshot, JobState, Leader, Name, Provenance, Sampled,
    Training,
};

/// A job to submit. Whatever is `None` is chosen for it.
#[derive(Clone, Debug, PartialEq)]
pub struct JobRequest {
    pub work: Work,
    pub seed: Option<u64>,
    pub archive: Option<Name>,
    pub islands: Option<u64>,
    /// If nonzero, a repeat of this request gives the first one's job.
    pub idempotency_key: u64,
    /// For an album's tunes: the job that finds its sounds. The two are then a group.
    pub album_sounds: Option<JobId>,
}

impl JobRequest {
    /// A request with every default.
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

    /// The archive that it names, or else the usual one for its work.
    pub fn archive(&self) -> Name {
        self.archive.clone().unwrap_or_else(|| self.work.usual_archive())
    }
}

/// A job's request and progress.
#[derive(Clone, Debug, PartialEq)]
pub struct JobReport {
    pub id: JobId,
    /// The request, with its defaults filled in.
    pub request: JobRequest,
    pub state: JobState,
    pub evaluations: u64,
    pub found: u64,
    /// How many of those are no longer stored.
    pub removed: u64,
    /// Whether what it found or saw has changed since, and so may its files.
    pub has_changed: bool,
    /// Entries of its kind that it can see: those from before it started, and its own.
    pub archive_size: u64,
    pub digest: ContentHash,
    pub share_done: f64,
    pub sampled: Option<Sampled>,
    pub training: Option<Training>,
    /// Set while a composing job is unfinished.
    pub leader: Option<Leader>,
    /// Set while it has too few islands to use the workers.
    pub advice: Option<String>,
    /// The version of its kind's algorithm.
    pub algorithm_version: u32,
    pub provenance: Provenance,
}

impl JobReport {
    /// `work` is what the job's options decode to.
    pub fn new(snapshot: JobSnapshot, work: Work) -> Self {
        let JobSnapshot { record, state, advice } = snapshot;
        let stored = record.stored().count;
        let has_changed = record.remaining.is_some() || record.has_changed_view;
        let JobRecord { id, spec, progress, held_before, provenance, .. } = record;
        let request = JobRequest {
            work,
            seed: Some(spec.seed),
            archive: Some(spec.archive.clone()),
            islands: Some(spec.plan.islands.get()),
            idempotency_key: if record.given.key { record.idempotency_key } else { 0 },
            album_sounds: record.joins,
        };
        Self {
            id,
            request,
            state,
            advice,
            evaluations: progress.evaluations,
            found: progress.found,
            removed: progress.found.saturating_sub(stored),
            has_changed,
            archive_size: u64::from(held_before.unwrap_or(0)) + stored,
            digest: progress.digest,
            share_done: spec.plan.share_done(&progress),
            sampled: progress.sampled,
            training: progress.training,
            leader: progress.leader,
            algorithm_version: spec.version,
            provenance,
        }
    }
}
