//! The default melody EA, which evolves the variants of one plan under the style's two models.

mod breeding;
mod faults;
mod passes;
mod penalties;
mod search;

pub use passes::Critics;
pub(super) use search::{Evolved, Search};
