//! The formats that sounds and tunes are exported in, and a sound's files in each.

use tunefinch_evolve::novelty::Sound;
use tunefinch_sound::audio::TAKE_SECONDS;
use tunefinch_sound::ctrnn::Network;

use crate::cycle::wavetable;
use crate::error::StudioError;
use crate::formats::{self, NamedFile};
use crate::instrument::Instrument;

/// A kind of file that a sound or a tune can be exported as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    Wav,
    Sfz,
    Wavetable,
    Json,
    Abc,
    Midi,
}

/// As [`Instrument::of`], with an error that names a silent network.
pub fn instrument_of(network: &Network) -> Result<Instrument, StudioError> {
    Instrument::of(network).ok_or_else(|| StudioError::Silent(Sound::id_of(network)))
}

/// A sound as WAV, SFZ or a wavetable, named by its id. The last file is the one to open.
pub fn sound_files(network: &Network, format: Format) -> Result<Vec<NamedFile>, StudioError> {
    let id = Sound::id_of(network);
    match format {
        Format::Wav => {
            let instrument = instrument_of(network)?;
            let wav = formats::looped_wav(&instrument, instrument.root_key(), TAKE_SECONDS)?;
            Ok(vec![NamedFile { name: format!("{id}.wav"), bytes: wav.bytes }])
        }
        Format::Sfz => formats::sfz(&instrument_of(network)?, &id.to_string()),
        Format::Wavetable => {
            let table = wavetable(network);
            if table.is_empty() {
                return Err(StudioError::NoCycle(id));
            }
            let bytes = formats::wavetable_wav(&table);
            Ok(vec![NamedFile { name: format!("{id}-wavetable.wav"), bytes }])
        }
        Format::Json | Format::Abc | Format::Midi => Err(StudioError::NotASoundFormat(id)),
    }
}
