//! A tune as it is written, and as it is played.

mod beats;
mod chord;
mod dance;
mod key;
mod meter;
mod performance;
mod pitch;
mod remode;
mod repeats;
mod sections;
mod tune;

pub use beats::Beats;
pub use chord::{Chord, ChordSymbol, Quality};
pub use dance::{Dance, UnknownDance};
pub use key::{Key, Mode};
pub use meter::{Meter, NotAMeter};
pub use performance::{Performance, PlayedNote};
pub use pitch::{NoteName, Pitch};
pub(crate) use repeats::MAX_PLAYED;
pub use repeats::TooLong;
pub use tune::{BarLine, Element, Passes, Tune};
