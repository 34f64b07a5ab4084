//! `tunefinch archive`.

mod backup;
mod list;
mod removal;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand, value_parser};
use serde::Serialize;
use tunefinch_client::entries::is_id;
use tunefinch_client::json::EntryJson;
use tunefinch_client::{Cluster, counted, networks, recordings};
use tunefinch_evolve::{EntryId, Likeness, Name};

use self::list::List;
pub use self::list::Selection;
pub use self::removal::remove;
use crate::options::{Globals, options_for};
use crate::present::{entry_details, entry_row};
use crate::signals::interruptible_tracker;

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
        #[arg(long, value_name = "N", default_value_t = 10)]
        #[arg(value_parser = value_parser!(u32).range(1..=1000))]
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
    /// Remove entries, what some jobs found, or a whole archive
    Remove(removal::Remove),
    /// Give back the space of all that has been removed
    Compact(removal::Compact),
    /// Read back and check everything that is stored, or a backup
    Verify(backup::Verify),
    /// Write the sounds, tunes, styles and jobs to one file; jobs may be running
    Backup(backup::Backup),
    /// Add what a backup holds and this home lacks
    Restore(backup::Restore),
    /// Write what can still be read of a damaged home as a backup
    Salvage(backup::Salvage),
}

#[derive(Args)]
pub struct Ids {
    /// Ids, or their first four or more digits
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

#[derive(Serialize)]
struct ImportedJson<'a> {
    archive: &'a Name,
    networks: usize,
    added: u64,
}

#[derive(Serialize)]
struct StarJson {
    id: EntryId,
    starred: bool,
}

#[derive(Serialize)]
struct NeighbourJson {
    #[serde(flatten)]
    entry: EntryJson,
    distance: f64,
}

impl Archive {
    /// The home is let go before anything is printed, since a pager may keep us waiting.
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        match self {
            Self::List(list) => list.run(globals).await,
            Self::Show { id, archive } => show(globals, id, archive.as_ref()).await,
            Self::Nearest { id, count, archive } => {
                nearest(globals, id, *count, archive.as_ref()).await
            }
            Self::Import { files, archive } => import(globals, files, archive).await,
            Self::Star(Ids { ids }) => star(globals, ids, true).await,
            Self::Unstar(Ids { ids }) => star(globals, ids, false).await,
            Self::Remove(remove) => remove.run(globals).await,
            Self::Compact(compact) => compact.run(globals).await,
            Self::Salvage(salvage) => salvage.run(globals),
            Self::Verify(verify) => verify.run(globals).await,
            Self::Backup(backup) => backup.run(globals).await,
            Self::Restore(restore) => restore.run(globals).await,
        }
    }
}

async fn show(globals: &Globals, id: &str, archive: Option<&Name>) -> Result<()> {
    let ids = [id.to_owned()];
    let entries =
        Cluster::with(&globals.cluster(), async |cluster| cluster.get(archive, &ids).await).await?;
    let mut output = globals.output();
    output.emit_all(&entries, EntryJson::of, entry_details)?;
    output.finish()
}

async fn nearest(globals: &Globals, like: &str, count: u32, archive: Option<&Name>) -> Result<()> {
    let like = &if is_id(like) {
        Likeness::Stored(like.to_owned())
    } else {
        Likeness::Heard(recordings::describe_file(Path::new(like))?)
    };
    let neighbours = Cluster::call_once(&globals.cluster(), |client| async move {
        client.nearest(archive, like, count).await
    })
    .await?;
    let mut output = globals.output();
    for (entry, distance) in neighbours {
        let json = NeighbourJson { entry: EntryJson::of(&entry), distance: distance.into() };
        output.emit(&json, format!("{}  distance {distance:.1}", entry_row(&entry)))?;
    }
    output.finish()
}

/// Nothing is added unless every file can be read.
async fn import(globals: &Globals, files: &[PathBuf], archive: &Name) -> Result<()> {
    let read = networks::read_for_import(files)?;
    let added = Cluster::with(&globals.cluster(), async |cluster| {
        let tracker = interruptible_tracker(cluster, options_for(&globals.cluster()));
        anyhow::Ok(networks::import(&tracker, &read, archive).await?)
    })
    .await?;
    let networks = counted(read.len(), "network");
    let text = format!("Read {networks}, of which {added} were new to archive '{archive}'.");
    globals.output().print(&ImportedJson { archive, networks: read.len(), added }, text)
}

async fn star(globals: &Globals, ids: &[String], starred: bool) -> Result<()> {
    let entries = Cluster::call_once(&globals.cluster(), |client| async move {
        client.star(ids, starred).await?;
        client.get(None, ids).await
    })
    .await?;
    let mut output = globals.output();
    for entry in entries {
        output.emit(&StarJson { id: entry.id(), starred: entry.starred }, entry_row(&entry))?;
    }
    output.finish()
}
