//! Job requests and reports on the wire.

use tunefinch_evolve::ainet::Discover;
use tunefinch_evolve::melody::{Compose, Fitness};
use tunefinch_evolve::novelty::{Method, Metric};
use tunefinch_evolve::training::{Train, Trained};
use tunefinch_evolve::{Name, StyleRef, Work};

use super::entries::transfer;
use super::{Invalid, optional_name, required};
use crate::wire::job_request::Work as WireWork;
use crate::{JobReport, JobRequest, JobState, wire};

const METRICS: [(Metric, wire::Metric); 3] = [
    (Metric::Mfcc, wire::Metric::Mfcc),
    (Metric::Dominant, wire::Metric::Dominant),
    (Metric::Centroid, wire::Metric::Centroid),
];

impl From<JobRequest> for wire::JobRequest {
    fn from(request: JobRequest) -> Self {
        let work = match request.work {
            Work::Discover(discover) => WireWork::Discover(discover.into()),
            Work::Compose(compose) => WireWork::Compose(compose.into()),
            Work::Train(train) => WireWork::Train(train.into()),
        };
        Self {
            seed: request.seed,
            archive: request.archive.map(|name| name.to_string()).unwrap_or_default(),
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

impl From<Discover> for wire::Discover {
    fn from(discover: Discover) -> Self {
        let is_used = |metric: &Metric| matches!(&discover.method, Method::Paper(metrics) if metrics.contains(metric));
        Self {
            evaluations: discover.evaluations,
            count: Some(discover.count),
            paper_metrics: METRICS
                .iter()
                .filter(|(metric, _)| is_used(metric))
                .map(|&(_, metric)| metric.into())
                .collect(),
            inputs: Some(discover.shape.inputs() as u32),
            hidden: Some(discover.shape.hidden() as u32),
            transfer: wire::Transfer::from(discover.shape.transfer()).into(),
        }
    }
}

impl TryFrom<wire::Discover> for Discover {
    type Error = Invalid;

    fn try_from(discover: wire::Discover) -> Result<Self, Invalid> {
        let named = discover
            .paper_metrics
            .iter()
            .map(|&metric| wire::Metric::try_from(metric))
            .collect::<Result<Vec<_>, _>>()?;
        let metrics: Vec<_> = METRICS
            .iter()
            .filter(|(_, metric)| named.contains(metric))
            .map(|&(metric, _)| metric)
            .collect();
        let usual =
            Self::new(if metrics.is_empty() { Method::Improved } else { Method::Paper(metrics) });
        let [inputs, hidden] =
            [discover.inputs, discover.hidden].map(|count| count.map(|count| count as usize));
        let usual = usual.reshaped(inputs, hidden, transfer(discover.transfer)?)?;
        Ok(Self {
            evaluations: discover.evaluations,
            count: discover.count.unwrap_or(usual.count),
            ..usual
        })
    }
}

fn style_named(name: String) -> Result<StyleRef, Invalid> {
    Ok(StyleRef::named(optional_name(name)?.unwrap_or_else(Name::built_in_style)))
}

impl From<Compose> for wire::Compose {
    fn from(compose: Compose) -> Self {
        let fitness = match compose.fitness {
            Fitness::Style => wire::Fitness::Style,
            Fitness::Thesis => wire::Fitness::Thesis,
        };
        Self {
            count: Some(compose.count),
            style: compose.style.name.to_string(),
            fitness: fitness.into(),
        }
    }
}

impl TryFrom<wire::Compose> for Compose {
    type Error = Invalid;

    fn try_from(compose: wire::Compose) -> Result<Self, Invalid> {
        let fitness = match wire::Fitness::try_from(compose.fitness)? {
            wire::Fitness::Style => Fitness::Style,
            wire::Fitness::Thesis => Fitness::Thesis,
        };
        Ok(Self {
            count: compose.count.unwrap_or(Self::DEFAULT_COUNT),
            style: style_named(compose.style)?,
            fitness,
        })
    }
}

impl From<Train> for wire::Train {
    fn from(train: Train) -> Self {
        Self {
            name: train.name.to_string(),
            corpus_hash: train.corpus.to_string(),
            replace: train.replace,
        }
    }
}

impl TryFrom<wire::Train> for Train {
    type Error = Invalid;

    fn try_from(train: wire::Train) -> Result<Self, Invalid> {
        Ok(Self {
            name: train.name.try_into()?,
            corpus: train.corpus_hash.parse()?,
            replace: train.replace,
        })
    }
}

impl From<Trained> for wire::Trained {
    fn from(trained: Trained) -> Self {
        Self { style_hash: trained.style.to_string(), tunes_used: trained.tunes_used }
    }
}

impl TryFrom<wire::Trained> for Trained {
    type Error = Invalid;

    fn try_from(trained: wire::Trained) -> Result<Self, Invalid> {
        Ok(Self { style: trained.style_hash.parse()?, tunes_used: trained.tunes_used })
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
            archive_size: report.archive_size,
            digest: report.digest.to_string(),
            share_done: report.share_done,
            trained: report.trained.map(Into::into),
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
            archive_size: job.archive_size,
            digest: job.digest.parse()?,
            share_done: job.share_done,
            trained: job.trained.map(Trained::try_from).transpose()?,
        })
    }
}
