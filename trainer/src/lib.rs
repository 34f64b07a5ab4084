//! The trainer: the node that trains a style's LSTMs in Rust, and samples them through ort.

mod epoch;
mod learner;
mod node;
mod notes;
mod onnx;
mod pretrain;
mod sample_error;
mod sampling_task;
mod schedule;
mod text;
mod training_task;
mod upgrade;

pub use epoch::LastEpoch;
pub use learner::TrainError;
pub use node::run_trainer;
pub use onnx::{Backend, Card, Model, ModelError, Network};
pub use pretrain::pretrain;
pub use sampling_task::LoadedStyle;
pub use text::{Dialect, Vocabulary};
pub use training_task::{EpochOutput, Tunebooks, train_epoch};
pub use upgrade::{UpgradeError, upgrade_style};
