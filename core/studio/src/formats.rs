//! Audio and instruments as the files that players, samplers and wavetable synthesisers load.

use std::ops::RangeInclusive;

use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::{Encoding, fade_ends, samples_in, wav_bytes};

use crate::cycle::CYCLE;
use crate::error::StudioError;
use crate::instrument::Instrument;

/// One sample for every three keys, so that a player never transposes by over a semitone.
const ZONE_ROOTS: RangeInclusive<u8> = 24..=108;
/// Before and after a loop, for the fades and for a player's interpolation to read.
const MARGIN_SECONDS: f32 = 0.02;
/// A `fmt ` chunk's tag for IEEE floats, and above it one channel.
const FLOAT_MONO: u32 = 3 | 1 << 16;
/// A `fmt ` chunk's bytes in a frame, and above them its bits in a sample.
const FOUR_BYTES_OF_32_BITS: u32 = 4 | 32 << 16;
/// The same two words, for two channels of 16-bit integers.
const PCM_STEREO: u32 = 1 | 2 << 16;
const FOUR_BYTES_OF_16_BITS: u32 = 4 | 16 << 16;

/// A file that has yet to be written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedFile {
    /// Its path within whichever folder it is written to.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// A WAV file, with the first and last frame of its loop.
pub struct LoopedWav {
    pub bytes: Vec<u8>,
    pub first: u32,
    pub last: u32,
}

fn chunk(name: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let padding = &[0][..data.len() % 2];
    [name, &(data.len() as u32).to_le_bytes(), data, padding].concat()
}

fn riff(chunks: &[&[u8]]) -> Vec<u8> {
    chunk(b"RIFF", &[b"WAVE", chunks.concat().as_slice()].concat())
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A 16-bit WAV file of one channel.
pub fn mono_wav(samples: &[f32]) -> Result<Vec<u8>, StudioError> {
    Ok(wav_bytes(samples, 1, Encoding::Pcm16)?)
}

/// All that comes before `data_bytes` of two interleaved 16-bit channels. It is written here
/// because hound can write a header only by going back to it, which a pipe does not allow.
pub(crate) fn stereo_wav_header(data_bytes: usize) -> Vec<u8> {
    let format = words(&[PCM_STEREO, SAMPLE_RATE, 4 * SAMPLE_RATE, FOUR_BYTES_OF_16_BITS]);
    let data_bytes = data_bytes as u32;
    let inner = [b"WAVE", &*chunk(b"fmt ", &format), b"data", &data_bytes.to_le_bytes()].concat();
    [b"RIFF", &(inner.len() as u32 + data_bytes).to_le_bytes(), inner.as_slice()].concat()
}

/// A WAV file of at least `seconds` on `key`, with its root note and loop in a `smpl` chunk.
pub fn looped_wav(
    instrument: &Instrument,
    key: u8,
    seconds: f32,
) -> Result<LoopedWav, StudioError> {
    let body = instrument.even_loop(key);
    let margin = samples_in(MARGIN_SECONDS);
    let end = samples_in(seconds).max(margin + body.len());
    let mut samples: Vec<f32> = body.iter().copied().cycle().take(end + margin).collect();
    fade_ends(&mut samples);
    let first = (end - body.len()) as u32;
    let last = (end - 1) as u32;
    let nanoseconds = 1_000_000_000 / SAMPLE_RATE;
    let sampler = words(&[0, 0, nanoseconds, key.into(), 0, 0, 0, 1, 0, 0, 0, first, last, 0, 0]);
    let plain = mono_wav(&samples)?;
    let bytes = riff(&[&plain[b"RIFFsizeWAVE".len()..], &chunk(b"smpl", &sampler)]);
    Ok(LoopedWav { bytes, first, last })
}

/// The samples in the folder `NAME`, and then `NAME.sfz`.
pub fn sfz(instrument: &Instrument, name: &str) -> Result<Vec<NamedFile>, StudioError> {
    let mut text =
        "<group> loop_mode=loop_continuous ampeg_attack=0.005 ampeg_release=0.15\n".to_owned();
    let mut files = Vec::new();
    for root in ZONE_ROOTS.step_by(3) {
        let path = format!("{name}/{root:03}.wav");
        let LoopedWav { bytes, first, last } = looped_wav(instrument, root, 0.0)?;
        let low = if root == *ZONE_ROOTS.start() { 0 } else { root - 1 };
        let high = root + 1;
        text += &format!(
            "<region> sample={path} lokey={low} hikey={high} pitch_keycenter={root} tune=0 \
             loop_start={first} loop_end={last}\n"
        );
        files.push(NamedFile { name: path, bytes });
    }
    files.push(NamedFile { name: format!("{name}.sfz"), bytes: text.into_bytes() });
    Ok(files)
}

/// Mono floats with Serum's `clm ` chunk. The header is written here because hound gives floats an
/// extensible one, which Surge refuses.
pub fn wavetable_wav(table: &[f32]) -> Vec<u8> {
    let format = words(&[FLOAT_MONO, SAMPLE_RATE, 4 * SAMPLE_RATE, FOUR_BYTES_OF_32_BITS]);
    let samples: Vec<u8> = table.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let note = format!("<!>{CYCLE} 10000000 wavetable (tunefinch)");
    riff(&[&chunk(b"fmt ", &format), &chunk(b"clm ", note.as_bytes()), &chunk(b"data", &samples)])
}
