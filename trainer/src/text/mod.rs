//! The thesis's kind of model, which learns and writes ABC as it is typed.

mod batches;
mod corpus;
mod decoder;
mod dialect;
mod draw;
mod prompt;
mod sampler;
mod training;
mod vocabulary;

pub use batches::Batches;
pub use corpus::Corpus;
pub use dialect::Dialect;
pub use prompt::Drawn;
pub use sampler::Sampler;
pub use training::TextLearner;
pub use vocabulary::Vocabulary;
