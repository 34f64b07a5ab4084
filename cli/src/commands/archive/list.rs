//! `tunefinch archive list`, and the filters that `export` shares.

use std::ops::RangeInclusive;

use anyhow::Result;
use clap::{Args, ValueEnum};
use tunefinch_client::Cluster;
use tunefinch_client::entries::{SortKey, sorted_sounds};
use tunefinch_client::json::EntryJson;
use tunefinch_evolve::{Filter, JobId, Kind, Name};

use crate::options::Globals;
use crate::output::notice;
use crate::parsers::{one_of, parse_bounds};
use crate::present::entry_row;

#[derive(Args)]
pub struct List {
    /// The archive to list [default: that of --job, or else "default"]
    #[arg(long, value_name = "NAME")]
    archive: Option<Name>,
    /// Only entries of this kind
    #[arg(long, value_enum)]
    kind: Option<KindName>,
    #[command(flatten)]
    selection: Selection,
    /// Only sounds, from the least of this to the most; by pitch, the unpitched come last
    #[arg(long, value_parser = one_of::<SortKey>(), value_name = "BY", conflicts_with = "kind")]
    sort: Option<SortKey>,
    /// From the most to the least
    #[arg(long, requires = "sort")]
    reverse: bool,
    /// List at most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Args)]
pub struct Selection {
    /// Only what this job found
    #[arg(long, value_name = "ID")]
    job: Option<JobId>,
    /// Only favourites
    #[arg(long)]
    starred: bool,
    /// Only sounds with a pitch
    #[arg(long, conflicts_with = "unpitched")]
    pitched: bool,
    /// Only sounds without one
    #[arg(long)]
    unpitched: bool,
    /// Only sounds with a fundamental in this range, in Hz
    #[arg(long, value_name = "LOW..HIGH", value_parser = parse_bounds)]
    pitch: Option<RangeInclusive<f32>>,
    /// Only sounds with a spectral centroid in this range, in Hz
    #[arg(long, value_name = "LOW..HIGH", value_parser = parse_bounds)]
    brightness: Option<RangeInclusive<f32>>,
    /// Only sounds with a spectral density in this range: 2.5 is a sine, 2300 white noise
    #[arg(long, value_name = "LOW..HIGH", value_parser = parse_bounds)]
    noisiness: Option<RangeInclusive<f32>>,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindName {
    Sound,
    Tune,
}

impl List {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let kind = self.kind.map(|kind| match kind {
            KindName::Sound => Kind::Sound,
            KindName::Tune => Kind::Tune,
        });
        let filter = &Filter { kind, ..self.selection.filter() };
        let limit = self.limit.unwrap_or(usize::MAX);
        let fetched = if self.sort.is_some() { usize::MAX } else { limit };
        let mut entries = Cluster::call_once(&globals.cluster(), |client| async move {
            client.list(self.archive.as_ref(), filter, fetched).await
        })
        .await?;
        if let Some(key) = self.sort {
            entries = sorted_sounds(entries, key, self.reverse);
            entries.truncate(limit);
        }
        if entries.is_empty() {
            let such =
                if *filter == Filter::default() && self.sort.is_none() { "" } else { "such " };
            match (&self.archive, filter.job) {
                (None, Some(job)) => notice(format_args!("Job {job} has no {such}entries.")),
                (named, _) => {
                    let archive = named.clone().unwrap_or_else(Name::default_archive);
                    notice(format_args!("Archive '{archive}' has no {such}entries."));
                }
            }
        }
        let mut output = globals.output();
        output.emit_all(&entries, EntryJson::of, entry_row)?;
        output.finish()
    }
}

impl Selection {
    pub fn filter(&self) -> Filter {
        Filter {
            kind: None,
            job: self.job,
            seen_by: None,
            starred: self.starred,
            pitched: if self.pitched || self.unpitched { Some(self.pitched) } else { None },
            pitch_hz: self.pitch.clone(),
            brightness_hz: self.brightness.clone(),
            noisiness: self.noisiness.clone(),
        }
    }
}
