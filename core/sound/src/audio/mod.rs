//! Audio for listening: takes of networks, resampling, and audio files.

mod decode;
mod level;
mod render;
mod resample;
mod take;
mod wav;

pub use decode::{DecodeError, loudest_frame};
pub use level::{FULL_LEVEL, centred, fade_ends, peak, samples_in, smooth_rise};
pub use render::{render_gliding, render_raw};
pub use resample::resample;
pub use take::{GLIDE_STEP, Steadiness, TAKE_SECONDS, Take};
pub use wav::{Encoding, pcm16, wav_bytes};
