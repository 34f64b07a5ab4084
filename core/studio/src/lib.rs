//! Turns sounds into instruments, plays and mixes tunes on them, and makes the bytes of their
//! files. Nothing here reads or writes a disk, or talks to a cluster.

pub mod album;
pub mod audition;
pub mod band;
pub mod casting;
mod cycle;
mod error;
pub mod exports;
pub mod formats;
pub mod house_band;
mod instrument;
mod mix;
pub mod picking;
pub mod play;
pub mod render;
mod sampler;

pub use cycle::{CYCLE, wavetable};
pub use error::StudioError;
pub use formats::NamedFile;
pub use instrument::Instrument;
pub use mix::{Stem, mix, stems_of_mix};
pub use sampler::{Envelope, NoteEvent, Sampler};
