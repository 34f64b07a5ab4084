//! Novelty search for sounds with opt-aiNet (novelty paper, section 3).

mod fitness;
mod listener;
mod mutation;
mod population;
mod search;
mod settings;
mod steering;

pub use mutation::random_network;
pub use population::{Cell, Population};
pub use search::{Start, advance, import};
pub use settings::Discover;
pub use steering::{Steering, mismatch};
