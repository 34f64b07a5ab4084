//! `tunefinch style`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use serde_json::{Value, json};
use tunefinch_evolve::Name;
use tunefinch_proto::{MAX_BLOB_BYTES, NamedStyle, codec};
use tunefinch_trainer::{Dialect, Model};
use tunefinch_tune::style::{Setting, Style};

use crate::cluster::Cluster;
use crate::files::{self, Writer, has_extension};
use crate::options::Globals;
use crate::output::counted;
use crate::present::merged;
use crate::present::{summary_json, summary_table};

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

pub async fn named(cluster: &Cluster, name: &Name) -> Result<NamedStyle> {
    let styles = cluster.call(|client| async move { client.styles().await }).await?;
    styles
        .into_iter()
        .find(|style| style.name == *name)
        .with_context(|| format!("there is no style named '{name}'"))
}

/// A style's file.
pub async fn fetch(cluster: &Cluster, name: &Name) -> Result<Vec<u8>> {
    let hash = named(cluster, name).await?.hash;
    cluster.call(|client| async move { client.get_blob(hash).await }).await
}

pub async fn load(cluster: &Cluster, name: &Name) -> Result<Style> {
    Ok(codec::decode(&fetch(cluster, name).await?)?)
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
                        codec::decode::<Style>(&bytes)?.model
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

fn describe(name: &Name, bytes: &[u8]) -> Result<(Value, String)> {
    let style: Style = codec::decode(bytes).map_err(|error| {
        anyhow::anyhow!("{}", error.to_string().chars().take(100).collect::<String>())
    })?;
    let card = Model::from_onnx(&style.model)?.card;
    let tally = |of: fn(&Setting) -> String| {
        let mut counts = BTreeMap::<String, usize>::new();
        style.settings().for_each(|setting| *counts.entry(of(setting)).or_default() += 1);
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let text = counts
            .iter()
            .map(|(what, count)| format!("{what} ({count})"))
            .collect::<Vec<_>>()
            .join(", ");
        (Value::from_iter(counts), text)
    };
    let (meters, keys) = (
        tally(|setting| setting.pulse.meter().to_string()),
        tally(|setting| setting.key.to_string()),
    );
    let (shape, variant) = (card.architecture, card.variant.name());
    let (cell, recipe) = (
        format!("{:?}", shape.cell).to_lowercase(),
        if card.dialect == Dialect::Canonical { "tuned" } else { "thesis" },
    );
    let loss =
        card.validation_loss.map_or(String::new(), |loss| format!(", held-out loss {loss:.3}"));
    let text = format!(
        "Style '{name}', from {}\nModel: {} x {} {cell} cells, recipe {recipe}, {variant}{loss}\nMeters: {}\nKeys: {}\n\n{}",
        counted(style.targets.tunes, "tune"),
        shape.layers,
        shape.cells,
        meters.1,
        keys.1,
        summary_table(&style.targets)
    );
    let json = json!({
        "name": name, "bytes": bytes.len(), "recipe": recipe, "variant": variant,
        "cell": cell, "layers": shape.layers, "cells": shape.cells,
        "validation_loss": card.validation_loss, "meters": meters.0, "keys": keys.0,
    });
    Ok((merged(json, summary_json(&style.targets)), text))
}
