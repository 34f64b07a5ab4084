//! `tunefinch style`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use serde::Serialize;
use tunefinch_client::Cluster;
use tunefinch_client::files::{self, Writer, has_extension, stem_of};
use tunefinch_client::json::StyleJson;
use tunefinch_client::styles::{self, Description};
use tunefinch_evolve::{ContentHash, Name, NamedStyle};
use tunefinch_proto::MAX_BLOB_BYTES;

use crate::options::{ForceOption, Globals};
use crate::present::style_details;

#[derive(Subcommand)]
pub enum StyleCommand {
    /// List the styles
    List,
    /// Show a style's model, meters, keys and targets
    Show { name: Name },
    /// Write a style to one file, or its model alone to a file that ends in .onnx
    Export {
        name: Name,
        /// The file to write [default: NAME.style]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Write the model that reads tunes backwards
        #[arg(long)]
        reversed: bool,
        #[command(flatten)]
        force: ForceOption,
    },
    /// Add a style from a file that `style export` wrote
    Import {
        file: PathBuf,
        /// What to call it [default: the file's name]
        #[arg(long)]
        name: Option<Name>,
        /// Replace a style of that name
        #[arg(long)]
        force: bool,
    },
    /// Remove a style; the tunes made with it stay
    Remove { name: Name },
}

#[derive(Serialize)]
struct ListedJson<'a> {
    name: &'a Name,
    hash: ContentHash,
    built_in: bool,
}

#[derive(Serialize)]
struct ExportedJson<'a> {
    name: &'a Name,
    out: Cow<'a, str>,
}

#[derive(Serialize)]
struct NameJson<'a> {
    name: &'a Name,
}

impl StyleCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        match self {
            Self::List => list(globals).await,
            Self::Show { name } => show(globals, &name).await,
            Self::Export { name, out, reversed, force } => {
                export(globals, &name, out, reversed, force.writer()).await
            }
            Self::Import { file, name, force } => import(globals, &file, name, force).await,
            Self::Remove { name } => remove(globals, &name).await,
        }
    }
}

async fn fetch(globals: &Globals, name: &Name) -> Result<Vec<u8>> {
    Ok(Cluster::with(&globals.cluster(), async |cluster| styles::fetch(cluster, name).await)
        .await?)
}

async fn list(globals: &Globals) -> Result<()> {
    let options = globals.cluster();
    let styles =
        Cluster::call_once(&options, |client| async move { client.styles().await }).await?;
    let mut output = globals.output();
    for NamedStyle { name, hash, built_in } in styles {
        let text = format!("{name}{}", if built_in { " (built in)" } else { "" });
        output.emit(&ListedJson { name: &name, hash, built_in }, text)?;
    }
    output.finish()
}

async fn show(globals: &Globals, name: &Name) -> Result<()> {
    let style = Description::of_file(&fetch(globals, name).await?)?;
    globals.output().print(&StyleJson::of(name, &style), style_details(name, &style))
}

async fn export(
    globals: &Globals,
    name: &Name,
    out: Option<PathBuf>,
    reversed: bool,
    writer: Writer,
) -> Result<()> {
    let out = out.unwrap_or_else(|| format!("{name}.style").into());
    let is_onnx = has_extension(&out, &["onnx"]);
    ensure!(is_onnx || !reversed, "--reversed needs --out FILE.onnx");
    writer.check_file(&out)?;
    let file = fetch(globals, name).await?;
    let bytes = if is_onnx { styles::onnx(&file, reversed)? } else { file };
    writer.write(&out, &bytes)?;
    let text = format!("Wrote style '{name}' to {}.", out.display());
    globals.output().print(&ExportedJson { name, out: out.to_string_lossy() }, text)
}

async fn import(globals: &Globals, path: &Path, name: Option<Name>, replace: bool) -> Result<()> {
    let file = files::read(path, MAX_BLOB_BYTES as u64)?;
    let name = &match name {
        Some(name) => name,
        None => stem_of(path).parse().context("pass --name")?,
    };
    Description::of_file(&file)
        .with_context(|| format!("{} is not a whole style from `style export`", path.display()))?;
    let store = async |cluster: &Cluster| styles::import(cluster, name, &file, replace).await;
    Cluster::with(&globals.cluster(), store).await?;
    globals.output().print(&NameJson { name }, format!("Imported style '{name}'."))
}

async fn remove(globals: &Globals, name: &Name) -> Result<()> {
    Cluster::with(&globals.cluster(), async |cluster| styles::remove(cluster, name).await).await?;
    globals.output().print(&NameJson { name }, format!("Removed style '{name}'."))
}
