//! Tunes as the text that a model learns and writes.

mod corpus;
mod dialect;
mod echoes;
mod plan;
mod vocabulary;

pub use corpus::Corpus;
pub use dialect::Dialect;
pub use echoes::{Echoes, is_bar_sign, is_echo, strip_marks};
pub use plan::{Cues, Plan, begins_sign};
pub use vocabulary::Vocabulary;
