//! Three discovered sounds that are built in, so that any tune can be heard without a search.

use std::sync::LazyLock;

use anyhow::Result;
use tunefinch_sound::analysis::Analyser;
use tunefinch_sound::audio::{Encoding, Sampler, Take, samples_in, wav_bytes};
use tunefinch_sound::ctrnn::{Voice, read_json};
use tunefinch_tune::Tune;

use super::band;
use crate::sounds::TAKE_SECONDS;

/// Melody, chords and bass, each with its pitch.
static PLAYERS: LazyLock<Vec<(Take, f32)>> = LazyLock::new(|| {
    let patches = read_json(include_str!("house-band.json")).expect("the file is our own");
    let takes = Take::record(
        patches.iter().map(|patch| Voice::standard(&patch.network)).collect(),
        samples_in(TAKE_SECONDS),
    );
    let pitch_of = |take: &Take| {
        take.steadiness(&mut Analyser::default())
            .and_then(|steady| steady.pitch_hz)
            .expect("each was chosen for its pitch")
    };
    takes
        .into_iter()
        .map(|take| (pitch_of(&take), take))
        .map(|(pitch_hz, take)| (take, pitch_hz))
        .collect()
});

/// A stereo WAV file.
pub fn play(tune: &Tune) -> Result<Vec<u8>> {
    let samplers = [0, 1, 2].map(|part| Sampler::new(&PLAYERS[part].0, PLAYERS[part].1));
    Ok(wav_bytes(&band::perform(tune, &samplers)?, 2, Encoding::Pcm16)?)
}
