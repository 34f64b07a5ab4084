//! `tunefinch archive remove` and `compact`, and what `jobs remove` shares with them.

use anyhow::{Result, bail};
use clap::{ArgGroup, Args};
use indicatif::DecimalBytes;
use serde::Serialize;
use tunefinch_client::{counted, listed, removals};
use tunefinch_evolve::{Compaction, Inventory, JobId, Name, Removal, Removed};

use crate::options::{Globals, options_for};

/// More jobs than this are counted, and not named.
const MAX_JOBS_NAMED: usize = 20;

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).multiple(true))]
pub struct Remove {
    /// Entries to remove, even if they are starred or are ancestors of others
    #[arg(value_name = "ID", group = "what")]
    ids: Vec<String>,
    /// What these jobs found, but for favourites and the ancestors of sounds that stay
    #[arg(long, value_name = "ID", value_delimiter = ',', num_args = 1.., group = "what")]
    #[arg(conflicts_with_all = ["ids", "archive"])]
    job: Vec<JobId>,
    /// Alone, that archive and its jobs, with the same exceptions; with ids, the one to take them
    /// from [default for ids: all of them]
    #[arg(long, value_name = "NAME", group = "what")]
    archive: Option<Name>,
    /// Remove them, and not only say what would go
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
pub struct Compact {
    /// Compact it, and not only say what would go
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
struct RemovedJson<'a> {
    sounds: u64,
    tunes: u64,
    jobs: &'a [JobId],
    starred_kept: u64,
    ancestors_kept: u64,
}

#[derive(Serialize)]
struct CompactedJson {
    unused_blobs: u64,
    bytes_before: u64,
    bytes_after: u64,
}

impl Remove {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let removal = match self.archive.clone() {
            archive if !self.ids.is_empty() => Removal::Entries { ids: self.ids.clone(), archive },
            Some(archive) => Removal::Archive(archive),
            None => Removal::FoundBy(self.job.clone()),
        };
        remove(globals, &removal, self.force).await
    }
}

pub async fn remove(globals: &Globals, removal: &Removal, force: bool) -> Result<()> {
    let removed = removals::remove(&globals.cluster(), removal, force).await?;
    let mut what = describe(&removed);
    if matches!(removal, Removal::Jobs(_)) {
        what += ", and not what was found";
    }
    if !force {
        bail!("this would remove {what}. Pass --force to do so");
    }
    let Removed { sounds, tunes, ref jobs, starred_kept, ancestors_kept } = removed;
    let mut text = format!("Removed {what}.");
    if sounds + tunes > 0 {
        let options = options_for(&globals.cluster());
        text += &format!("\nGive the space back with: tunefinch archive compact --force{options}");
    }
    globals.output().print(&RemovedJson { sounds, tunes, jobs, starred_kept, ancestors_kept }, text)
}

fn describe(removed: &Removed) -> String {
    let Removed { sounds, tunes, ref jobs, starred_kept, ancestors_kept } = *removed;
    let mut text = listed(Inventory { sounds, tunes, styles: 0, jobs: jobs.len() as u64 });
    if (1..=MAX_JOBS_NAMED).contains(&jobs.len()) {
        let ids: Vec<_> = jobs.iter().map(JobId::to_string).collect();
        text += &format!(" ({})", ids.join(", "));
    }
    let mut kept = Vec::new();
    if starred_kept > 0 {
        kept.push(counted(starred_kept, "favourite"));
    }
    if ancestors_kept > 0 {
        kept.push(format!("{} of other sounds", counted(ancestors_kept, "ancestor")));
    }
    if !kept.is_empty() {
        text += &format!(", keeping {}", kept.join(" and "));
    }
    text
}

impl Compact {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let Compaction { unused_blobs, bytes_before, bytes_after } =
            removals::compact(&globals.cluster(), self.force).await?;
        let before = DecimalBytes(bytes_before);
        let blobs = format!("{} that no style or job uses", counted(unused_blobs, "file"));
        let Some(bytes_after) = bytes_after else {
            bail!(
                "the home takes {before}. This would write its store anew without what has been \
                 removed, and delete {blobs}. Pass --force to do so"
            );
        };
        let after = DecimalBytes(bytes_after);
        let text = format!("The home took {before}, and now takes {after}. Deleted {blobs}.");
        globals.output().print(&CompactedJson { unused_blobs, bytes_before, bytes_after }, text)
    }
}
