//! The cluster's status and a store's inventory on the wire.

use tunefinch_evolve::{ArchiveSize, ClusterStatus, Inventory, NodeStatus, Verdict};

use super::required;
use crate::{Invalid, wire};

impl From<ClusterStatus> for wire::StatusReply {
    fn from(status: ClusterStatus) -> Self {
        let ClusterStatus { version, protocol, standing, nodes, archives, removals } = status;
        let node = |status: NodeStatus| wire::NodeStatus {
            node: Some((&status.node).into()),
            tasks_in_hand: status.tasks_in_hand,
            tasks_done: status.tasks_done,
            evaluations_per_second: status.evaluations_per_second,
        };
        let size = |ArchiveSize { name, sounds, tunes }| wire::ArchiveSize {
            name: name.to_string(),
            sounds,
            tunes,
        };
        Self {
            version,
            protocol,
            standing,
            removals,
            nodes: nodes.into_iter().map(node).collect(),
            archives: archives.into_iter().map(size).collect(),
        }
    }
}

impl TryFrom<wire::StatusReply> for ClusterStatus {
    type Error = Invalid;

    fn try_from(reply: wire::StatusReply) -> Result<Self, Invalid> {
        let node = |status: wire::NodeStatus| {
            Ok(NodeStatus {
                node: required(status.node, "node")?.try_into()?,
                tasks_in_hand: status.tasks_in_hand,
                tasks_done: status.tasks_done,
                evaluations_per_second: status.evaluations_per_second,
            })
        };
        let size = |wire::ArchiveSize { name, sounds, tunes }| {
            Ok(ArchiveSize { name: name.try_into()?, sounds, tunes })
        };
        Ok(Self {
            version: reply.version,
            protocol: reply.protocol,
            standing: reply.standing,
            removals: reply.removals,
            nodes: reply.nodes.into_iter().map(node).collect::<Result<_, Invalid>>()?,
            archives: reply.archives.into_iter().map(size).collect::<Result<_, Invalid>>()?,
        })
    }
}

impl From<Inventory> for wire::Inventory {
    fn from(Inventory { sounds, tunes, styles, jobs }: Inventory) -> Self {
        Self { sounds, tunes, styles, jobs }
    }
}

impl From<wire::Inventory> for Inventory {
    fn from(wire::Inventory { sounds, tunes, styles, jobs }: wire::Inventory) -> Self {
        Self { sounds, tunes, styles, jobs }
    }
}

impl From<Verdict> for wire::VerifyReply {
    fn from(Verdict { checked, faults }: Verdict) -> Self {
        Self { checked: Some(checked.into()), faults }
    }
}

impl From<wire::VerifyReply> for Verdict {
    fn from(wire::VerifyReply { checked, faults }: wire::VerifyReply) -> Self {
        Self { checked: checked.unwrap_or_default().into(), faults }
    }
}
