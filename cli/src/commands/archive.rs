//! `tunefinch archive`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Subcommand, ValueEnum, value_parser};
use serde_json::json;
use tunefinch_evolve::ainet::{Discover, Steering};
use tunefinch_evolve::novelty::Method;
use tunefinch_evolve::{JobId, Name, Work};
use tunefinch_proto::{Content, Entry, Filter, JobRequest, Kind, Likeness};
use tunefinch_sound::ctrnn::Patch;
use tunefinch_tune::measure::Characteristics;

use crate::cluster::Cluster;
use crate::delivery::merged;
use crate::follow::Follower;
use crate::options::{Globals, parse_bounds};
use crate::output::{counted, tell};
use crate::present::{entry_json, entry_row};
use crate::sources;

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
        /// A sound's id, or an audio file
        #[arg(value_name = "ID|FILE")]
        id: String,
        /// Sounds to list
        #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
        count: u32,
        /// The archive to search [default: the sound's own, or "default"]
        #[arg(long, value_name = "NAME")]
        archive: Option<Name>,
    },
    /// Add networks from JSON files, ours or those of the paper's authors
    Import {
        #[arg(required = true, value_name = "FILE.json")]
        files: Vec<PathBuf>,
        /// The archive to add to
        #[arg(long, value_name = "NAME", default_value_t = Name::default_archive())]
        archive: Name,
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
    async fn entries(&self, globals: &Globals) -> Result<Vec<Entry>> {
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

/// Returns the networks read and the sounds added. Nothing is added unless every file can be read.
async fn import(globals: &Globals, files: &[PathBuf], archive: &Name) -> Result<(usize, u64)> {
    let mut networks = Vec::new();
    for path in files {
        for Patch { network, inputs } in sources::read_patches(path)? {
            ensure!(
                inputs == network.shape().standard_inputs(),
                "{} has inputs of its own, and an archive plays only the standard ones; remove `inputs` to import it",
                path.display()
            );
            networks.push(network);
        }
    }
    let largest = networks.iter().map(|network| network.genes().len()).max().unwrap_or(1);
    Cluster::with(globals, async |cluster| {
        let (follower, mut added) = (Follower::new(cluster, String::new())?, 0);
        for some in networks.chunks(Steering::MAX_GENES / largest) {
            let work = Work::Discover(Discover {
                steering: Steering::Import(some.to_vec()),
                ..Discover::new(Method::Improved)
            });
            let request = JobRequest { archive: Some(archive.clone()), ..JobRequest::new(work) };
            added += follower.finish(follower.submit(request, false).await?.id).await?.found;
        }
        Ok((networks.len(), added))
    })
    .await
}

impl Selection {
    pub fn filter(&self) -> Filter {
        Filter {
            kind: None,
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
                list.entries(globals)
                    .await?
                    .iter()
                    .try_for_each(|entry| output.emit(|| entry_json(entry), || entry_row(entry)))?;
            }
            Self::Import { files, archive } => {
                let (read, added) = import(globals, files, archive).await?;
                output.emit(
                    || json!({"archive": archive, "networks": read, "added": added}),
                    || {
                        format!(
                            "Read {}, of which {added} were new to archive '{archive}'.",
                            counted(read, "network")
                        )
                    },
                )?;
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
                let like = &if sources::is_id(id) {
                    Likeness::Stored(id.clone())
                } else {
                    Likeness::Heard(sources::hear(Path::new(id))?)
                };
                for (entry, distance) in Cluster::call_once(globals, |client| async move {
                    client.nearest(archive.as_ref(), like, *count).await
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
