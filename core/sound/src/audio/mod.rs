//! Audio for listening: takes of networks, resampling, and audio files.

mod decode;
mod glide;
mod level;
mod resample;
mod take;
mod wav;

pub use decode::{DecodeError, decode, loudest_frame};
pub use glide::render_gliding;
pub use level::{FULL_LEVEL, centred, fade_ends, peak, samples_in, smooth_rise};
pub use resample::resample;
pub use take::{GLIDE_STEP, Steadiness, TAKE_SECONDS, Take, render_raw};
pub use wav::{Encoding, wav_bytes};
