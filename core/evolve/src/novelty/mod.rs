//! The persistent population: stored sounds, the distances between them, and picking among them.

mod archive;
mod character;
mod index;
mod metric;
mod pick;
mod regions;
mod sound;
mod view;

pub use archive::{Library, NoveltyArchive};
pub use character::{Character, Senses};
pub(crate) use metric::octaves;
pub use metric::{Features, Method, Metric, Novelty};
pub use pick::Picker;
pub(crate) use regions::Census;
pub use sound::{Profile, Sound};
pub use view::View;
