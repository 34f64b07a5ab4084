//! Continuous-time recurrent neural networks as oscillators (novelty paper, eq. 1).

mod input;
mod json;
mod kernel;
mod network;
mod voice;

pub use input::{BadInput, Input};
pub use json::{JsonError, Patch, read_json};
pub use kernel::{BLOCK, record};
pub use network::{MAX_HIDDEN, MAX_INPUTS, Network, NetworkError, Shape, Transfer};
pub use voice::Voice;
