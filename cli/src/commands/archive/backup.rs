//! `tunefinch archive verify`, `backup`, `restore` and `salvage`.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use tunefinch_client::backups::Salvaged;
use tunefinch_client::files::unused_path;
use tunefinch_client::{backups, listed};
use tunefinch_evolve::{Inventory, Name};

use crate::options::{ForceOption, Globals};
use crate::output::notice;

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
    force: ForceOption,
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

#[derive(Args)]
pub struct Salvage {
    /// The file to write [default: tunefinch-salvage.jsonl.gz, with a number if that exists]
    file: Option<PathBuf>,
}

#[derive(Serialize)]
struct InventoryJson {
    sounds: u64,
    tunes: u64,
    styles: u64,
    jobs: u64,
}

impl From<Inventory> for InventoryJson {
    fn from(Inventory { sounds, tunes, styles, jobs }: Inventory) -> Self {
        Self { sounds, tunes, styles, jobs }
    }
}

#[derive(Serialize)]
struct VerifiedJson {
    ok: bool,
    #[serde(flatten)]
    checked: InventoryJson,
}

#[derive(Serialize)]
struct WrittenJson<'a> {
    out: Cow<'a, str>,
    #[serde(flatten)]
    held: InventoryJson,
}

impl Verify {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let checked = match &self.file {
            Some(path) => backups::verify(path)?,
            None => self.verify_store(globals).await?,
        };
        let json = VerifiedJson { ok: true, checked: checked.into() };
        globals.output().print(&json, format!("Checked {}: all whole.", listed(checked)))
    }

    async fn verify_store(&self, globals: &Globals) -> Result<Inventory> {
        let verdict = backups::verify_home(&globals.cluster(), self.archive.as_ref()).await?;
        for fault in &verdict.faults {
            notice(format_args!("fault: {fault}"));
        }
        ensure!(
            verdict.faults.is_empty(),
            "the home is damaged. Restoring a backup mends a style that it holds; or save what is \
             left with `tunefinch archive salvage FILE`, and restore that into a new home"
        );
        Ok(verdict.checked)
    }
}

impl Backup {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let named = self.file.clone().or(self.out.clone());
        let path = named.unwrap_or_else(|| unused_path("tunefinch-backup", ".jsonl.gz"));
        let archive = self.archive.as_ref();
        let held = backups::write(&globals.cluster(), archive, &path, self.force.writer()).await?;
        let json = WrittenJson { out: path.to_string_lossy(), held: held.into() };
        globals.output().print(&json, format!("Wrote {} to {}.", listed(held), path.display()))
    }
}

impl Restore {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let archive = self.archive.as_ref();
        let added = backups::restore(&globals.cluster(), archive, &self.file, self.force).await?;
        let text = if added == Inventory::default() {
            "The home now holds all that the backup does; nothing was new to it.".to_owned()
        } else {
            format!("Added {}.", listed(added))
        };
        globals.output().print(&InventoryJson::from(added), text)
    }
}

impl Salvage {
    pub fn run(&self, globals: &Globals) -> Result<()> {
        let path =
            self.file.clone().unwrap_or_else(|| unused_path("tunefinch-salvage", ".jsonl.gz"));
        let Salvaged { held, lost_styles } = backups::salvage(&globals.cluster(), &path)?;
        for name in lost_styles {
            notice(format_args!("Style '{name}' is left out: its file is missing or damaged."));
        }
        let json = WrittenJson { out: path.to_string_lossy(), held: held.into() };
        let text = format!(
            "Wrote {} to {}.\nAdd them to a new home with `tunefinch archive restore`, after any \
             backup that you have.",
            listed(held),
            path.display()
        );
        globals.output().print(&json, text)
    }
}
