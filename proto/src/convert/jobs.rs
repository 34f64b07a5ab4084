//! Job requests and reports on the wire.

use tunefinch_evolve::Work;
use tunefinch_evolve::ainet::{Discover, Steering};
use tunefinch_evolve::novelty::{ExtraDescriptors, Method, Metric};
use tunefinch_evolve::sampling::Sampled;
use tunefinch_evolve::training::Trainee;
use tunefinch_sound::ctrnn::Network;

use super::entries::transfer;
use super::{Invalid, optional_name, required, text_or_empty};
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

impl From<Discover> for wire::Discover {
    fn from(discover: Discover) -> Self {
        let is_used = |metric: &Metric| matches!(&discover.method, Method::Paper(metrics) if metrics.contains(metric));
        let networks = discover.steering.networks().iter().map(Into::into).collect();
        let (favourites, target, imports) = match discover.steering {
            Steering::Like(_) => (networks, None, Vec::new()),
            Steering::Match(target) => (Vec::new(), Some(target.into()), Vec::new()),
            Steering::Free | Steering::Import(_) => (Vec::new(), None, networks),
        };
        let ExtraDescriptors { temporal, probe } = discover.method.extra_descriptors();
        Self {
            favourites,
            target,
            imports,
            temporal,
            probe,
            random: discover.random,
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
        let senses = ExtraDescriptors { temporal: discover.temporal, probe: discover.probe };
        let usual = Self::new(Method::chosen(metrics, senses)?);
        let networks = |networks: Vec<wire::Network>| {
            networks.into_iter().map(Network::try_from).collect::<Result<Vec<_>, _>>()
        };
        let steering =
            match (networks(discover.favourites)?, discover.target, networks(discover.imports)?) {
                (favourites, None, imports) if favourites.is_empty() && imports.is_empty() => {
                    Steering::Free
                }
                (favourites, None, imports) if imports.is_empty() => Steering::Like(favourites),
                (favourites, None, imports) if favourites.is_empty() => Steering::Import(imports),
                (favourites, Some(target), imports)
                    if favourites.is_empty() && imports.is_empty() =>
                {
                    Steering::Match(target.try_into()?)
                }
                _ => return Err(Invalid("give only one of favourites, target and imports".into())),
            };
        let [inputs, hidden] =
            [discover.inputs, discover.hidden].map(|count| count.map(|count| count as usize));
        let usual = usual.reshaped(inputs, hidden, transfer(discover.transfer)?)?;
        Ok(Self {
            evaluations: discover.evaluations,
            count: discover.count.unwrap_or(usual.count),
            steering,
            random: discover.random,
            ..usual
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
            archive_size: report.archive_size,
            digest: report.digest.to_string(),
            share_done: report.share_done,
            advice: text_or_empty(report.advice),
            trainee: report.trainee.map(Into::into),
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
            archive_size: job.archive_size,
            digest: job.digest.parse()?,
            share_done: job.share_done,
            advice: Some(job.advice).filter(|advice| !advice.is_empty()),
            trainee: job.trainee.map(Trainee::try_from).transpose()?,
            sampled: job
                .sampled
                .map(|wire::Sampled { backend, characters }| Sampled { backend, characters }),
        })
    }
}
