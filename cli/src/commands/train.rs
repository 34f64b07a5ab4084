//! `tunefinch train`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tunefinch_client::Cluster;
use tunefinch_client::corpus::Corpus;
use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::{
    CellKind, Choices, JobRequest, Optimiser, Recipe, Schedule, Train, Variant, Work,
};

use crate::delivery::Delivery;
use crate::options::{ForceOption, Globals, JobOptions};
use crate::output::notice;
use crate::parsers::one_of;

const FORCE_HELP: &str = "Replace a style of that name, and overwrite the plot";

#[derive(Args)]
#[command(mut_arg("force", |force| force.help(FORCE_HELP)))]
pub struct TrainCommand {
    /// ABC files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to call the style
    #[arg(long)]
    name: Name,
    /// A style to fine-tune [default: nottingham, unless the model's shape is given]
    #[arg(long, value_name = "STYLE")]
    #[arg(conflicts_with_all = ["from_scratch", "recipe", "variant", "cell", "layers", "cells"])]
    from: Option<Name>,
    /// Start from random weights
    #[arg(long)]
    from_scratch: bool,
    /// The plot of the losses to write [default: NAME-loss.svg]
    #[arg(long, value_name = "FILE.svg")]
    out: Option<PathBuf>,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    force: ForceOption,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Args)]
#[command(next_help_heading = "The model (defaults follow the recipe)")]
struct ModelOptions {
    /// `thesis` is 2 x 138 cells on the text as it was typed [default: tuned]
    #[arg(long, value_parser = one_of::<Recipe>())]
    recipe: Option<Recipe>,
    /// Learn the text as it was typed, in its own keys or on the white ones, forwards or backwards
    #[arg(long, value_parser = one_of::<Variant>())]
    variant: Option<Variant>,
    /// The kind of recurrent cell
    #[arg(long, value_parser = one_of::<CellKind>())]
    cell: Option<CellKind>,
    /// Up to 4
    #[arg(long, value_name = "N")]
    layers: Option<u32>,
    /// In each layer, up to 640
    #[arg(long, value_name = "N")]
    cells: Option<u32>,
    /// How weights follow their gradients
    #[arg(long, alias = "optimizer", value_parser = one_of::<Optimiser>())]
    optimiser: Option<Optimiser>,
    /// Passes over the corpus
    #[arg(long, value_name = "N")]
    epochs: Option<u32>,
    /// The rate to start at
    #[arg(long, value_name = "X")]
    learning_rate: Option<f32>,
    /// How the learning rate falls
    #[arg(long, value_parser = one_of::<Schedule>())]
    schedule: Option<Schedule>,
    /// The share of outputs and recurrent weights dropped
    #[arg(long, value_name = "X")]
    dropout: Option<f32>,
    /// Decoupled, as in AdamW
    #[arg(long, value_name = "X")]
    weight_decay: Option<f32>,
    /// The share of tunes moved to another key in each epoch
    #[arg(long, value_name = "X")]
    transpose: Option<f32>,
    /// Multiply in f32 even where the CPU has bf16
    #[arg(long)]
    f32: bool,
}

impl From<ModelOptions> for Choices {
    fn from(options: ModelOptions) -> Self {
        Self {
            recipe: options.recipe.unwrap_or_default(),
            variant: options.variant,
            cell: options.cell,
            layers: options.layers,
            cells: options.cells,
            optimiser: options.optimiser,
            epochs: options.epochs,
            learning_rate: options.learning_rate,
            schedule: options.schedule,
            dropout: options.dropout,
            weight_decay: options.weight_decay,
            transposition: options.transpose,
            exact: options.f32,
        }
    }
}

impl TrainCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let corpus = Corpus::read(&self.paths, notice)?;
        let train = Train {
            replace: self.force.writer().overwrite,
            from: self.from,
            from_scratch: self.from_scratch,
            choices: self.model.into(),
            ..Train::new(self.name, corpus.hash())
        };
        let request = JobRequest { seed: self.job.seed, ..JobRequest::new(Work::Train(train)) };
        let delivery = Delivery::new(self.out, self.force, self.job.detach);
        delivery.check(&request)?;
        Cluster::with(&globals.cluster(), async |cluster| {
            corpus.upload(cluster).await?;
            // A trainer in this process is about to read its own copy.
            drop(corpus);
            let tracker = delivery.tracker(cluster);
            delivery.deliver(&tracker, &tracker.submit(request).await?, globals.output()).await
        })
        .await
    }
}
