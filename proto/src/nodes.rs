//! Nodes and their leases.

use tunefinch_evolve::{Role, Task};

pub type NodeId = u64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Random, and new each time the node starts.
    pub id: NodeId,
    pub name: String,
    pub role: Role,
    pub threads: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LeaseId {
    /// Random, and new each time a coordinator starts.
    pub run: u64,
    pub number: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lease {
    pub id: LeaseId,
    pub task: Task,
}
