//! Instruments as the files that samplers and wavetable synthesisers load.

use std::ops::RangeInclusive;

use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::{Encoding, fade_ends, samples_in, wav_bytes};

use crate::cycle::CYCLE;
use crate::instrument::Instrument;

/// One sample for every three keys, so that a player never transposes by over a semitone.
const ZONE_ROOTS: RangeInclusive<u8> = 24..=108;
/// Before and after a loop, for the fades and for a player's interpolation to read.
const MARGIN_SECONDS: f32 = 0.02;

fn chunk(name: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [name, &(data.len() as u32).to_le_bytes(), data, &[0][..data.len() % 2]].concat()
}

fn riff(chunks: &[&[u8]]) -> Vec<u8> {
    chunk(b"RIFF", &[b"WAVE", chunks.concat().as_slice()].concat())
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A WAV file of at least `seconds` on `key`, with its root note and loop in a `smpl` chunk; and
/// the loop's first and last frame.
pub fn looped_wav(
    instrument: &Instrument,
    key: u8,
    seconds: f32,
) -> Result<(Vec<u8>, [u32; 2]), hound::Error> {
    let (body, margin) = (instrument.even_loop(key), samples_in(MARGIN_SECONDS));
    let end = samples_in(seconds).max(margin + body.len());
    let mut samples: Vec<f32> = body.iter().copied().cycle().take(end + margin).collect();
    fade_ends(&mut samples);
    let [first, last] = [end - body.len(), end - 1].map(|frame| frame as u32);
    let nanoseconds = 1_000_000_000 / SAMPLE_RATE;
    let sampler = words(&[0, 0, nanoseconds, key.into(), 0, 0, 0, 1, 0, 0, 0, first, last, 0, 0]);
    let plain = wav_bytes(&samples, 1, Encoding::Pcm16)?;
    Ok((riff(&[&plain[b"RIFFsizeWAVE".len()..], &chunk(b"smpl", &sampler)]), [first, last]))
}

/// Each file's path and bytes: `NAME.sfz`, after its samples in the folder `NAME`.
pub fn sfz(instrument: &Instrument, name: &str) -> Result<Vec<(String, Vec<u8>)>, hound::Error> {
    let mut text =
        "<group> loop_mode=loop_continuous ampeg_attack=0.005 ampeg_release=0.15\n".to_owned();
    let mut files = Vec::new();
    for root in ZONE_ROOTS.step_by(3) {
        let (path, (bytes, [first, last])) =
            (format!("{name}/{root:03}.wav"), looped_wav(instrument, root, 0.0)?);
        let (low, high) = (if root == *ZONE_ROOTS.start() { 0 } else { root - 1 }, root + 1);
        text += &format!(
            "<region> sample={path} lokey={low} hikey={high} pitch_keycenter={root} tune=0 loop_start={first} loop_end={last}\n"
        );
        files.push((path, bytes));
    }
    files.push((format!("{name}.sfz"), text.into_bytes()));
    Ok(files)
}

/// Mono floats with Serum's `clm ` chunk. The header is written here because hound gives floats an
/// extensible one, which Surge refuses.
pub fn wavetable_wav(table: &[f32]) -> Vec<u8> {
    let (float_mono, four_bytes_of_32_bits) = (3 | 1 << 16, 4 | 32 << 16);
    let format = words(&[float_mono, SAMPLE_RATE, 4 * SAMPLE_RATE, four_bytes_of_32_bits]);
    let samples: Vec<u8> = table.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let note = format!("<!>{CYCLE} 10000000 wavetable (tunefinch)");
    riff(&[&chunk(b"fmt ", &format), &chunk(b"clm ", note.as_bytes()), &chunk(b"data", &samples)])
}
