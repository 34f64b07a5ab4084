//! The shapes of the public JSON that the command line, the explorer and exported files share.
//!
//! Each is a struct of its own, so that renaming a field in `core` changes no key.

mod entries;
mod jobs;
mod styles;
mod values;

pub use entries::{DescriptorsJson, EntryJson, MotionJson, SoundFileJson};
pub use jobs::{JobJson, StatusJson, job_kind};
pub use styles::{StyleJson, SummaryJson, characteristics};
pub use values::{Decimal, Object, file, line};
