//! The melody EA (thesis, section 3).

mod composed;
mod controls;
mod draft;
mod edits;
mod fitness;
mod invent;
mod island;
mod operators;
mod original;
mod phrases;
mod score;
mod search;
mod shaping;
mod task;
mod title;

pub use composed::ComposedTune;
pub use controls::{Compass, Control, Controls, Form, Progression, Source, Target};
pub use draft::Draft;
pub use island::MelodyIsland;
pub(crate) use original::Original;
pub use search::{Advanced, Start, advance};
pub use task::{run_task, seed_task};

/// The most tunes that one task returns.
pub(crate) const MAX_CANDIDATES: usize = 256;
/// The bars in one part of a tune, such as its A part.
const PART_BARS: usize = 8;
