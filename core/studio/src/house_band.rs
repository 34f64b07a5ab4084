//! Three discovered sounds that are built in, so that any tune can be heard without a search.

use std::sync::LazyLock;

use tunefinch_sound::ctrnn::read_json;
use tunefinch_tune::Tune;

use crate::band::{Band, TrackLength};
use crate::error::StudioError;
use crate::instrument::Instrument;

/// Melody, chords and bass.
static INSTRUMENTS: LazyLock<Vec<Instrument>> = LazyLock::new(|| {
    let sounds = read_json(include_str!("house-band.json")).expect("the file is our own");
    sounds.iter().map(|sound| Instrument::of(&sound.network).expect("none is silent")).collect()
});

/// The built-in sounds, each on its own part.
pub fn band() -> Band<'static> {
    Band::new(|part| INSTRUMENTS[part as usize].sampler())
}

/// A tune as a whole track, in a stereo WAV file.
pub fn wav(tune: &Tune) -> Result<Vec<u8>, StudioError> {
    band().wav(tune, TrackLength::Full)
}
