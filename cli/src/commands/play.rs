//! `tunefinch play`.

use std::borrow::Cow;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use tunefinch_client::files::stem_of;
use tunefinch_client::play::Play;

use crate::options::{ForceOption, Globals};

#[derive(Args)]
pub struct PlayCommand {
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
    force: ForceOption,
}

#[derive(Serialize)]
struct PlayedJson<'a> {
    out: Cow<'a, str>,
    files: Vec<Cow<'a, str>>,
}

impl PlayCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let Self { source, sound, chord_sound, bass_sound, tune, out, stems, force } = self;
        let out = out.unwrap_or_else(|| format!("{}.wav", stem_of(Path::new(&source))).into());
        let play = Play { source, tune, sound, chord_sound, bass_sound, stems };
        let paths = play.write(&globals.cluster(), &out, force.writer()).await?;
        let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        let text = format!("Wrote {}.", files.join(", "));
        globals.output().print(&PlayedJson { out: out.to_string_lossy(), files }, text)
    }
}
