//! The Jobs service.

use std::ops::ControlFlow;
use std::time::Duration;

use prost::Message;
use tonic::{Request, Response, Status};
use tunefinch_evolve::{ContentHash, Name, Work};
use tunefinch_proto::wire::jobs_server::Jobs;
use tunefinch_proto::{JobRequest, wire};

use super::{Reply, Service, bounded};
use crate::scheduler::Scheduler;

/// With one more job, a page is within the 4 MiB that gRPC clients take by default.
const PAGE_BYTES: usize = 1 << 20;
/// A request is stored again with each commit, and sent with each task.
const MAX_REQUEST_BYTES: usize = 2 << 20;
/// Programs that read JSON numbers as doubles can pass such a seed back unharmed.
const SPARE_SEEDS: u64 = 1 << 32;

impl Service {
    /// Sees to it that all the job will fetch is on disk. The built-in style is stored when first
    /// used, so that a job can still be resumed under a release with another.
    async fn secure_blobs(&self, work: &mut Work) -> Result<(), Status> {
        if work.styles_mut().iter().any(|style| style.name == Name::built_in_style()) {
            let style = self.built_in_style;
            let store_once = move |store: &crate::store::Store| {
                if !store.blobs.contains(ContentHash::of(style)) {
                    store.blobs.put(style)?;
                }
                Ok(())
            };
            self.on_disk(store_once).await?;
        }
        match work {
            Work::Train(train) if !self.store.blobs.contains(train.corpus) => {
                Err(Status::not_found("the corpus has not been sent with Blobs.Put"))
            }
            _ => Ok(()),
        }
    }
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
        let mut request = JobRequest::try_from(request.into_inner())?;
        if request.idempotency_key == 0 {
            // It is also how a restore knows the job again.
            request.idempotency_key = rand::random();
        }
        self.secure_blobs(&mut request.work).await?;
        let spare_seed = rand::random_range(0..SPARE_SEEDS);
        let report = self
            .keeper
            .durably(move |scheduler| {
                scheduler.submit(request, spare_seed).and_then(|id| scheduler.report(id))
            })
            .await??;
        tracing::info!(job = report.id, work = report.request.work.name(), "job submitted");
        Ok(Response::new(report.into()))
    }

    async fn wait(&self, request: Request<wire::WaitRequest>) -> Reply<wire::Job> {
        let wire::WaitRequest { id, timeout_ms } = request.into_inner();
        let patience = Duration::from_millis(bounded("the timeout", timeout_ms, 0, 60_000)? as u64);
        let report = self.long_poll(patience, || async {
            let report = self.keeper.durably(move |scheduler| scheduler.report(id)).await??;
            Ok(if report.state.is_under_way() {
                ControlFlow::Continue(report)
            } else {
                ControlFlow::Break(report)
            })
        });
        Ok(Response::new(report.await?.into()))
    }

    async fn list(&self, request: Request<wire::ListJobsRequest>) -> Reply<wire::ListJobsReply> {
        let wire::ListJobsRequest { after, under_way } = request.into_inner();
        let page = move |scheduler: &mut Scheduler| {
            let (mut jobs, mut bytes) = (Vec::new(), 0);
            for record in scheduler.records().filter(|record| record.id > after) {
                if bytes < PAGE_BYTES && (!under_way || scheduler.state(record).is_under_way()) {
                    let job = wire::Job::from(scheduler.report(record.id)?);
                    bytes += job.encoded_len();
                    jobs.push(job);
                }
            }
            Ok::<_, Status>(jobs)
        };
        Ok(Response::new(wire::ListJobsReply { jobs: self.keeper.durably(page).await?? }))
    }

    async fn cancel(&self, request: Request<wire::JobId>) -> Reply<wire::Job> {
        let id = request.into_inner().id;
        let report = self
            .keeper
            .durably(move |scheduler| scheduler.cancel(id).and_then(|()| scheduler.report(id)))
            .await??;
        tracing::info!(job = id, "job stopped");
        Ok(Response::new(report.into()))
    }

    async fn resume(&self, request: Request<wire::JobId>) -> Reply<wire::Job> {
        let (id, store) = (request.into_inner().id, self.store.clone());
        // Read on the keeper's thread, so that no commit can come between reading and resuming.
        let resume = move |scheduler: &mut Scheduler| {
            scheduler.resume(id, store.checkpoints(id)?)?;
            Ok::<_, Status>(scheduler.report(id)?)
        };
        Ok(Response::new(self.keeper.durably(resume).await??.into()))
    }
}
