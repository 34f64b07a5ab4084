//! `tunefinch export`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use serde_json::json;
use tunefinch_evolve::Name;
use tunefinch_proto::Content;
use tunefinch_sound::audio::{Encoding, Take, samples_in, wav_bytes};
use tunefinch_sound::ctrnn::Voice;
use tunefinch_tune::{abc, midi};

use crate::album::house;
use crate::cluster::Cluster;
use crate::files::Writer;
use crate::options::Globals;
use crate::present::entry_json;
use crate::sounds::TAKE_SECONDS;

#[derive(Args)]
pub struct Export {
    /// A sound's or tune's id, or its first four or more digits
    id: String,
    /// [default: wav for a sound, abc for a tune]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The folder to write ID.wav or the like in
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// The archive to look in [default: all of them]
    #[arg(long, value_name = "NAME")]
    archive: Option<Name>,
    #[command(flatten)]
    writer: Writer,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A sound at full level, or a tune played with chords and bass
    Wav,
    /// All that the archive knows of the entry
    Json,
    Abc,
    Midi,
}

impl Export {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        self.writer.check_folder(&self.out)?;
        let found = Cluster::call_once(globals, |client| async move {
            client.get(self.archive.as_ref(), std::slice::from_ref(&self.id)).await
        })
        .await?;
        let entry = found.first().context("the coordinator sent no entry")?;
        let (bytes, extension) = match (&entry.content, self.format) {
            (_, Some(Format::Json)) => (format!("{}\n", entry_json(entry)).into_bytes(), "json"),
            (Content::Sound(_, Some(network)), None | Some(Format::Wav)) => {
                let take = Take::record(vec![Voice::standard(network)], samples_in(TAKE_SECONDS))
                    .remove(0);
                (wav_bytes(&take.at_full_level(), 1, Encoding::Pcm16)?, "wav")
            }
            (Content::Sound(..), _) => {
                bail!("{} is a sound, which can be exported as wav or json", entry.id())
            }
            (Content::Tune(tune), None | Some(Format::Abc)) => {
                (tune.numbered(1).into_bytes(), "abc")
            }
            (Content::Tune(tune), Some(format)) => {
                let tune = abc::read_tune(&tune.numbered(1)).context(
                    "this unconstrained sample is not valid ABC, so it cannot be played",
                )?;
                if matches!(format, Format::Midi) {
                    (midi::write(&tune)?, "mid")
                } else {
                    (house::play(&tune)?, "wav")
                }
            }
        };
        let (path, mut output) =
            (self.out.join(format!("{}.{extension}", entry.id())), globals.output());
        self.writer.write(&path, &bytes)?;
        output.emit(
            || json!({"id": entry.id().to_string(), "files": [path.to_string_lossy()]}),
            || format!("Wrote {}.", path.display()),
        )?;
        output.finish()
    }
}
