//! Novelty search for sounds with opt-aiNet (novelty paper, section 3).

mod extractor;
mod fitness;
mod mutation;
mod persistent;
mod policy;
mod population;
mod search;
mod steering;
mod steps;
mod task;

pub use population::{Cell, Population};
pub use search::{Start, advance, import, random_network};
pub use steering::{Steering, mismatch};
pub use task::run_task;
