//! Composing: plans for new tunes, the EA that evolves them, and the thesis's own EA.

mod composed;
mod controls;
mod draft;
mod evolution;
mod island;
mod planning;
mod requirements;
mod task;
mod thesis;
mod title;
mod turns;

pub use composed::{ComposedTune, Fitness};
pub use controls::{Compass, Control, Controls, Form, Progression, Source, Target};
pub use draft::{Draft, Population};
pub use evolution::Critics;
pub use island::MelodyIsland;
pub(crate) use planning::Original;
pub use planning::{Planner, Prime};
pub use task::{run_task, seed_task, tunes_to_seed};
pub(crate) use turns::Turns;

/// The most tunes that one task returns.
pub(crate) const MAX_CANDIDATES: usize = 256;
/// The most variants of one tune that an island may keep.
pub(crate) const MAX_POPULATION: u32 = 1000;
