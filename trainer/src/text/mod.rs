//! Tunes as the text that a model learns and writes.

mod corpus;
mod dialect;
mod echoes;
mod vocabulary;

pub use corpus::Corpus;
pub use dialect::Dialect;
pub use echoes::{Echoes, is_bar_sign, strip_marks};
pub use vocabulary::Vocabulary;
