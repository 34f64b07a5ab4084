//! The melody EA (thesis, section 3).

mod commission;
mod composed;
mod controls;
mod draft;
mod edits;
mod invent;
mod original;
mod phrases;
mod search;
mod settings;
mod shaping;
mod title;

pub use composed::ComposedTune;
pub use controls::{Compass, Controls, Form, Progression, Source, Target};
pub use draft::Draft;
pub use search::{Workshop, advance};
pub use settings::{Compose, Fitness, Init};

/// The most tunes that one task returns.
pub(crate) const MAX_CANDIDATES: usize = 256;
const PART_BARS: usize = 8;
