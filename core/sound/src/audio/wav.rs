//! WAV files.

use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};

use crate::SAMPLE_RATE;

/// Samples written at once. The writer buffers them, and a whole track would double its memory.
const BLOCK: usize = 1 << 14;

/// How a WAV file stores each sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Pcm16,
    Float32,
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
    let mut file = Cursor::new(Vec::new());
    let spec = WavSpec { channels, sample_rate: SAMPLE_RATE, bits_per_sample, sample_format };
    let mut writer = WavWriter::new(&mut file, spec)?;
    match encoding {
        Encoding::Pcm16 => {
            for samples in samples.chunks(BLOCK) {
                let mut block = writer.get_i16_writer(samples.len() as u32);
                for sample in samples {
                    block.write_sample((sample * f32::from(i16::MAX)).round_ties_even() as i16);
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
