//! An entry as the files of one format.

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use tunefinch_evolve::{Content, Entry};
use tunefinch_sound::audio::TAKE_SECONDS;
use tunefinch_sound::ctrnn::Network;
use tunefinch_studio::{formats, wavetable};
use tunefinch_tune::midi;

use crate::album::house;
use crate::present::entry_json;
use crate::sources::{instrument_of, network_of, tune_of};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// A sound in tune, with its loop and root note; or a tune played with chords and bass
    Wav,
    /// A multisampled instrument
    Sfz,
    /// For Serum, Vital and Surge
    Wavetable,
    /// All that the archive knows of the entry
    Json,
    Abc,
    Midi,
}

/// Each one's path within the folder, and its bytes. The last is the one to open.
pub type Files = Vec<(String, Vec<u8>)>;

fn sound_files(id: &str, network: &Network, format: Format) -> Result<Files> {
    Ok(match format {
        Format::Wav => {
            let instrument = instrument_of(network)?;
            vec![(
                format!("{id}.wav"),
                formats::looped_wav(&instrument, instrument.root_key(), TAKE_SECONDS)?.0,
            )]
        }
        Format::Sfz => formats::sfz(&instrument_of(network)?, id)?,
        Format::Wavetable => {
            let table = wavetable(network);
            ensure!(
                !table.is_empty(),
                "{id} has no pitch, so it has no cycle to make a wavetable of"
            );
            vec![(format!("{id}-wavetable.wav"), formats::wavetable_wav(&table))]
        }
        _ => bail!("{id} is a sound, which can be exported as wav, sfz, wavetable or json"),
    })
}

/// With no `format`, a sound is a WAV file and a tune is ABC.
pub fn files_of(entry: &Entry, format: Option<Format>) -> Result<Files> {
    let id = entry.id().to_string();
    let (extension, bytes) = match (&entry.content, format) {
        (_, Some(Format::Json)) => ("json", format!("{}\n", entry_json(entry)).into_bytes()),
        (Content::Sound(..), _) => {
            return sound_files(&id, network_of(entry)?, format.unwrap_or(Format::Wav));
        }
        (Content::Tune(tune), None | Some(Format::Abc)) => ("abc", tune.numbered(1).into_bytes()),
        (Content::Tune(_), Some(Format::Midi)) => ("mid", midi::write(&tune_of(entry)?)?),
        (Content::Tune(_), Some(Format::Wav)) => ("wav", house::play(&tune_of(entry)?)?),
        (Content::Tune(_), _) => {
            bail!("{id} is a tune, which can be exported as abc, midi, wav or json")
        }
    };
    Ok(vec![(format!("{id}.{extension}"), bytes)])
}
