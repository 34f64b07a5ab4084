//! Plays an ABC file, a MIDI file or a stored tune on chosen sounds, into WAV files.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use tunefinch_sound::ctrnn::Network;
use tunefinch_studio::WavPiece;
use tunefinch_studio::exports::instrument_of;
use tunefinch_studio::play::Multitrack;
use tunefinch_tune::{Tune, midi_notes};

use crate::books::Book;
use crate::cluster::Cluster;
use crate::entries::{is_id, tune_of};
use crate::error::{Error, Result};
use crate::files::{self, FileError, Writer, has_extension, stem_of};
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
            multitrack.check_stems()?;
            let path_of = |part| out.with_file_name(format!("{}-{part}.wav", stem_of(out)));
            paths.extend(multitrack.names().iter().map(path_of));
        }
        for path in &paths {
            writer.check_file(path)?;
        }
        let mix = multitrack.into_mix();
        write_wav(mix.wav_pieces(), out, writer)?;
        for (stem, path) in paths[1..].iter().enumerate() {
            write_wav(mix.stem_pieces(stem), path, writer)?;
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
        Ok(Multitrack::of_midi(&channels, &instrument)?)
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

/// Writes each piece as it comes, and the file whole or not at all.
fn write_wav(
    pieces: impl Iterator<Item = WavPiece>,
    path: &Path,
    writer: Writer,
) -> Result<(), FileError> {
    let write = || {
        if files::is_device(path) {
            return write_to_device(pieces, &mut File::create(path)?);
        }
        let mut staged = files::staged(path)?;
        write_with_holes(pieces, staged.as_file_mut())?;
        writer.put_in_place(staged, path)
    };
    write().map_err(|cause| FileError::Write { path: path.to_owned(), cause })
}

fn write_to_device(pieces: impl Iterator<Item = WavPiece>, device: &mut File) -> io::Result<()> {
    for piece in pieces {
        match piece {
            WavPiece::Bytes(bytes) => device.write_all(&bytes)?,
            WavPiece::Silence(bytes) => device.write_all(&vec![0; bytes])?,
        }
    }
    Ok(())
}

/// Silence is skipped over, which takes no time and, on most file systems, no space.
fn write_with_holes(pieces: impl Iterator<Item = WavPiece>, file: &mut File) -> io::Result<()> {
    for piece in pieces {
        match piece {
            WavPiece::Bytes(bytes) => file.write_all(&bytes)?,
            WavPiece::Silence(bytes) => file.seek_relative(bytes as i64)?,
        }
    }
    let end = file.stream_position()?;
    file.set_len(end)
}
