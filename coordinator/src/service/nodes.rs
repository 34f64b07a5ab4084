//! The Nodes service.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tonic::{Request, Response, Status};
use tunefinch_evolve::{LeaseId, Name, Outcome, codec};
use tunefinch_proto::wire::finish_request::Result as WireResult;
use tunefinch_proto::wire::nodes_server::Nodes;
use tunefinch_proto::{Invalid, wire};

use super::{Reply, Service};

const LEASE_PATIENCE: Duration = Duration::from_secs(3);
const FETCH_BYTES: usize = 2 << 20;
const MAX_REASON_CHARS: usize = 500;

fn one_short_line(reason: &str) -> String {
    reason.replace(char::is_control, " ").chars().take(MAX_REASON_CHARS).collect()
}

impl Service {
    /// The scheduler checks the rest, but cannot look on the disk.
    fn read_outcome(&self, bytes: &[u8]) -> Result<Outcome, String> {
        let outcome: Outcome =
            codec::decode(bytes).map_err(|error| format!("it is malformed: {error}"))?;
        if !outcome.blobs().into_iter().all(|blob| self.store.blobs.contains(blob)) {
            return Err("its weights were never sent".into());
        }
        Ok(outcome)
    }
}

#[tonic::async_trait]
impl Nodes for Service {
    async fn lease(&self, request: Request<wire::Node>) -> Reply<wire::LeaseReply> {
        let node = request.into_inner().if_compatible()?;
        let lease = self.long_poll(LEASE_PATIENCE, || async {
            let node = node.clone();
            let lease = self
                .scheduler
                .promptly(move |scheduler| scheduler.lease(&node, Instant::now()))
                .await?;
            Ok(if lease.is_some() {
                ControlFlow::Break(lease)
            } else {
                ControlFlow::Continue(None)
            })
        });
        let Some(lease) = lease.await? else {
            return Ok(Response::new(wire::LeaseReply::default()));
        };
        tracing::debug!(
            job = lease.task.job,
            task = lease.task.number,
            node = node.name,
            "task leased"
        );
        Ok(Response::new(wire::LeaseReply {
            lease: Some(lease.id.into()),
            task: codec::encode(&lease.task),
        }))
    }

    async fn heartbeat(
        &self,
        request: Request<wire::HeartbeatRequest>,
    ) -> Reply<wire::HeartbeatReply> {
        let wire::HeartbeatRequest { node, leases, leaving } = request.into_inner();
        let node = node.unwrap_or_default().if_compatible()?;
        let leases: Vec<LeaseId> = leases.into_iter().map(Into::into).collect();
        let unwanted = self.scheduler.promptly(move |scheduler| {
            let unwanted = scheduler.heartbeat(&node, &leases, Instant::now());
            if leaving {
                scheduler.leave(&node);
            }
            unwanted
        });
        Ok(Response::new(wire::HeartbeatReply {
            unwanted: unwanted.await?.into_iter().map(Into::into).collect(),
        }))
    }

    async fn finish(&self, request: Request<wire::FinishRequest>) -> Reply<wire::FinishReply> {
        let wire::FinishRequest { lease, job, task, result } = request.into_inner();
        let (Some(lease), Some(result)) = (lease, result) else {
            return Err(Status::invalid_argument("a lease and a result are needed"));
        };
        let mut refusal = None;
        let result = match result {
            WireResult::Outcome(bytes) => self.read_outcome(&bytes).map_err(|fault| {
                let reason = one_short_line(&format!("the result is refused because {fault}"));
                refusal = Some(Status::invalid_argument(&reason));
                reason
            }),
            WireResult::Failure(reason) => Err(one_short_line(&reason)),
        };
        if let Err(reason) = &result {
            tracing::warn!(job, task, reason, "task failed");
        }
        self.scheduler
            .durably(move |scheduler| {
                scheduler.finish(lease.into(), job, task, result, Instant::now())
            })
            .await??;
        refusal.map_or(Ok(Response::new(wire::FinishReply {})), Err)
    }

    async fn fetch_sounds(
        &self,
        request: Request<wire::FetchSoundsRequest>,
    ) -> Reply<wire::FetchSoundsReply> {
        let wire::FetchSoundsRequest { archive, from, until } = request.into_inner();
        let archive = Name::try_from(archive).map_err(Invalid::from)?;
        // A task's view holds only synced sounds, so this need not queue behind the next sync.
        let positions = self.hold_positions().await;
        let packs = self.on_disk(move |store| {
            let _held = positions;
            store.packs(&archive, from, until, FETCH_BYTES)
        });
        let packs = packs.await?;
        Ok(Response::new(wire::FetchSoundsReply { packs }))
    }
}
