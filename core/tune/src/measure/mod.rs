//! The thesis's eight characteristics of a melody (section 3.2), and their spread in a corpus.

mod characteristics;
mod grid;
mod summary;
mod themes;

pub use characteristics::{Characteristic, Characteristics, Measurer, is_white};
pub(crate) use grid::MAX_BARS;
pub use grid::{Grid, MAX_STEPS_PER_BAR, Pulse, Undefined};
pub use summary::{Spread, Summary};
