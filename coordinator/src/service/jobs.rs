//! The Jobs service.

use std::ops::ControlFlow;
use std::time::Duration;

use prost::Message;
use tonic::{Request, Response, Status};
use tunefinch_evolve::jobs::JobRequest;
use tunefinch_evolve::{ContentHash, JobId, Removal, Submission};
use tunefinch_proto::wire::jobs_server::Jobs;
use tunefinch_proto::{Invalid, report, submission, wire};

use super::{Reply, Service, bounded};
use crate::StoreError;
use crate::release::built_in_named;
use crate::scheduler::Scheduler;
use crate::store::Store;

/// With one more job, a page is within the 4 MiB that gRPC clients take by default.
const PAGE_BYTES: usize = 1 << 20;
/// A request is stored again with each commit, and sent with each task.
const MAX_REQUEST_BYTES: usize = 2 << 20;
/// Programs that read JSON numbers as doubles can pass such a seed back unharmed.
const SPARE_SEEDS: u64 = 1 << 32;

/// Fills in a request's defaults, plans it, and sees to it that all it will fetch is on disk. This
/// may parse a user's tunes, so it stays off the scheduler's thread.
fn prepare(mut request: JobRequest, store: &Store) -> Result<Submission, Status> {
    let check_sent = |blob: ContentHash| {
        if store.blobs.contains(blob) {
            return Ok(());
        }
        Err(Status::not_found("the corpus has not been sent with Blobs.Put"))
    };
    let read_corpus = |blob| {
        check_sent(blob)?;
        Ok::<_, Status>(store.blobs.get(blob)?)
    };
    request.work.fill_defaults(read_corpus)?.map_err(Invalid::from)?;
    let spare_seed = rand::random_range(0..SPARE_SEEDS);
    let mut submission = submission(&request, spare_seed).map_err(Invalid::from)?;
    if !submission.given.key {
        // The key is also how a restore knows the job again.
        submission.idempotency_key = rand::random();
    }
    let plan = &submission.spec.plan;
    for &blob in &plan.blobs {
        check_sent(blob)?;
    }
    for style in plan.styles.iter().filter_map(built_in_named) {
        store.blobs.put_built_in_style(style).map_err(StoreError::from)?;
    }
    Ok(submission)
}

/// A job as clients see it.
fn message_of(scheduler: &Scheduler, id: JobId) -> Result<wire::Job, Status> {
    Ok(report(scheduler.snapshot(id)?).map_err(StoreError::from)?.into())
}

#[tonic::async_trait]
impl Jobs for Service {
    async fn submit(&self, request: Request<wire::JobRequest>) -> Reply<wire::Job> {
        if request.get_ref().encoded_len() > MAX_REQUEST_BYTES {
            return Err(Status::invalid_argument(format!(
                "a job's request holds at most {} MiB",
                MAX_REQUEST_BYTES >> 20
            )));
        }
        let request = JobRequest::try_from(request.into_inner())?;
        let work = request.work.name();
        let submission = self.on_disk(move |store| Ok(prepare(request, store))).await??;
        for name in &submission.spec.plan.styles {
            self.upgrade_style(name).await?;
        }
        let submit = move |scheduler: &mut Scheduler| {
            let id = scheduler.submit(submission)?;
            message_of(scheduler, id)
        };
        let job = self.scheduler.durably(submit).await??;
        tracing::info!(job = job.id, work, "job submitted");
        Ok(Response::new(job))
    }

    async fn wait(&self, request: Request<wire::WaitRequest>) -> Reply<wire::Job> {
        let wire::WaitRequest { id, timeout_ms } = request.into_inner();
        let patience = Duration::from_millis(bounded("the timeout", timeout_ms, 0, 60_000)? as u64);
        let snapshot = self.long_poll(patience, || async {
            let snapshot =
                self.scheduler.durably(move |scheduler| scheduler.snapshot(id)).await??;
            Ok(if snapshot.state.is_under_way() {
                ControlFlow::Continue(snapshot)
            } else {
                ControlFlow::Break(snapshot)
            })
        });
        Ok(Response::new(report(snapshot.await?).map_err(StoreError::from)?.into()))
    }

    async fn list(&self, request: Request<wire::ListJobsRequest>) -> Reply<wire::ListJobsReply> {
        let wire::ListJobsRequest { after, under_way } = request.into_inner();
        let page = move |scheduler: &mut Scheduler| {
            let mut jobs = Vec::new();
            let mut bytes = 0;
            for record in scheduler.records().filter(|record| record.id > after) {
                if bytes >= PAGE_BYTES {
                    break;
                }
                if !under_way || scheduler.state(record).is_under_way() {
                    let job = message_of(scheduler, record.id)?;
                    bytes += job.encoded_len();
                    jobs.push(job);
                }
            }
            Ok::<_, Status>(jobs)
        };
        Ok(Response::new(wire::ListJobsReply { jobs: self.scheduler.durably(page).await?? }))
    }

    async fn cancel(&self, request: Request<wire::JobId>) -> Reply<wire::Job> {
        let id = request.into_inner().id;
        let cancel = move |scheduler: &mut Scheduler| {
            scheduler.cancel(id)?;
            message_of(scheduler, id)
        };
        let job = self.scheduler.durably(cancel).await??;
        tracing::info!(job = id, "job stopped");
        Ok(Response::new(job))
    }

    async fn remove(&self, request: Request<wire::RemoveJobsRequest>) -> Reply<wire::Removed> {
        let wire::RemoveJobsRequest { ids, force } = request.into_inner();
        self.apply_removal(Removal::Jobs(ids), force).await
    }

    async fn resume(&self, request: Request<wire::JobId>) -> Reply<wire::Job> {
        let id = request.into_inner().id;
        let store = self.store.clone();
        // Checkpoints are read on the scheduler's thread, so that no commit can come in between.
        let resume = move |scheduler: &mut Scheduler| {
            scheduler.resume(id, |job| store.checkpoints(job).map_err(Status::from))?;
            message_of(scheduler, id)
        };
        Ok(Response::new(self.scheduler.durably(resume).await??))
    }
}
