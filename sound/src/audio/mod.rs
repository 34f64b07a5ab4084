//! Audio for listening: takes of networks, the sampler, the mix, and files.

mod decode;
mod mix;
mod resample;
mod sampler;
mod take;
mod wav;

pub use decode::{DecodeError, decode, loudest_frame};
pub use mix::{Stem, mix};
pub use sampler::{Envelope, NoteEvent, Sampler};
pub use take::{Steadiness, Take, render_raw};
pub use wav::{Encoding, wav_bytes};

/// A time as a number of samples.
pub fn samples_in(seconds: f32) -> usize {
    (f64::from(seconds) * f64::from(crate::SAMPLE_RATE)).round() as usize
}
