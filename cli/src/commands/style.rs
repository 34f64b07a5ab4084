//! `tunefinch style`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use serde_json::json;
use tunefinch_evolve::Name;
use tunefinch_proto::NamedStyle;

use crate::cluster::Cluster;
use crate::files::Writer;
use crate::options::Globals;

#[derive(Subcommand)]
pub enum StyleCommand {
    /// List the styles
    List,
    /// Write a style to one file
    Export {
        name: Name,
        /// The file to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        #[command(flatten)]
        writer: Writer,
    },
}

pub async fn named(cluster: &Cluster, name: &Name) -> Result<NamedStyle> {
    let styles = cluster.call(|client| async move { client.styles().await }).await?;
    styles
        .into_iter()
        .find(|style| style.name == *name)
        .with_context(|| format!("there is no style named '{name}'"))
}

impl StyleCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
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
            Self::Export { name, out, writer } => {
                writer.check_file(&out)?;
                let fetch = async |cluster: &Cluster| {
                    let hash = named(cluster, &name).await?.hash;
                    cluster.call(|client| async move { client.get_blob(hash).await }).await
                };
                writer.write(&out, &Cluster::with(globals, fetch).await?)?;
                output.emit(
                    || json!({"name": name, "out": out.to_string_lossy()}),
                    || format!("Wrote style '{name}' to {}.", out.display()),
                )?;
            }
        }
        output.finish()
    }
}
