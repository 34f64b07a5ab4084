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
mod limits;
mod mix;
pub mod picking;
pub mod play;
mod playback;
pub mod render;
mod sampler;

pub use cycle::{CYCLE, wavetable};
pub use error::StudioError;
pub use formats::NamedFile;
pub use instrument::Instrument;
pub use mix::{Mix, Stem, WavPiece};
pub use playback::{Envelope, NoteEvent, Playback};
pub use sampler::{Sampler, Tones};
