//! Three discovered sounds that are built in, so that any tune can be heard without a search.

use std::sync::LazyLock;

use anyhow::Result;
use tunefinch_sound::audio::{Encoding, Instrument, wav_bytes};
use tunefinch_sound::ctrnn::{Patch, read_json};
use tunefinch_tune::Tune;

use super::band;

/// Melody, chords and bass.
static PLAYERS: LazyLock<Vec<Instrument>> = LazyLock::new(|| {
    let patches = read_json(include_str!("house-band.json")).expect("the file is our own");
    let player = |patch: &Patch| Instrument::of(&patch.network).expect("none is silent");
    patches.iter().map(player).collect()
});

/// A stereo WAV file.
pub fn play(tune: &Tune) -> Result<Vec<u8>> {
    let samplers = [0, 1, 2].map(|part| PLAYERS[part].sampler());
    Ok(wav_bytes(&band::perform(tune, &samplers)?, 2, Encoding::Pcm16)?)
}
