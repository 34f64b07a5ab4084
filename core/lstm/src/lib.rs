//! The arithmetic of a character-level recurrent network: its weights, its passes forward and
//! backward through time, the optimisers that train it, and exact inference in whole numbers.

mod activation;
mod architecture;
mod cell;
mod coding;
mod dropout;
mod embedding;
mod gradient;
mod inference;
mod integer_matrix;
mod layout;
mod matrix;
mod optimiser;
mod packed;
mod quantised;
mod shard;
mod unrolled;

pub use activation::softmax;
pub use architecture::{Architecture, CellKind};
pub use coding::{Coding, IGNORED};
pub use dropout::Dropout;
pub use inference::{Network, Rows, State};
pub use layout::{Layer, Layout, Tensor, Weights};
pub use matrix::{ALIGN, Precision};
pub use optimiser::{Moments, NonFiniteGradient, Optimiser};
pub use quantised::{Misfit, Quantised};
pub use unrolled::Unrolled;
