//! `tunefinch archive`.

use std::ops::RangeInclusive;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum, value_parser};
use serde_json::json;
use tunefinch_evolve::{JobId, Name};
use tunefinch_proto::{Content, Entry, Filter, Kind};
use tunefinch_tune::measure::Characteristics;

use crate::cluster::Cluster;
use crate::delivery::merged;
use crate::options::{Globals, parse_bounds};
use crate::output::tell;
use crate::present::{entry_json, entry_row};

#[derive(Subcommand)]
pub enum Archive {
    /// List entries, sounds first, in the order that they were found
    List(List),
    /// Show one entry in full
    Show {
        /// An id, or its first four or more digits
        id: String,
        /// The archive to look in [default: all of them]
        #[arg(long, value_name = "NAME")]
        archive: Option<Name>,
    },
    /// List the sounds most like one, nearest first
    Nearest {
        /// A sound's id, or its first four or more digits
        id: String,
        /// Sounds to list
        #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
        count: u32,
        /// The archive to search [default: the sound's own]
        #[arg(long, value_name = "NAME")]
        archive: Option<Name>,
    },
}

#[derive(Args)]
pub struct List {
    /// The archive to list
    #[arg(long, value_name = "NAME", default_value_t = Name::default_archive())]
    archive: Name,
    /// Only entries of this kind
    #[arg(long, value_enum)]
    kind: Option<KindName>,
    /// Only what this job found
    #[arg(long, value_name = "ID")]
    job: Option<JobId>,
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
    /// List at most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindName {
    Sound,
    Tune,
}

impl List {
    fn filter(&self) -> Filter {
        Filter {
            kind: self.kind.map(|kind| match kind {
                KindName::Sound => Kind::Sound,
                KindName::Tune => Kind::Tune,
            }),
            job: self.job,
            pitched: (self.pitched || self.unpitched).then_some(self.pitched),
            pitch_hz: self.pitch.clone(),
            brightness_hz: self.brightness.clone(),
            noisiness: self.noisiness.clone(),
        }
    }
}

impl Archive {
    /// The home is let go before anything is printed, since a pager may keep us waiting.
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let mut output = globals.output();
        match self {
            Self::List(list) => {
                let (filter, limit) = (&list.filter(), list.limit.unwrap_or(usize::MAX));
                let entries = Cluster::call_once(globals, |client| async move {
                    client.list(&list.archive, filter, limit).await
                })
                .await?;
                if entries.is_empty() {
                    tell(format_args!(
                        "Archive '{}' has no {}entries.",
                        list.archive,
                        if *filter == Filter::default() { "" } else { "such " }
                    ));
                }
                entries
                    .iter()
                    .try_for_each(|entry| output.emit(|| entry_json(entry), || entry_row(entry)))?;
            }
            Self::Show { id, archive } => {
                let entries = Cluster::call_once(globals, |client| async move {
                    client.get(archive.as_ref(), std::slice::from_ref(id)).await
                })
                .await?;
                entries
                    .iter()
                    .try_for_each(|entry| output.emit(|| entry_json(entry), || details(entry)))?;
            }
            Self::Nearest { id, count, archive } => {
                for (entry, distance) in Cluster::call_once(globals, |client| async move {
                    client.nearest(archive.as_ref(), id, *count).await
                })
                .await?
                {
                    output.emit(
                        || merged(entry_json(&entry), json!({"distance": distance})),
                        || format!("{}  distance {distance:.1}", entry_row(&entry)),
                    )?;
                }
            }
        }
        output.finish()
    }
}

fn details(entry: &Entry) -> String {
    let mut lines = vec![
        entry_row(entry),
        format!("Found by job {} in archive '{}'", entry.job, entry.archive),
    ];
    match &entry.content {
        Content::Sound(profile, network) => {
            lines.extend(profile.parent.map(|parent| format!("Descended from {parent}")));
            lines.push(format!(
                "Strongest partial {:.1} Hz, level {:.1} dBFS",
                profile.descriptors.peak_hz,
                20.0 * profile.descriptors.rms.log10()
            ));
            lines.extend(network.as_ref().map(|network| {
                let shape = network.shape();
                format!("{} input and {} hidden neurons, dt {:.4}; --json gives the network, which `render` plays", shape.inputs(), shape.hidden(), network.dt())
            }));
        }
        Content::Tune(tune) => {
            lines.extend(
                tune.characteristics
                    .into_iter()
                    .flat_map(Characteristics::named)
                    .map(|(name, value)| format!("  {name:<22} {value:.3}")),
            );
            lines.push(format!(
                "Its longest passage that the corpus has too is {} notes",
                tune.copied_run
            ));
            lines.push(format!("\n{}", tune.numbered(1).trim_end()));
        }
    }
    lines.join("\n")
}
