//! `tunefinch export`.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum, value_parser};
use rayon::prelude::*;
use serde::Serialize;
use tunefinch_client::{Cluster, counted, exports};
use tunefinch_evolve::{Entry, EntryId, Name};
use tunefinch_studio::exports::Format;

use super::archive::Selection;
use crate::options::{ForceOption, Globals};

#[derive(Args)]
pub struct Export {
    /// A sound's or tune's id, or its first four or more digits
    #[arg(required_unless_present_any = ["count", "starred"])]
    #[arg(conflicts_with_all = ["count", "Selection"])]
    id: Option<String>,
    /// In place of an id: a pack of this many steady sounds, the most varied that pass the filters
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000))]
    count: Option<u32>,
    #[command(flatten)]
    selection: Selection,
    /// [default: wav for a sound, abc for a tune]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    /// The folder to write ID.wav or the like in
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// The archive to look in [default: all of them for an id; for a pack, that of --job, or
    /// else "default"]
    #[arg(long, value_name = "NAME")]
    archive: Option<Name>,
    #[command(flatten)]
    force: ForceOption,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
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

impl From<FormatName> for Format {
    fn from(name: FormatName) -> Self {
        match name {
            FormatName::Wav => Self::Wav,
            FormatName::Sfz => Self::Sfz,
            FormatName::Wavetable => Self::Wavetable,
            FormatName::Json => Self::Json,
            FormatName::Abc => Self::Abc,
            FormatName::Midi => Self::Midi,
        }
    }
}

#[derive(Serialize)]
struct ExportedJson<'a> {
    id: EntryId,
    files: Vec<Cow<'a, str>>,
}

impl Export {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let writer = self.force.writer();
        writer.check_folder(&self.out)?;
        let entries =
            Cluster::with(&globals.cluster(), async |cluster| self.entries(cluster).await).await?;
        let write = |entry| exports::write(entry, self.format.map(Format::from), &self.out, writer);
        let written: Vec<_> = entries.par_iter().map(write).collect::<Result<_, _>>()?;
        let mut output = globals.output();
        for (entry, paths) in entries.iter().zip(&written) {
            let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            let text = match files.as_slice() {
                [samples @ .., last] if !samples.is_empty() => {
                    format!("Wrote {last}, with {}.", counted(samples.len(), "sample"))
                }
                _ => format!("Wrote {}.", files.concat()),
            };
            output.emit(&ExportedJson { id: entry.id(), files }, text)?;
        }
        output.finish()
    }

    async fn entries(&self, cluster: &Cluster) -> Result<Vec<Entry>> {
        let ids = match &self.id {
            Some(id) => vec![id.clone()],
            None => self.selected(cluster).await?.iter().map(EntryId::to_string).collect(),
        };
        Ok(cluster.get(self.archive.as_ref(), &ids).await?)
    }

    async fn selected(&self, cluster: &Cluster) -> Result<Vec<EntryId>> {
        let filter = self.selection.filter();
        let archive = match &self.archive {
            Some(named) => named.clone(),
            None => cluster.archive_listed_by(&filter).await?,
        };
        let format = self.format.map(Format::from);
        Ok(match self.count {
            Some(count) => exports::pack(cluster, &archive, filter, format, count as usize).await?,
            None => exports::favourites(cluster, &archive, filter, format).await?,
        })
    }
}
