//! Novelty search for sounds with opt-aiNet (novelty paper, section 3).

mod extractor;
mod fitness;
mod mutation;
mod persistent;
mod policy;
mod population;
mod search;
mod settings;
mod steering;
mod steps;

pub use population::{Cell, Population};
pub use search::{Start, advance, import, random_network};
pub use settings::Discover;
pub use steering::{Steering, mismatch};
