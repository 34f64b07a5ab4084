//! Audio for listening: takes of networks, instruments, the sampler, the mix, and files.

mod cycle;
mod decode;
pub mod formats;
mod glide;
mod instrument;
mod mix;
mod resample;
mod sampler;
mod take;
mod wav;

pub use cycle::{CYCLE, wavetable};
pub use decode::{DecodeError, decode, loudest_frame};
pub use glide::render_gliding;
pub use instrument::Instrument;
pub use mix::{Stem, mix, stems_of_mix};
pub use sampler::{Envelope, NoteEvent, Sampler};
pub use take::{GLIDE_STEP, Steadiness, TAKE_SECONDS, Take, render_raw};
pub use wav::{Encoding, wav_bytes};

/// A time as a number of samples.
pub fn samples_in(seconds: f32) -> usize {
    (f64::from(seconds) * f64::from(crate::SAMPLE_RATE)).round() as usize
}
