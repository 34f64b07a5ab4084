//! The Nodes service.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tonic::{Request, Response, Status};
use tunefinch_evolve::{Island, Name, Outcome};
use tunefinch_proto::wire::finish_request::Result as WireResult;
use tunefinch_proto::wire::nodes_server::Nodes;
use tunefinch_proto::{Invalid, LeaseId, codec, wire};

use super::{Reply, Service};

const LEASE_PATIENCE: Duration = Duration::from_secs(3);
const FETCH_BYTES: usize = 2 << 20;
const MAX_REASON_CHARS: usize = 500;

impl Service {
    /// The scheduler checks the rest, but cannot look on the disk.
    fn read_outcome(&self, bytes: &[u8]) -> Result<Outcome, String> {
        let outcome: Outcome =
            codec::decode(bytes).map_err(|error| format!("it is malformed: {error}"))?;
        match &outcome.island {
            Island::Training(trainee) if !self.store.blobs.contains(trainee.blob) => {
                Err("its weights were never sent".into())
            }
            _ => Ok(outcome),
        }
    }
}

#[tonic::async_trait]
impl Nodes for Service {
    async fn lease(&self, request: Request<wire::Node>) -> Reply<wire::LeaseReply> {
        let node = request.into_inner().if_compatible()?;
        let lease = self.long_poll(LEASE_PATIENCE, || async {
            let node = node.clone();
            let lease = self
                .keeper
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
        let unwanted = self.keeper.promptly(move |scheduler| {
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
        let is_claimed = matches!(result, WireResult::Outcome(_));
        let result = match result {
            WireResult::Outcome(bytes) => self
                .read_outcome(&bytes)
                .map_err(|fault| format!("the result is refused because {fault}")),
            WireResult::Failure(reason) => Err(reason),
        };
        let result = result.map_err(|reason| {
            reason.replace(char::is_control, " ").chars().take(MAX_REASON_CHARS).collect::<String>()
        });
        let refusal = result.as_ref().err().filter(|_| is_claimed).map(Status::invalid_argument);
        if let Err(reason) = &result {
            tracing::warn!(job, task, reason, "task failed");
        }
        self.keeper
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
        let packs =
            self.on_disk(move |store| store.packs(&archive, from, until, FETCH_BYTES)).await?;
        let packs = packs
            .into_iter()
            .map(|(profiles, networks)| wire::SoundPack { profiles, networks })
            .collect();
        Ok(Response::new(wire::FetchSoundsReply { packs }))
    }
}
