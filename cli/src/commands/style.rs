//! `tunefinch style`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use serde_json::json;
use tunefinch_evolve::Name;
use tunefinch_proto::{MAX_BLOB_BYTES, style_file};

use crate::cluster::Cluster;
use crate::files::{self, Writer, has_extension};
use crate::options::Globals;
use crate::styles::{describe, fetch};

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
        #[command(flatten)]
        writer: Writer,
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

impl StyleCommand {
    pub async fn run(&self, globals: &Globals) -> Result<()> {
        let mut output = globals.output();
        match self {
            Self::List => {
                for style in
                    Cluster::call_once(globals, |client| async move { client.styles().await })
                        .await?
                {
                    let json = || json!({"name": style.name, "hash": style.hash.to_string(), "built_in": style.built_in});
                    output.emit(json, || {
                        format!("{}{}", style.name, if style.built_in { " (built in)" } else { "" })
                    })?;
                }
            }
            Self::Show { name } => {
                let (json, text) = describe(
                    name,
                    &Cluster::with(globals, async |cluster| fetch(cluster, name).await).await?,
                )?;
                output.emit(|| json, || text)?;
            }
            Self::Export { name, out, writer } => {
                let out = out.clone().unwrap_or_else(|| format!("{name}.style").into());
                writer.check_file(&out)?;
                let bytes =
                    Cluster::with(globals, async |cluster| fetch(cluster, name).await).await?;
                writer.write(
                    &out,
                    &if has_extension(&out, &["onnx"]) {
                        style_file::read(&bytes)?.model
                    } else {
                        bytes
                    },
                )?;
                output.emit(
                    || json!({"name": name, "out": out.to_string_lossy()}),
                    || format!("Wrote style '{name}' to {}.", out.display()),
                )?;
            }
            Self::Import { file, name, force } => {
                let bytes = &files::read(file, MAX_BLOB_BYTES as u64)?;
                let own_name = || {
                    file.file_stem()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .parse()
                        .context("pass --name")
                };
                let name = &name.clone().map_or_else(own_name, Ok)?;
                describe(name, bytes).with_context(|| {
                    format!("{} is not a whole style from `style export`", file.display())
                })?;
                Cluster::call_once(globals, |client| async move {
                    client.import_style(name, client.put_blob(bytes).await?, *force).await
                })
                .await?;
                output.emit(|| json!({"name": name}), || format!("Imported style '{name}'."))?;
            }
            Self::Remove { name } => {
                Cluster::call_once(
                    globals,
                    |client| async move { client.remove_style(name).await },
                )
                .await?;
                output.emit(|| json!({"name": name}), || format!("Removed style '{name}'."))?;
            }
        }
        output.finish()
    }
}
