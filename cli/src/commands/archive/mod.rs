//! `tunefinch archive`.

mod backup;
mod list;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Subcommand, value_parser};
use serde_json::json;
use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::{Discover, JobRequest, Work};
use tunefinch_evolve::novelty::Method;
use tunefinch_evolve::{Content, Entry, Likeness, Name};
use tunefinch_sound::ctrnn::Patch;
use tunefinch_tune::measure::Characteristics;

pub use list::Selection;

use self::list::List;
use crate::cluster::Cluster;
use crate::follow::Follower;
use crate::options::Globals;
use crate::output::counted;
use crate::present::{entry_json, entry_row, merged};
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
    /// Mark entries as favourites
    Star(Ids),
    /// Take that mark away
    Unstar(Ids),
    /// Read back and check everything that is stored, or a backup
    Verify(backup::Verify),
    /// Write the sounds, tunes, styles and jobs to one file; jobs may be running
    Backup(backup::Backup),
    /// Add what a backup holds and this home lacks
    Restore(backup::Restore),
}

#[derive(Args)]
pub struct Ids {
    /// Ids, or their first four or more digits
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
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

impl Archive {
    /// The home is let go before anything is printed, since a pager may keep us waiting.
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let mut output = globals.output();
        match self {
            Self::List(list) => {
                output.emit_all(&list.entries(globals).await?, entry_json, entry_row)?;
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
            Self::Star(Ids { ids }) | Self::Unstar(Ids { ids }) => {
                let starred = matches!(self, Self::Star(_));
                let entries = Cluster::call_once(globals, |client| async move {
                    client.star(ids, starred).await?;
                    client.get(None, ids).await
                });
                for entry in entries.await? {
                    output.emit(
                        || json!({"id": entry.id(), "starred": entry.starred}),
                        || entry_row(&entry),
                    )?;
                }
            }
            Self::Verify(verify) => verify.run(globals, &mut output).await?,
            Self::Backup(backup) => backup.run(globals, &mut output).await?,
            Self::Restore(restore) => restore.run(globals, &mut output).await?,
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
