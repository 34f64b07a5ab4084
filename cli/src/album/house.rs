//! Three discovered sounds that are built in, so that any tune can be heard without a search.

use std::sync::LazyLock;

use anyhow::Result;
use tunefinch_sound::ctrnn::{Patch, read_json};
use tunefinch_studio::{Instrument, Sampler};
use tunefinch_tune::Tune;

use super::band::{self, Part};

/// Melody, chords and bass.
static PLAYERS: LazyLock<Vec<Instrument>> = LazyLock::new(|| {
    let patches = read_json(include_str!("house-band.json")).expect("the file is our own");
    let player = |patch: &Patch| Instrument::of(&patch.network).expect("none is silent");
    patches.iter().map(player).collect()
});

pub fn samplers() -> [Sampler<'static>; 3] {
    Part::ALL.map(|part| PLAYERS[part as usize].sampler())
}

/// A stereo WAV file.
pub fn play(tune: &Tune) -> Result<Vec<u8>> {
    band::perform(tune, &samplers(), band::SHORTEST_SECONDS)
}
