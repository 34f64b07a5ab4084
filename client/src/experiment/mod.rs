//! Reruns the papers' experiments, and writes their tables and plots.

mod comparison;
mod results;
mod scoring;
mod sounds;
mod survey;
mod table;
mod tunes;

pub use results::ResultsFolder;
pub use scoring::score_survey;
pub use sounds::SoundExperiment;
pub use table::Table;
pub use tunes::TuneExperiment;
