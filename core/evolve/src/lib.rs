//! opt-aiNet novelty search and the melody EA, as pure tasks that advance islands.

pub mod ainet;
mod hash;
mod job;
pub mod melody;
pub mod novelty;
pub mod sampling;
mod task;
pub mod training;

pub use hash::{ContentHash, EntryId, IdError, IdPrefix};
pub use job::{JobId, JobSpec, Name, Progress, Role, SpecError, StyleRef, Work};
pub use task::{Checkpoint, Harvest, Island, Migrants, Outcome, Task};
