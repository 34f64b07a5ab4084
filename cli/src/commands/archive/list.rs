//! `tunefinch archive list`, and the filters that `export` shares.

use std::ops::RangeInclusive;

use anyhow::Result;
use clap::{Args, ValueEnum};
use tunefinch_evolve::{Content, Entry, Filter, JobId, Kind, Name};

use crate::cluster::Cluster;
use crate::options::{Globals, parse_bounds};
use crate::output::tell;

#[derive(Args)]
pub struct List {
    /// The archive to list
    #[arg(long, value_name = "NAME", default_value_t = Name::default_archive())]
    archive: Name,
    /// Only entries of this kind
    #[arg(long, value_enum)]
    kind: Option<KindName>,
    #[command(flatten)]
    selection: Selection,
    /// Only sounds, from the least of this to the most; by pitch, the unpitched come last
    #[arg(long, value_enum, value_name = "BY", conflicts_with = "kind")]
    sort: Option<Order>,
    /// From the most to the least
    #[arg(long, requires = "sort")]
    reverse: bool,
    /// List at most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Pitch,
    Brightness,
    Noisiness,
}

#[derive(Args)]
pub struct Selection {
    /// Only what this job found
    #[arg(long, value_name = "ID")]
    job: Option<JobId>,
    /// Only favourites
    #[arg(long)]
    pub starred: bool,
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
    pub async fn entries(&self, globals: &Globals) -> Result<Vec<Entry>> {
        let kind = self.kind.map(|kind| match kind {
            KindName::Sound => Kind::Sound,
            KindName::Tune => Kind::Tune,
        });
        let (filter, limit) =
            (&Filter { kind, ..self.selection.filter() }, self.limit.unwrap_or(usize::MAX));
        let fetched = if self.sort.is_some() { usize::MAX } else { limit };
        let mut entries = Cluster::call_once(globals, |client| async move {
            client.list(&self.archive, filter, fetched).await
        })
        .await?;
        if let Some(order) = self.sort {
            let value = |entry: &Entry| match (&entry.content, order) {
                (Content::Sound(profile, _), Order::Pitch) => profile.pitch_hz,
                (Content::Sound(profile, _), Order::Brightness) => {
                    Some(profile.descriptors.brightness_hz)
                }
                (Content::Sound(profile, _), Order::Noisiness) => {
                    Some(profile.descriptors.noisiness)
                }
                (Content::Tune(_), _) => None,
            };
            let key = |entry: &Entry| {
                value(entry)
                    .map_or(f32::INFINITY, |value| if self.reverse { -value } else { value })
            };
            entries.retain(|entry| matches!(entry.content, Content::Sound(..)));
            entries.sort_by(|a, b| key(a).total_cmp(&key(b)));
            entries.truncate(limit);
        }
        if entries.is_empty() {
            let such =
                if *filter == Filter::default() && self.sort.is_none() { "" } else { "such " };
            tell(format_args!("Archive '{}' has no {such}entries.", self.archive));
        }
        Ok(entries)
    }
}

impl Selection {
    pub fn filter(&self) -> Filter {
        Filter {
            kind: None,
            job: self.job,
            starred: self.starred,
            pitched: (self.pitched || self.unpitched).then_some(self.pitched),
            pitch_hz: self.pitch.clone(),
            brightness_hz: self.brightness.clone(),
            noisiness: self.noisiness.clone(),
        }
    }
}
