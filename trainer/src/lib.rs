//! The trainer: the node that trains a style's char-LSTM in Rust, and samples it through ort.

mod batches;
mod epoch;
mod node;
mod onnx;
mod sampling;
mod sampling_task;
mod schedule;
mod text;
mod training_task;

pub use epoch::LastEpoch;
pub use node::run_trainer;
pub use onnx::{Backend, Card, Model, ModelError};
pub use sampling_task::LoadedStyle;
pub use text::{Dialect, Vocabulary};
pub use training_task::{EpochOutput, Tunebooks, train_epoch};
