//! An album's tracks, each a tune played on three cast sounds, and the page to hear them on.

mod page;
mod track;

pub use page::page;
pub use track::{Track, sounds_of, tracks};
