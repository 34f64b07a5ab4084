//! The trainer: the node that learns styles from tunebooks.

mod node;

pub use node::run_trainer;
