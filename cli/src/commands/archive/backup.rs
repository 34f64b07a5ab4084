//! `tunefinch archive verify`, `backup` and `restore`.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use tunefinch_coordinator::backup::inspect;
use tunefinch_coordinator::sync_folder;
use tunefinch_evolve::{Inventory, Name, Verdict};
use tunefinch_proto::MAX_BACKUP_BYTES;

use crate::cluster::Cluster;
use crate::files::{Writer, folder_of, is_device, staged, unused_path};
use crate::options::Globals;
use crate::output::{Output, counted, tell};
use crate::present::merged;

#[derive(Args)]
pub struct Verify {
    /// A backup to check, in place of the home
    #[arg(conflicts_with = "archive")]
    file: Option<PathBuf>,
    /// Only this archive, and the styles [default: all of them]
    #[arg(long, value_name = "NAME")]
    archive: Option<Name>,
}

#[derive(Args)]
pub struct Backup {
    /// The file to write [default: tunefinch-backup.jsonl.gz, with a number if that exists]
    file: Option<PathBuf>,
    /// The same, as other commands spell it
    #[arg(long, value_name = "FILE", conflicts_with = "file")]
    out: Option<PathBuf>,
    /// Only this archive, and the styles [default: all of them]
    #[arg(long, value_name = "NAME")]
    archive: Option<Name>,
    #[command(flatten)]
    writer: Writer,
}

#[derive(Args)]
pub struct Restore {
    /// A file that `archive backup` wrote
    file: PathBuf,
    /// Only this archive of the backup, and the styles [default: all of them]
    #[arg(long, value_name = "NAME")]
    archive: Option<Name>,
    /// Replace styles that have the name of another in the backup
    #[arg(long)]
    force: bool,
}

fn counts(Inventory { sounds, tunes, styles, jobs }: Inventory) -> serde_json::Value {
    json!({"sounds": sounds, "tunes": tunes, "styles": styles, "jobs": jobs})
}

fn listed(Inventory { sounds, tunes, styles, jobs }: Inventory) -> String {
    format!(
        "{}, {}, {} and {}",
        counted(sounds, "sound"),
        counted(tunes, "tune"),
        counted(styles, "style"),
        counted(jobs, "job")
    )
}

fn open(path: &Path) -> Result<File> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), "{} is not a file", path.display());
    ensure!(
        metadata.len() <= MAX_BACKUP_BYTES,
        "{} is over the limit of {} GiB",
        path.display(),
        MAX_BACKUP_BYTES >> 30
    );
    Ok(file)
}

impl Verify {
    pub async fn run(&self, globals: &Globals, output: &mut Output) -> Result<()> {
        let Verdict { checked, faults } = match &self.file {
            Some(path) => {
                let checked = inspect(open(path)?).with_context(|| path.display().to_string())?;
                Verdict { checked, faults: Vec::new() }
            }
            None => {
                Cluster::call_once(globals, |client| async move {
                    client.verify(self.archive.as_ref()).await
                })
                .await?
            }
        };
        faults.iter().for_each(|fault| tell(format_args!("fault: {fault}")));
        ensure!(faults.is_empty(), "the store is damaged; restore a backup into a new home");
        output.emit(
            || merged(json!({"ok": true}), counts(checked)),
            || format!("Checked {}: all whole.", listed(checked)),
        )
    }
}

impl Backup {
    pub async fn run(&self, globals: &Globals, output: &mut Output) -> Result<()> {
        let named = self.file.clone().or(self.out.clone());
        let path = &named.unwrap_or_else(|| unused_path("tunefinch-backup", ".jsonl.gz"));
        self.writer.check_file(path)?;
        ensure!(
            !is_device(path),
            "a backup is read back before it is trusted, so name a plain file"
        );
        let fetch = Cluster::call_once(globals, |client| async move {
            let mut file = staged(path)?;
            client.backup(self.archive.as_ref(), file.as_file_mut()).await?;
            Ok(file)
        });
        let keep = |file: tempfile::NamedTempFile| {
            file.as_file().sync_all()?;
            let held = inspect(open(file.path())?)?;
            self.writer.put_in_place(file, path)?;
            sync_folder(folder_of(path))?;
            anyhow::Ok(held)
        };
        let held = fetch
            .await
            .and_then(keep)
            .with_context(|| format!("cannot back up to {}", path.display()))?;
        output.emit(
            || merged(json!({"out": path.to_string_lossy()}), counts(held)),
            || format!("Wrote {} to {}.", listed(held), path.display()),
        )
    }
}

impl Restore {
    pub async fn run(&self, globals: &Globals, output: &mut Output) -> Result<()> {
        open(&self.file)?;
        let added = Cluster::call_once(globals, |client| async move {
            client.restore(self.archive.as_ref(), self.force, File::open(&self.file)?).await
        });
        let added =
            added.await.with_context(|| format!("cannot restore {}", self.file.display()))?;
        output.emit(|| counts(added), || format!("Added {}.", listed(added)))
    }
}
