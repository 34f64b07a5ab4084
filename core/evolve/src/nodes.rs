//! Nodes and their leases.

use crate::{ArchiveSize, Role, Task};

/// Names a node. A trainer's two roles share one id.
pub type NodeId = u64;

/// A worker, or one role of a trainer, as it introduces itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Random, and new each time the node starts.
    pub id: NodeId,
    pub name: String,
    pub role: Role,
    pub threads: u32,
}

/// Names one loan of one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LeaseId {
    /// New each time a coordinator starts, or sounds are removed.
    pub run: u64,
    pub number: u64,
}

/// A task, lent to a node for as long as it sends heartbeats.
#[derive(Clone, Debug, PartialEq)]
pub struct Lease {
    pub id: LeaseId,
    pub task: Task,
}

/// A node that has been heard from lately.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeStatus {
    pub node: Node,
    pub tasks_in_hand: u64,
    pub tasks_done: u64,
    /// The rate over the tasks that it finished lately.
    pub evaluations_per_second: f64,
}

/// How the cluster stands, jobs aside.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterStatus {
    pub version: String,
    /// The protocol that the coordinator speaks, or zero if it is too old to say.
    pub protocol: u32,
    /// Whether the coordinator outlives the command that uses it.
    pub standing: bool,
    pub nodes: Vec<NodeStatus>,
    pub archives: Vec<ArchiveSize>,
    /// Rises whenever entries or jobs are removed.
    pub removals: u64,
}
