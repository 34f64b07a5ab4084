//! The calls that workers and trainers make.

use prost::Message;
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{Lease, LeaseId, Name, Node, Outcome, codec};

use super::{Client, ClientError, service};
use crate::records::{NetworkPack, ProfilePack};
use crate::wire::finish_request::Result as WireResult;
use crate::{Invalid, wire};

impl Client {
    /// `None` if no task came up within a few seconds.
    pub async fn lease(&self, node: &Node) -> Result<Option<Lease>, ClientError> {
        let reply = service!(self, nodes_client::NodesClient)
            .lease(wire::Node::from(node))
            .await?
            .into_inner();
        let Some(id) = reply.lease else { return Ok(None) };
        Ok(Some(Lease { id: id.into(), task: codec::decode(&reply.task).map_err(Invalid::from)? }))
    }

    /// Renews `leases`, or gives them up if the node is `leaving`. Returns those no longer wanted.
    pub async fn heartbeat(
        &self,
        node: &Node,
        leases: &[LeaseId],
        leaving: bool,
    ) -> Result<Vec<LeaseId>, ClientError> {
        let request = wire::HeartbeatRequest {
            node: Some(node.into()),
            leases: leases.iter().map(|&lease| lease.into()).collect(),
            leaving,
        };
        let reply =
            service!(self, nodes_client::NodesClient).heartbeat(request).await?.into_inner();
        Ok(reply.unwanted.into_iter().map(Into::into).collect())
    }

    /// Hands in a task's outcome, or why it failed. A repeat changes nothing.
    pub async fn finish(
        &self,
        lease: &Lease,
        result: &Result<Outcome, String>,
    ) -> Result<(), ClientError> {
        let result = match result {
            Ok(outcome) => WireResult::Outcome(codec::encode(outcome)),
            Err(reason) => WireResult::Failure(reason.clone()),
        };
        let request = wire::FinishRequest {
            lease: Some(lease.id.into()),
            job: lease.task.job,
            task: lease.task.number,
            result: Some(result),
        };
        service!(self, nodes_client::NodesClient).finish(request).await?;
        Ok(())
    }

    /// One or more of the sounds from position `from` up to `until`.
    pub async fn fetch_sounds(
        &self,
        archive: &Name,
        from: u32,
        until: u32,
    ) -> Result<Vec<Sound>, ClientError> {
        let request = wire::FetchSoundsRequest { archive: archive.to_string(), from, until };
        let reply = service!(self, nodes_client::NodesClient).fetch_sounds(request).await?;
        let mut sounds = Vec::new();
        for pack in reply.into_inner().packs {
            sounds.extend(sounds_in(&pack)?);
        }
        if sounds.is_empty() {
            Err(ClientError::Malformed(format!("archive {archive} has no sound {from}")))
        } else {
            Ok(sounds)
        }
    }
}

fn sounds_in(pack: &wire::SoundPack) -> Result<Vec<Sound>, Invalid> {
    ProfilePack::decode(&*pack.profiles)?.into_sounds(NetworkPack::decode(&*pack.networks)?)
}
