//! `tunefinch play`.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use rayon::prelude::*;
use serde_json::json;
use tunefinch_sound::audio::{Encoding, wav_bytes};
use tunefinch_sound::ctrnn::Network;
use tunefinch_studio::{Instrument, NoteEvent, Stem, mix, stems_of_mix};
use tunefinch_tune::Tune;
use tunefinch_tune::midi_notes::{self, TimedNote};

use crate::album::band::{self, Part};
use crate::books::Book;
use crate::files::{self, Writer, has_extension};
use crate::options::Globals;
use crate::sources;

const MAX_MIDI_BYTES: u64 = 16 << 20;
const MAX_SECONDS: f64 = 20.0 * 60.0;
/// On average over the longest piece.
const MAX_NOTES_AT_ONCE: f64 = 32.0;

#[derive(Args)]
pub struct Play {
    /// An ABC or MIDI file, or a stored tune's id
    #[arg(value_name = "TUNE")]
    source: String,
    /// The sound to play it on: an id, or a network's JSON file
    #[arg(long, value_name = "ID")]
    sound: String,
    /// Another sound for an ABC tune's chords
    #[arg(long, value_name = "ID")]
    chord_sound: Option<String>,
    /// Another sound for its bass
    #[arg(long, value_name = "ID")]
    bass_sound: Option<String>,
    /// Which tune of an ABC file to play, from 1 [default: the first]
    #[arg(long, value_name = "N")]
    tune: Option<NonZero<usize>>,
    /// The WAV file to write [default: the tune's name, in this folder]
    #[arg(long, value_name = "FILE.wav")]
    out: Option<PathBuf>,
    /// Also write each part, or each MIDI channel, beside it
    #[arg(long)]
    stems: bool,
    #[command(flatten)]
    writer: Writer,
}

fn check_length(seconds: f64) -> Result<()> {
    ensure!(seconds <= MAX_SECONDS, "the tune plays for over the limit of 20 minutes");
    Ok(())
}

fn midi_stems(path: &Path, instrument: &Instrument) -> Result<Vec<(String, Stem)>> {
    let channels = midi_notes::read(&files::read(path, MAX_MIDI_BYTES)?)
        .map_err(|error| anyhow!("{}: {error}", path.display()))?;
    let (notes, envelope) = (|| channels.values().flatten(), Part::Melody.envelope());
    check_length(notes().map(|note| note.end).fold(0.0, f64::max))?;
    let sounding: f64 =
        notes().map(|note| note.end - note.start + f64::from(envelope.release)).sum();
    ensure!(
        sounding <= MAX_NOTES_AT_ONCE * MAX_SECONDS,
        "{} has too many notes to play",
        path.display()
    );
    let event = |note: &TimedNote| NoteEvent {
        start: note.start as f32,
        length: (note.end - note.start) as f32,
        key: note.key,
        level: (f32::from(note.velocity) / 127.0).powi(2),
    };
    let stem = |(channel, notes): (&u8, &Vec<TimedNote>)| {
        let samples =
            instrument.sampler().play(&notes.iter().map(event).collect::<Vec<_>>(), envelope);
        (format!("channel-{channel}"), Stem { samples, level_db: None, pan: 0.0 })
    };
    Ok(channels.par_iter().map(stem).collect())
}

impl Play {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let path = Path::new(&self.source);
        let name_of =
            |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let out = self.out.clone().unwrap_or_else(|| format!("{}.wav", name_of(path)).into());
        self.writer.check_file(&out)?;
        // In the order of the band's parts, with the melody's sound for any that has none.
        let by_part = [&None, &self.chord_sound, &self.bass_sound]
            .map(|own| own.as_ref().unwrap_or(&self.sound));
        let mut sounds = Vec::new();
        let sound_of_part = by_part.map(|name| {
            sounds.iter().position(|known| known == name).unwrap_or_else(|| {
                sounds.push(name.clone());
                sounds.len() - 1
            })
        });
        let networks = sources::networks(globals, &sounds).await?;
        let parts = if has_extension(path, &["mid", "midi"]) {
            ensure!(
                self.chord_sound.is_none() && self.bass_sound.is_none() && self.tune.is_none(),
                "--chord-sound, --bass-sound and --tune are for ABC"
            );
            midi_stems(path, &sources::instrument_of(&networks[0])?)?
        } else {
            band_stems(&self.read_tune(globals).await?, &networks, sound_of_part)?
        };
        ensure!(!parts.is_empty(), "{} has no notes to play, drums aside", self.source);

        let (names, stems): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let mut paths = vec![out.clone()];
        paths.extend(
            names
                .iter()
                .filter(|_| self.stems)
                .map(|part| out.with_file_name(format!("{}-{part}.wav", name_of(&out)))),
        );
        paths.iter().try_for_each(|path| self.writer.check_file(path))?;
        let apart = self.stems.then(|| stems_of_mix(&stems)).into_iter().flatten();
        for (path, stereo) in paths.iter().zip([mix(&stems)].into_iter().chain(apart)) {
            self.writer.write(path, &wav_bytes(&stereo, 2, Encoding::Pcm16)?)?;
        }
        let (files, mut output) =
            (paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(), globals.output());
        output.emit(
            || json!({"out": files[0], "files": files}),
            || format!("Wrote {}.", files.join(", ")),
        )?;
        output.finish()
    }

    async fn read_tune(&self, globals: &Globals) -> Result<Tune> {
        if !sources::is_id(&self.source) {
            return Book::read(Path::new(&self.source))?.chosen_tune(self.tune);
        }
        sources::tune_of(&sources::stored(globals, std::slice::from_ref(&self.source)).await?[0])
    }
}

fn band_stems(
    tune: &Tune,
    networks: &[Network],
    sound_of_part: [usize; 3],
) -> Result<Vec<(String, Stem)>> {
    check_length(band::seconds(tune.perform()?.end, tune.pace()).into())?;
    let instruments: Vec<_> =
        networks.par_iter().map(sources::instrument_of).collect::<Result<_>>()?;
    let stems = band::stems(tune, &sound_of_part.map(|sound| instruments[sound].sampler()), 0.0)?;
    Ok(stems.into_iter().map(|(part, stem)| (part.name().to_lowercase(), stem)).collect())
}
