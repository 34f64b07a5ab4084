//! `tunefinch export`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum, value_parser};
use rayon::prelude::*;
use serde_json::json;
use tunefinch_evolve::Name;
use tunefinch_proto::{Content, Entry, Filter, Kind};
use tunefinch_sound::audio::{Instrument, formats, wavetable};
use tunefinch_sound::ctrnn::Network;
use tunefinch_tune::{abc, midi};

use super::archive::Selection;
use crate::album::house;
use crate::cluster::Cluster;
use crate::files::Writer;
use crate::options::Globals;
use crate::output::counted;
use crate::present::entry_json;
use crate::sounds::{Audition, TAKE_SECONDS, Varied, profiles_in};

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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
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
type Files = Vec<(String, Vec<u8>)>;

fn sound_files(id: &str, network: &Network, format: Format) -> Result<Files> {
    let instrument = || Instrument::of(network).with_context(|| format!("{id} is silent"));
    Ok(match format {
        Format::Wav => {
            let instrument = instrument()?;
            vec![(
                format!("{id}.wav"),
                formats::looped_wav(&instrument, instrument.root_key(), TAKE_SECONDS)?.0,
            )]
        }
        Format::Sfz => formats::sfz(&instrument()?, id)?,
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

fn files_of(entry: &Entry, format: Option<Format>) -> Result<Files> {
    let id = entry.id().to_string();
    let read = |text: &str| {
        abc::read_tune(text)
            .context("this unconstrained sample is not valid ABC, so it cannot be played")
    };
    let (extension, bytes) = match (&entry.content, format) {
        (_, Some(Format::Json)) => ("json", format!("{}\n", entry_json(entry)).into_bytes()),
        (Content::Sound(_, network), _) => {
            return sound_files(
                &id,
                network.as_ref().context("the coordinator sent no network")?,
                format.unwrap_or(Format::Wav),
            );
        }
        (Content::Tune(tune), None | Some(Format::Abc)) => ("abc", tune.numbered(1).into_bytes()),
        (Content::Tune(tune), Some(Format::Midi)) => {
            ("mid", midi::write(&read(&tune.numbered(1))?)?)
        }
        (Content::Tune(tune), Some(Format::Wav)) => {
            ("wav", house::play(&read(&tune.numbered(1))?)?)
        }
        (Content::Tune(_), _) => {
            bail!("{id} is a tune, which can be exported as abc, midi, wav or json")
        }
    };
    Ok(vec![(format!("{id}.{extension}"), bytes)])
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
        let (archive, filter) =
            (&self.archive.clone().unwrap_or_else(Name::default_archive), &filter);
        let entries = cluster
            .call(|client| async move { client.list(archive, filter, usize::MAX).await })
            .await?;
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
