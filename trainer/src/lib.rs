//! The trainer: the node that trains a style's char-LSTM in Rust, and samples it through ort.

mod batches;
mod epoch;
mod node;
mod onnx;
mod sampling;
mod schedule;
mod text;

pub use node::run_trainer;
pub use onnx::{Backend, Card, Model, ModelError};
pub use text::{Dialect, Vocabulary};
