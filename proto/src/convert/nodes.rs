//! Nodes, leases and styles on the wire.

use tonic::Status;
use tunefinch_evolve::{LeaseId, NamedStyle, Node, Role};

use crate::{Invalid, PROTOCOL, wire};

impl From<&Node> for wire::Node {
    fn from(node: &Node) -> Self {
        let role = match node.role {
            Role::Worker => wire::Role::Worker,
            Role::Trainer => wire::Role::Trainer,
            Role::Sampler => wire::Role::Sampler,
        };
        Self {
            id: node.id,
            name: node.name.clone(),
            role: role.into(),
            threads: node.threads,
            protocol: PROTOCOL,
        }
    }
}

impl TryFrom<wire::Node> for Node {
    type Error = Invalid;

    fn try_from(node: wire::Node) -> Result<Self, Invalid> {
        let role = match wire::Role::try_from(node.role)? {
            wire::Role::Worker => Role::Worker,
            wire::Role::Trainer => Role::Trainer,
            wire::Role::Sampler => Role::Sampler,
        };
        let name = node.name.chars().filter(|c| !c.is_control()).take(64).collect();
        Ok(Self { id: node.id, name, role, threads: node.threads })
    }
}

impl wire::Node {
    /// The node, unless its tasks would come out differently from ours.
    pub fn if_compatible(self) -> Result<Node, Status> {
        if self.protocol != PROTOCOL {
            let theirs = self.protocol;
            return Err(Status::failed_precondition(format!(
                "this node speaks protocol {theirs} and the coordinator {PROTOCOL}; run the \
                 same release on both"
            )));
        }
        Ok(self.try_into()?)
    }
}

impl From<LeaseId> for wire::LeaseId {
    fn from(LeaseId { run, number }: LeaseId) -> Self {
        Self { run, number }
    }
}

impl From<wire::LeaseId> for LeaseId {
    fn from(wire::LeaseId { run, number }: wire::LeaseId) -> Self {
        Self { run, number }
    }
}

impl From<NamedStyle> for wire::NamedStyle {
    fn from(style: NamedStyle) -> Self {
        Self {
            name: style.name.to_string(),
            hash: style.hash.to_string(),
            built_in: style.built_in,
        }
    }
}

impl TryFrom<wire::NamedStyle> for NamedStyle {
    type Error = Invalid;

    fn try_from(style: wire::NamedStyle) -> Result<Self, Invalid> {
        Ok(Self {
            name: style.name.try_into()?,
            hash: style.hash.parse()?,
            built_in: style.built_in,
        })
    }
}
