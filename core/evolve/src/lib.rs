//! opt-aiNet novelty search, the melody EA, and the jobs that run them on islands as pure tasks.

pub mod ainet;
pub mod codec;
mod entries;
mod hash;
mod inventory;
pub mod jobs;
mod limits;
pub mod melody;
mod name;
mod nodes;
pub mod novelty;
mod plan;
mod progress;
mod record;
mod removal;
mod role;
mod task;

pub use entries::{Content, Entry, Filter, Kind, Likeness, Page};
pub use hash::{ContentHash, EntryId, IdError, IdPrefix};
pub use inventory::{ArchiveSize, Inventory, NamedStyle, Verdict};
pub use limits::SpecError;
pub use name::Name;
pub use nodes::{ClusterStatus, Lease, LeaseId, Node, NodeId, NodeStatus};
pub use plan::{Plan, Product};
pub use progress::{Epoch, Leader, Progress, Sampled, Tally, Training};
pub use record::{Given, JobRecord, JobSnapshot, JobState, Provenance, Status, Submission};
pub use removal::{Compaction, Removal, Removed};
pub use role::Role;
pub use task::{
    Algorithm, BadOutcome, Candidates, Checkpoint, JobId, JobSpec, Opaque, Outcome, Task, TaskFault,
};
