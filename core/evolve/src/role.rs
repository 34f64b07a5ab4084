//! The kinds of node that run tasks.

use serde::{Deserialize, Serialize};

/// The kind of node that runs a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Worker,
    Trainer,
    /// The half of a trainer that samples.
    Sampler,
}

impl Role {
    /// The role as `status` and the metrics show it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The command that starts a node with this role.
    pub fn node_name(self) -> &'static str {
        match self {
            Self::Worker => Self::Worker.name(),
            Self::Trainer | Self::Sampler => Self::Trainer.name(),
        }
    }
}
