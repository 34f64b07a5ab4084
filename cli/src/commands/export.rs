//! `tunefinch export`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use rayon::prelude::*;
use serde_json::json;
use tunefinch_evolve::{Entry, Filter, Kind, Name};

use super::archive::Selection;
use crate::cluster::Cluster;
use crate::exports::{Format, files_of};
use crate::files::Writer;
use crate::options::Globals;
use crate::output::counted;
use crate::sounds::{Audition, Varied, profiles_in};

#[derive(Args)]
pub struct Export {
    /// A sound's or tune's id, or its first four or more digits
    #[arg(required_unless_present_any = ["count", "starred"], conflicts_with_all = ["count", "Selection"])]
    id: Option<String>,
    /// In place of an id: a pack of this many steady sounds, the most varied that pass the filters
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000))]
    count: Option<u32>,
    #[command(flatten)]
    selection: Selection,
    /// [default: wav for a sound, abc for a tune]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The folder to write ID.wav or the like in
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// The archive to look in [default: all of them for an id, and "default" for a pack]
    #[arg(long, value_name = "NAME")]
    archive: Option<Name>,
    #[command(flatten)]
    writer: Writer,
}

impl Export {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        self.writer.check_folder(&self.out)?;
        let entries = Cluster::with(globals, async |cluster| {
            let ids = &match &self.id {
                Some(id) => vec![id.clone()],
                None if self.count.is_none() => self.favourites(cluster).await?,
                None => self.pack(cluster).await?,
            };
            cluster.call(|client| async move { client.get(self.archive.as_ref(), ids).await }).await
        })
        .await?;
        let write = |entry: &Entry| {
            let write_one = |(name, bytes): (String, Vec<u8>)| {
                let path = self.out.join(name);
                self.writer.write(&path, &bytes).map(|()| path.to_string_lossy().into_owned())
            };
            files_of(entry, self.format)?.into_iter().map(write_one).collect::<Result<Vec<_>>>()
        };
        let mut output = globals.output();
        for (entry, files) in
            entries.iter().zip(entries.par_iter().map(write).collect::<Result<Vec<_>>>()?)
        {
            let text = || match files.as_slice() {
                [samples @ .., last] if !samples.is_empty() => {
                    format!("Wrote {last}, with {}.", counted(samples.len(), "sample"))
                }
                _ => format!("Wrote {}.", files.concat()),
            };
            output.emit(|| json!({"id": entry.id().to_string(), "files": files}), text)?;
        }
        output.finish()
    }

    /// All that the format suits.
    async fn favourites(&self, cluster: &Cluster) -> Result<Vec<String>> {
        let kind = match self.format {
            Some(Format::Sfz | Format::Wavetable) => Some(Kind::Sound),
            Some(Format::Abc | Format::Midi) => Some(Kind::Tune),
            Some(Format::Wav | Format::Json) | None => None,
        };
        let mut filter = Filter { kind, ..self.selection.filter() };
        filter.pitched =
            filter.pitched.or((self.format == Some(Format::Wavetable)).then_some(true));
        let archive = self.archive.clone().unwrap_or_else(Name::default_archive);
        let entries = cluster.list(&archive, &filter).await?;
        ensure!(
            !entries.is_empty(),
            "archive '{archive}' has no such favourites; mark some with `archive star`"
        );
        Ok(entries.iter().map(|entry| entry.id().to_string()).collect())
    }

    async fn pack(&self, cluster: &Cluster) -> Result<Vec<String>> {
        let archive = self.archive.clone().unwrap_or_else(Name::default_archive);
        let filter = Filter { kind: Some(Kind::Sound), ..self.selection.filter() };
        let mut profiles = profiles_in(cluster, &archive, &filter).await?;
        // An instrument that is to be played from a keyboard needs a pitch, unless none was wanted.
        let needs_pitch = matches!(self.format, Some(Format::Sfz | Format::Wavetable))
            && filter.pitched != Some(false);
        profiles.retain(|profile| profile.pitch_hz.is_some() || !needs_pitch);
        ensure!(
            !profiles.is_empty(),
            "archive '{archive}' has no such sounds; find some with `discover`"
        );
        let mut ids = Vec::new();
        let take = |auditions: Vec<Audition>| {
            ids.extend(auditions.iter().map(|audition| audition.sound.profile.id.to_string()));
            Ok(())
        };
        Varied::new(cluster, &archive, &profiles)
            .hand_over(self.count.unwrap_or(1) as usize, take)
            .await?;
        Ok(ids)
    }
}
