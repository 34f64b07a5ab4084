//! Fetches styles by name, and describes them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tunefinch_evolve::{Name, NamedStyle};
use tunefinch_proto::style_file;
use tunefinch_trainer::{Dialect, Model};
use tunefinch_tune::style::{Setting, Style};

use crate::cluster::Cluster;
use crate::output::counted;
use crate::present::{merged, summary_json, summary_table};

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
    Ok(style_file::read(&fetch(cluster, name).await?)?)
}

/// As JSON, and as text.
pub fn describe(name: &Name, bytes: &[u8]) -> Result<(Value, String)> {
    let style = style_file::read(bytes)?;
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
    let (shape, variant) = (card.architecture, card.variant.to_string());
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
