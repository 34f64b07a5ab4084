//! The arithmetic of a character-level recurrent network: its weights, its passes forward and
//! backward through time, and the optimisers that train it.

mod activation;
mod architecture;
mod cell;
mod dropout;
mod gradient;
mod layout;
mod matrix;
mod optimiser;
mod packed;
mod shard;
mod unrolled;

pub use activation::softmax;
pub use architecture::{Architecture, CellKind};
pub use dropout::Dropout;
pub use layout::{Layer, Layout, Tensor, Weights};
pub use matrix::{ALIGN, Precision};
pub use optimiser::{Moments, NonFiniteGradient, Optimiser};
pub use shard::IGNORED;
pub use unrolled::Unrolled;
