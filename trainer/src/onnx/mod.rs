//! A trained model as a standard ONNX file, and running that file through ort.

mod backend;
mod card;
mod error;
mod graph;
mod model;
mod network;
mod session;
mod stored_card;
mod wire;

pub use backend::Backend;
pub use card::Card;
pub use error::ModelError;
pub use model::Model;
pub use network::Network;
pub use session::{Batch, Sessions};
