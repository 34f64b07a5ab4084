//! The persistent population: stored sounds, the distances between them, and picking among them.

mod archive;
mod dynamics;
mod index;
mod metric;
mod octaves;
mod pick;
mod regions;
mod sound;
mod view;

pub use archive::{Library, NoveltyArchive};
pub use dynamics::{Dynamics, ExtraDescriptors};
pub use metric::{FeatureSet, Features, Method, Metric, Novelty};
pub(crate) use octaves::octaves;
pub use pick::Picker;
pub(crate) use regions::Census;
pub use sound::{Profile, Sound};
pub use view::View;
