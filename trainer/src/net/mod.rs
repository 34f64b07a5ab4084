//! The character-level recurrent network: its weights, and backpropagation through time.

mod cell;
mod functions;
mod gradient;
mod layout;
mod optimiser;
mod packed;
mod shard;
mod unrolled;

pub use functions::soften;
pub use layout::{Layout, Weights};
pub use optimiser::Moments;
pub use unrolled::{Dropout, IGNORED, Unrolled};
