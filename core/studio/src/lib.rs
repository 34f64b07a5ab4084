//! Turns sounds into instruments, plays and mixes notes on them, and writes them as files.

mod cycle;
pub mod formats;
mod instrument;
mod mix;
mod sampler;

pub use cycle::{CYCLE, wavetable};
pub use instrument::Instrument;
pub use mix::{Stem, mix, stems_of_mix};
pub use sampler::{Envelope, NoteEvent, Sampler};
