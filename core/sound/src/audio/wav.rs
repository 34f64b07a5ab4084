//! WAV files.

use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};

use crate::SAMPLE_RATE;

/// Samples written at once. The writer buffers them, and a whole track would double its memory.
const BLOCK: usize = 1 << 14;
const MOST_HEADER_BYTES: usize = 68;

/// How a WAV file stores each sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Pcm16,
    Float32,
}

/// A sample as 16 bits, rounded to the nearest with ties to even, and clipped.
#[inline]
pub fn pcm16(sample: f32) -> i16 {
    // Floats near 1.5 x 2^23 are whole numbers, so adding it rounds, and leaves the result in the
    // low bits. Unlike `round_ties_even` and a cast, that is vectorised on every x86-64 CPU.
    const ROUNDER: f32 = 12_582_912.0;
    let scaled = (sample * f32::from(i16::MAX)).clamp(i16::MIN.into(), i16::MAX.into());
    (scaled + ROUNDER).to_bits() as i16
}

/// A whole WAV file of interleaved samples.
pub fn wav_bytes(
    samples: &[f32],
    channels: u16,
    encoding: Encoding,
) -> Result<Vec<u8>, hound::Error> {
    let (bits_per_sample, sample_format) = match encoding {
        Encoding::Pcm16 => (16, SampleFormat::Int),
        Encoding::Float32 => (32, SampleFormat::Float),
    };
    let bytes = MOST_HEADER_BYTES + samples.len() * usize::from(bits_per_sample / 8);
    let mut file = Cursor::new(Vec::with_capacity(bytes));
    let spec = WavSpec { channels, sample_rate: SAMPLE_RATE, bits_per_sample, sample_format };
    let mut writer = WavWriter::new(&mut file, spec)?;
    match encoding {
        Encoding::Pcm16 => {
            for samples in samples.chunks(BLOCK) {
                let mut block = writer.get_i16_writer(samples.len() as u32);
                for sample in samples {
                    block.write_sample(pcm16(*sample));
                }
                block.flush()?;
            }
        }
        Encoding::Float32 => {
            for &sample in samples {
                writer.write_sample(sample)?;
            }
        }
    }
    writer.finalize()?;
    Ok(file.into_inner())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_rounded_and_clipped_as_the_standard_library_does_it() {
        let quarter_steps = (-140_000..140_000).map(|step| step as f32 / 4.0 / 32_767.0);
        for sample in quarter_steps.chain([f32::NAN, f32::INFINITY, f32::MIN, -0.0]) {
            assert_eq!(pcm16(sample), (sample * 32_767.0).round_ties_even() as i16, "{sample}");
        }
    }
}
