//! The persistent population: stored sounds, the distances between them, and picking among them.

mod archive;
mod index;
mod metric;
mod pick;
mod sound;
mod view;

pub use archive::{Library, NoveltyArchive};
pub use metric::{Features, Method, Metric, Novelty};
pub use pick::most_varied;
pub use sound::{Profile, Sound};
pub use view::View;
