//! Plays an ABC file, a MIDI file or a stored tune on chosen sounds, into WAV files.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use tunefinch_sound::ctrnn::Network;
use tunefinch_studio::exports::instrument_of;
use tunefinch_studio::play::Multitrack;
use tunefinch_tune::{Tune, midi_notes};

use crate::books::Book;
use crate::cluster::Cluster;
use crate::entries::{is_id, tune_of};
use crate::error::{Error, Result};
use crate::files::{self, Writer, has_extension, stem_of};
use crate::networks;
use crate::options::ClusterOptions;

const MAX_MIDI_BYTES: u64 = 16 << 20;

/// What to play, and on what. Each sound is an id, or a network's JSON file.
#[derive(Clone, Debug)]
pub struct Play {
    /// An ABC or MIDI file, or a stored tune's id.
    pub source: String,
    /// Which tune of an ABC file, if not the first.
    pub tune: Option<NonZero<usize>>,
    /// The sound for the melody, and for any other part that has none.
    pub sound: String,
    pub chord_sound: Option<String>,
    pub bass_sound: Option<String>,
    /// Whether each part or MIDI channel is also written alone, beside the mix.
    pub stems: bool,
}

impl Play {
    /// Writes the mix to `out`. Returns that path, and then those of the stems.
    pub async fn write(
        &self,
        options: &ClusterOptions,
        out: &Path,
        writer: Writer,
    ) -> Result<Vec<PathBuf>> {
        writer.check_file(out)?;
        let multitrack = self.multitrack(options).await?;
        if multitrack.names().is_empty() {
            return Err(Error::NoNotes(self.source.clone()));
        }
        let mut paths = vec![out.to_owned()];
        if self.stems {
            let path_of = |part| out.with_file_name(format!("{}-{part}.wav", stem_of(out)));
            paths.extend(multitrack.names().iter().map(path_of));
        }
        for path in &paths {
            writer.check_file(path)?;
        }
        writer.write(out, &multitrack.wav()?)?;
        if self.stems {
            for (path, wav) in paths[1..].iter().zip(multitrack.part_wavs()) {
                writer.write(path, &wav?)?;
            }
        }
        Ok(paths)
    }

    async fn multitrack(&self, options: &ClusterOptions) -> Result<Multitrack> {
        let chord_sound = self.chord_sound.as_ref().unwrap_or(&self.sound);
        let bass_sound = self.bass_sound.as_ref().unwrap_or(&self.sound);
        let mut names = Vec::new();
        let network_of_part = [&self.sound, chord_sound, bass_sound].map(|name| {
            names.iter().position(|known| known == name).unwrap_or_else(|| {
                names.push(name.clone());
                names.len() - 1
            })
        });
        let networks = networks::named(options, &names).await?;
        if has_extension(Path::new(&self.source), &["mid", "midi"]) {
            return self.play_midi(&networks[0]);
        }
        Ok(Multitrack::of_tune(&self.read_tune(options).await?, &networks, network_of_part)?)
    }

    fn play_midi(&self, network: &Network) -> Result<Multitrack> {
        if self.chord_sound.is_some() || self.bass_sound.is_some() || self.tune.is_some() {
            return Err(Error::AbcOptionsForMidi);
        }
        let instrument = instrument_of(network)?;
        let path = Path::new(&self.source);
        let bytes = files::read(path, MAX_MIDI_BYTES)?;
        let channels = midi_notes::read(&bytes).map_err(|cause| Error::in_file(path, cause))?;
        Ok(Multitrack::of_midi(&self.source, &channels, &instrument)?)
    }

    async fn read_tune(&self, options: &ClusterOptions) -> Result<Tune> {
        if is_id(&self.source) {
            let entry = Cluster::with(options, async |cluster| cluster.entry(&self.source).await);
            return tune_of(&entry.await?);
        }
        let book = Book::read(Path::new(&self.source))?;
        Ok(book.chosen_tune(self.tune, |sentence| options.observer.notice(sentence))?)
    }
}
