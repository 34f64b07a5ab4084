//! Job requests and reports on the wire.

use tunefinch_evolve::jobs::{JobReport, JobRequest, Work};
use tunefinch_evolve::melody::Fitness;
use tunefinch_evolve::{JobState, Leader, Provenance, Sampled, Training};

use super::{optional_name, required, text_or_empty};
use crate::dates::{from_unix_ms, to_unix_ms};
use crate::wire::job_request::Work as WireWork;
use crate::{Invalid, wire};

impl From<JobRequest> for wire::JobRequest {
    fn from(request: JobRequest) -> Self {
        let work = match request.work {
            Work::Discover(discover) => WireWork::Discover(discover.into()),
            Work::Compose(compose) => WireWork::Compose(compose.into()),
            Work::Sample(sample) => WireWork::Sample(sample.into()),
            Work::Train(train) => WireWork::Train(train.into()),
        };
        Self {
            seed: request.seed,
            archive: text_or_empty(request.archive),
            islands: request.islands,
            idempotency_key: request.idempotency_key,
            album_sounds: request.album_sounds,
            work: Some(work),
        }
    }
}

impl TryFrom<wire::JobRequest> for JobRequest {
    type Error = Invalid;

    fn try_from(request: wire::JobRequest) -> Result<Self, Invalid> {
        let work = match required(request.work, "work to do")? {
            WireWork::Discover(discover) => Work::Discover(discover.try_into()?),
            WireWork::Compose(compose) => Work::Compose(compose.try_into()?),
            WireWork::Sample(sample) => Work::Sample(sample.try_into()?),
            WireWork::Train(train) => Work::Train(train.try_into()?),
        };
        Ok(Self {
            work,
            seed: request.seed,
            archive: optional_name(request.archive)?,
            islands: request.islands,
            idempotency_key: request.idempotency_key,
            album_sounds: request.album_sounds,
        })
    }
}

impl From<JobReport> for wire::Job {
    fn from(report: JobReport) -> Self {
        let state = match report.state {
            JobState::Running => wire::JobState::Running,
            JobState::Waiting(_) => wire::JobState::Waiting,
            JobState::Interrupted => wire::JobState::Interrupted,
            JobState::Stopped => wire::JobState::Stopped,
            JobState::Failed(_) => wire::JobState::Failed,
            JobState::Done => wire::JobState::Done,
        };
        Self {
            id: report.id,
            request: Some(report.request.into()),
            state: state.into(),
            reason: report.state.reason().unwrap_or_default().to_owned(),
            evaluations: report.evaluations,
            found: report.found,
            removed: report.removed,
            has_changed: report.has_changed,
            archive_size: report.archive_size,
            digest: report.digest.to_string(),
            share_done: report.share_done,
            advice: text_or_empty(report.advice),
            best_so_far: report.leader.map(|Leader { title, abc, fitness, .. }| wire::BestSoFar {
                title,
                abc: format!("X:1\n{abc}"),
                seed_fitness: fitness.seed,
                fitness: fitness.own,
            }),
            trainee: report.training.map(Into::into),
            release: report.provenance.release,
            algorithm_version: report.algorithm_version,
            started_unix_ms: to_unix_ms(report.provenance.started),
            ended_unix_ms: to_unix_ms(report.provenance.ended),
            sampled: report
                .sampled
                .map(|Sampled { backend, characters }| wire::Sampled { backend, characters }),
        }
    }
}

impl TryFrom<wire::Job> for JobReport {
    type Error = Invalid;

    fn try_from(job: wire::Job) -> Result<Self, Invalid> {
        let state = match wire::JobState::try_from(job.state)? {
            wire::JobState::Running => JobState::Running,
            wire::JobState::Waiting => JobState::Waiting(job.reason),
            wire::JobState::Interrupted => JobState::Interrupted,
            wire::JobState::Stopped => JobState::Stopped,
            wire::JobState::Failed => JobState::Failed(job.reason),
            wire::JobState::Done => JobState::Done,
        };
        Ok(Self {
            id: job.id,
            request: required(job.request, "request")?.try_into()?,
            state,
            evaluations: job.evaluations,
            found: job.found,
            removed: job.removed,
            has_changed: job.has_changed,
            archive_size: job.archive_size,
            digest: job.digest.parse()?,
            share_done: job.share_done,
            advice: Some(job.advice).filter(|advice| !advice.is_empty()),
            training: job.trainee.map(Training::try_from).transpose()?,
            leader: job.best_so_far.map(|best| Leader {
                title: best.title,
                abc: best.abc.split_once('\n').unwrap_or_default().1.to_owned(),
                fitness: Fitness { seed: best.seed_fitness, own: best.fitness },
                share_done: job.share_done as f32,
            }),
            algorithm_version: job.algorithm_version,
            provenance: Provenance {
                release: job.release,
                started: from_unix_ms(job.started_unix_ms),
                ended: from_unix_ms(job.ended_unix_ms),
            },
            sampled: job
                .sampled
                .map(|wire::Sampled { backend, characters }| Sampled { backend, characters }),
        })
    }
}
