//! The melody EA (thesis, section 3).

mod composed;
mod draft;
mod edits;
mod invent;
mod search;
mod settings;
mod title;

pub use composed::ComposedTune;
pub use draft::Draft;
pub use search::{Workshop, advance};
pub use settings::{Compose, Fitness, Init};

/// The most tunes that one task returns.
pub(crate) const MAX_CANDIDATES: usize = 256;
