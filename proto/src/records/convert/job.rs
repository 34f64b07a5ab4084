//! Jobs and checkpoints to and from their records.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::Arc;

use tunefinch_evolve::novelty::View;
use tunefinch_evolve::{
    Checkpoint, Epoch, Given, JobRecord, JobSpec, Leader, Opaque, Plan, Product, Progress,
    Provenance, Role, Sampled, Status, Tally, Training,
};

use super::words::Word;
use crate::dates::{from_unix_ms, to_unix_ms};
use crate::{Invalid, records};

impl From<&JobRecord> for records::Job {
    fn from(job: &JobRecord) -> Self {
        let (status, failure) = match &job.status {
            Status::Open => ("Open", None),
            Status::Stopped => ("Stopped", None),
            Status::Failed(reason) => ("Failed", Some(reason.clone())),
            Status::Done => ("Done", None),
            Status::CutOff => ("CutOff", None),
        };
        Self {
            id: job.id,
            spec: job.spec.as_ref().into(),
            status: status.into(),
            failure,
            progress: job.progress.clone().into(),
            held_before: job.held_before,
            view: runs_of(&job.view),
            idempotency_key: job.idempotency_key,
            joins: job.joins,
            release: job.provenance.release.clone(),
            started_unix_ms: to_unix_ms(job.provenance.started),
            ended_unix_ms: to_unix_ms(job.provenance.ended),
            remaining: job.remaining.map(|Tally { count, digest }| records::Tally {
                count,
                digest: digest.to_string(),
            }),
            has_given_seed: job.given.seed,
            has_given_archive: job.given.archive,
            has_given_key: job.given.key,
            has_changed_view: job.has_changed_view,
        }
    }
}

impl TryFrom<records::Job> for JobRecord {
    type Error = Invalid;

    fn try_from(job: records::Job) -> Result<Self, Invalid> {
        let status = match job.status.as_str() {
            "Open" => Status::Open,
            "Stopped" => Status::Stopped,
            "Failed" => Status::Failed(job.failure.unwrap_or_default()),
            "Done" => Status::Done,
            "CutOff" => Status::CutOff,
            other => return Err(Invalid(format!("'{other:.40}' is not a job's status"))),
        };
        let remaining = match job.remaining {
            Some(tally) => Some(Tally { count: tally.count, digest: tally.digest.parse()? }),
            None => None,
        };
        Ok(Self {
            id: job.id,
            spec: Arc::new(job.spec.try_into()?),
            status,
            progress: job.progress.try_into()?,
            remaining,
            held_before: job.held_before,
            view: view_of(job.view),
            idempotency_key: job.idempotency_key,
            given: Given {
                seed: job.has_given_seed,
                archive: job.has_given_archive,
                key: job.has_given_key,
            },
            has_changed_view: job.has_changed_view,
            joins: job.joins,
            provenance: Provenance {
                release: job.release,
                started: from_unix_ms(job.started_unix_ms),
                ended: from_unix_ms(job.ended_unix_ms),
            },
        })
    }
}

impl From<&JobSpec> for records::Spec {
    fn from(spec: &JobSpec) -> Self {
        let plan = &spec.plan;
        let styles = spec.styles.iter().map(|(name, hash)| (name.to_string(), hash.to_string()));
        Self {
            seed: spec.seed,
            archive: spec.archive.to_string(),
            islands: plan.islands.get(),
            task_size: plan.task_size,
            work: spec.options.clone(),
            kind: spec.kind.clone(),
            algorithm_version: spec.version,
            plan: records::Plan {
                budget: plan.budget,
                wanted: plan.wanted,
                patience: plan.patience,
                may_underspend: plan.may_underspend,
                roles: plan.roles.iter().map(|role| role.word()).collect(),
                blobs: plan.blobs.iter().map(ToString::to_string).collect(),
                product: Some((&plan.product).into()),
            },
            styles: styles.collect(),
        }
    }
}

impl TryFrom<records::Spec> for JobSpec {
    type Error = Invalid;

    fn try_from(spec: records::Spec) -> Result<Self, Invalid> {
        let mut styles = BTreeMap::new();
        for (name, hash) in spec.styles {
            styles.insert(name.try_into()?, hash.parse()?);
        }
        let lacks = |what: &str| Invalid(format!("the job's plan has no {what}"));
        let roles = spec.plan.roles.iter().map(|role| Role::from_word(role));
        let plan = Plan {
            islands: NonZero::new(spec.islands).ok_or_else(|| lacks("islands"))?,
            task_size: spec.task_size,
            budget: spec.plan.budget,
            wanted: spec.plan.wanted,
            patience: spec.plan.patience,
            may_underspend: spec.plan.may_underspend,
            roles: roles.collect::<Result<_, _>>()?,
            product: spec.plan.product.ok_or_else(|| lacks("product"))?.try_into()?,
            styles: styles.keys().cloned().collect(),
            blobs: spec.plan.blobs.iter().map(|hash| hash.parse()).collect::<Result<_, _>>()?,
        };
        if plan.roles.is_empty() {
            return Err(lacks("roles"));
        }
        Ok(Self {
            seed: spec.seed,
            archive: spec.archive.try_into()?,
            kind: spec.kind,
            version: spec.algorithm_version,
            options: spec.work,
            plan,
            styles,
        })
    }
}

impl From<&Product> for records::Product {
    fn from(product: &Product) -> Self {
        match *product {
            Product::Sounds { ref method, admits_twins, most_per_task } => {
                let method = method.into();
                Self::Sounds(records::SoundsMade { method, admits_twins, most_per_task })
            }
            Product::Tunes { admits_twins, most_per_task } => {
                Self::Tunes(records::TunesMade { admits_twins, most_per_task })
            }
            Product::Style { ref name, replace } => {
                Self::Style(records::StyleMade { name: name.to_string(), replace })
            }
        }
    }
}

impl TryFrom<records::Product> for Product {
    type Error = Invalid;

    fn try_from(product: records::Product) -> Result<Self, Invalid> {
        Ok(match product {
            records::Product::Sounds(sounds) => {
                let records::SoundsMade { method, admits_twins, most_per_task } = sounds;
                Self::Sounds { method: method.try_into()?, admits_twins, most_per_task }
            }
            records::Product::Tunes(records::TunesMade { admits_twins, most_per_task }) => {
                Self::Tunes { admits_twins, most_per_task }
            }
            records::Product::Style(records::StyleMade { name, replace }) => {
                Self::Style { name: name.try_into()?, replace }
            }
        })
    }
}

impl From<Progress> for records::Progress {
    fn from(progress: Progress) -> Self {
        Self {
            cursor: progress.cursor,
            evaluations: progress.evaluations,
            found: progress.found,
            since_last_find: progress.since_last_find,
            repeats: progress.repeats,
            digest: progress.digest.to_string(),
            sampled: progress
                .sampled
                .map(|Sampled { backend, characters }| records::Sampled { backend, characters }),
            training: progress.training.map(Into::into),
            leader: progress.leader.map(|Leader { title, abc, fitness, share_done }| {
                records::Leader { title, abc, fitness: fitness.into(), share_done }
            }),
        }
    }
}

impl TryFrom<records::Progress> for Progress {
    type Error = Invalid;

    fn try_from(progress: records::Progress) -> Result<Self, Invalid> {
        Ok(Self {
            cursor: progress.cursor,
            evaluations: progress.evaluations,
            found: progress.found,
            since_last_find: progress.since_last_find,
            repeats: progress.repeats,
            digest: progress.digest.parse()?,
            sampled: progress
                .sampled
                .map(|records::Sampled { backend, characters }| Sampled { backend, characters }),
            training: progress.training.map(Training::try_from).transpose()?,
            leader: progress.leader.map(|records::Leader { title, abc, fitness, share_done }| {
                Leader { title, abc, fitness: fitness.into(), share_done }
            }),
        })
    }
}

impl From<Training> for records::Training {
    fn from(Training { epochs, blob, tunes_used, bf16 }: Training) -> Self {
        let epoch = |Epoch { training_loss, validation_loss, characters, seconds }| {
            records::Epoch { training_loss, validation_loss, characters, seconds }
        };
        let epochs = epochs.into_iter().map(epoch).collect();
        Self { epochs, blob: blob.to_string(), tunes_used, bf16 }
    }
}

impl TryFrom<records::Training> for Training {
    type Error = Invalid;

    fn try_from(training: records::Training) -> Result<Self, Invalid> {
        let records::Training { epochs, blob, tunes_used, bf16 } = training;
        let epoch = |records::Epoch { training_loss, validation_loss, characters, seconds }| {
            Epoch { training_loss, validation_loss, characters, seconds }
        };
        let epochs = epochs.into_iter().map(epoch).collect();
        Ok(Self { epochs, blob: blob.parse()?, tunes_used, bf16 })
    }
}

impl From<&Checkpoint> for records::Checkpoint {
    fn from(checkpoint: &Checkpoint) -> Self {
        Self {
            island: checkpoint.island.0.clone(),
            migrants: checkpoint.migrants.0.clone(),
            emigrants: checkpoint.emigrants.0.clone(),
            view: runs_of(&checkpoint.view),
        }
    }
}

impl From<records::Checkpoint> for Checkpoint {
    fn from(checkpoint: records::Checkpoint) -> Self {
        Self {
            island: Opaque(checkpoint.island),
            migrants: Opaque(checkpoint.migrants),
            emigrants: Opaque(checkpoint.emigrants),
            view: view_of(checkpoint.view),
        }
    }
}

fn runs_of(view: &View) -> Vec<records::Run> {
    view.runs().iter().map(|run| records::Run { start: run.start, end: run.end }).collect()
}

fn view_of(runs: Vec<records::Run>) -> View {
    let mut view = View::default();
    for run in runs {
        view.extend(run.start..run.end);
    }
    view
}
