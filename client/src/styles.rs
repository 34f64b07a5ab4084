//! Fetches styles by name, and describes them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tunefinch_evolve::jobs::{Architecture, Recipe, Variant};
use tunefinch_evolve::{Name, NamedStyle};
use tunefinch_proto::style_file;
use tunefinch_trainer::{Model, Network};
use tunefinch_tune::measure::Summary;
use tunefinch_tune::style::Style;

use crate::cluster::Cluster;
use crate::error::{Error, Result};

/// The style of that name, as the coordinator lists it.
pub async fn named(cluster: &Cluster, name: &Name) -> Result<NamedStyle> {
    let styles = cluster.call(|client| async move { client.styles().await }).await?;
    styles.into_iter().find(|style| style.name == *name).ok_or_else(|| Error::NoStyle(name.clone()))
}

/// The file of the style of that name.
pub async fn fetch(cluster: &Cluster, name: &Name) -> Result<Vec<u8>> {
    let hash = named(cluster, name).await?.hash;
    cluster.call(|client| async move { client.get_blob(hash).await }).await
}

/// The style of that name, ready for use.
pub async fn load(cluster: &Cluster, name: &Name) -> Result<Style> {
    read(&fetch(cluster, name).await?)
}

/// The style in a style's file.
pub fn read(file: &[u8]) -> Result<Style> {
    Ok(style_file::read(file)?)
}

/// The style's model of text if it has one, or else one of its models of notes, as ONNX.
pub fn onnx(file: &[u8], reversed: bool) -> Result<Vec<u8>> {
    let style = read(file)?;
    Ok(match style.text_model {
        Some(model) if !reversed => model,
        _ if reversed => Network::onnx_of_notes(&style.note_models()?.reversed),
        _ => Network::onnx_of_notes(&style.note_models()?.forward),
    })
}

/// Stores a style's file under a name.
pub async fn import(cluster: &Cluster, name: &Name, file: &[u8], replace: bool) -> Result<()> {
    cluster
        .call(|client| async move {
            client.import_style(name, client.put_blob(file).await?, replace).await
        })
        .await
}

/// Removes a style. The tunes made with it stay.
pub async fn remove(cluster: &Cluster, name: &Name) -> Result<()> {
    cluster.call(|client| async move { client.remove_style(name).await }).await
}

/// What there is to show of a style.
#[derive(Clone, Debug)]
pub struct Description {
    pub file_bytes: usize,
    pub recipe: Recipe,
    /// That of its model of text, if it has one.
    pub variant: Option<Variant>,
    pub architecture: Architecture,
    pub validation_loss: Option<f64>,
    /// Each meter with how many tunes are in it, the commonest first.
    pub meters: Vec<(String, usize)>,
    /// Each key with how many tunes are in it, the commonest first.
    pub keys: Vec<(String, usize)>,
    pub targets: Summary,
}

impl Description {
    /// Fails unless both the style's file and the model in it are whole.
    pub fn of_file(file: &[u8]) -> Result<Self> {
        let style = read(file)?;
        let card =
            style.text_model.as_deref().map(Model::from_onnx).transpose()?.map(|own| own.card);
        let card = card.filter(|card| card.dialect.is_some() || style.note_models.is_none());
        let (architecture, validation_loss) = match &card {
            Some(card) => (card.architecture, card.validation_loss),
            None => {
                let models = style.note_models()?;
                (models.forward.layout().architecture, models.validation_loss)
            }
        };
        let is_typed = card.as_ref().is_some_and(|card| card.dialect.is_some());
        Ok(Self {
            file_bytes: file.len(),
            recipe: if is_typed { Recipe::Thesis } else { Recipe::Tuned },
            variant: card.map(|card| card.variant),
            architecture,
            validation_loss,
            meters: tally(style.settings().map(|setting| setting.pulse.meter().to_string())),
            keys: tally(style.settings().map(|setting| setting.key.to_string())),
            targets: style.targets,
        })
    }
}

fn tally(names: impl Iterator<Item = String>) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::<String, usize>::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}
