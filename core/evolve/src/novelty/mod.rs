//! The persistent population: stored sounds, the distances between them, and picking among them.

mod archive;
mod dynamics;
mod features;
#[cfg(test)]
pub(crate) mod fixtures;
mod index;
mod library;
mod method;
mod metric;
mod octaves;
mod pick;
mod regions;
mod sound;
mod view;

pub use archive::NoveltyArchive;
pub use dynamics::{Dynamics, ExtraDescriptors};
pub use features::{FeatureSet, Features};
pub use library::Library;
pub use method::{Method, Novelty};
pub use metric::Metric;
pub(crate) use octaves::octaves;
pub use pick::Picker;
pub(crate) use regions::Census;
pub use sound::{Profile, Sound};
pub use view::View;
