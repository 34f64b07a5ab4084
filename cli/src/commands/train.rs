//! `tunefinch train`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::{
    CellKind, Choices, JobRequest, Optimiser, Recipe, Schedule, Train, Variant, Work,
};

use crate::cluster::Cluster;
use crate::corpus::Corpus;
use crate::delivery::{Destination, conclude};
use crate::files::Writer;
use crate::follow::Follower;
use crate::options::{Globals, JobOptions, named, one_of};
use crate::output::{counted, tell};

#[derive(Args)]
#[command(mut_arg("force", |force| force.help("Replace a style of that name, and overwrite the plot")))]
pub struct TrainCommand {
    /// ABC files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to call the style
    #[arg(long)]
    name: Name,
    /// A style to fine-tune [default: nottingham for a book of under 300 tunes, unless the model's shape is given]
    #[arg(long, value_name = "STYLE", conflicts_with_all = ["from_scratch", "recipe", "variant", "cell", "layers", "cells"])]
    from: Option<Name>,
    /// Start from random weights however small the book
    #[arg(long)]
    from_scratch: bool,
    /// The plot of the losses to write [default: NAME-loss.svg]
    #[arg(long, value_name = "FILE.svg")]
    out: Option<PathBuf>,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    writer: Writer,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Args)]
#[command(next_help_heading = "The model (defaults follow the recipe)")]
struct ModelOptions {
    /// `thesis` is 2 x 138 cells on the text as it was typed [default: tuned]
    #[arg(long, value_parser = named::<Recipe>())]
    recipe: Option<Recipe>,
    /// Whether tunes are moved onto the white keys, and whether they run backwards
    #[arg(long, value_parser = named::<Variant>())]
    variant: Option<Variant>,
    /// The kind of recurrent cell
    #[arg(long, value_parser = one_of(&[("lstm", CellKind::Lstm), ("gru", CellKind::Gru), ("rnn", CellKind::Rnn)]))]
    cell: Option<CellKind>,
    /// Up to 4
    #[arg(long, value_name = "N")]
    layers: Option<u32>,
    /// In each layer, up to 640
    #[arg(long, value_name = "N")]
    cells: Option<u32>,
    /// How weights follow their gradients
    #[arg(long, alias = "optimizer", value_parser = one_of(&[("adam", Optimiser::Adam), ("sgd", Optimiser::Sgd), ("adadelta", Optimiser::Adadelta)]))]
    optimiser: Option<Optimiser>,
    /// Passes over the corpus
    #[arg(long, value_name = "N")]
    epochs: Option<u32>,
    /// The rate to start at
    #[arg(long, value_name = "X")]
    learning_rate: Option<f32>,
    /// How the learning rate falls
    #[arg(long, value_parser = one_of(&[("exponential", Schedule::Exponential), ("cosine", Schedule::Cosine)]))]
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
        let ModelOptions {
            recipe,
            variant,
            cell,
            layers,
            cells,
            optimiser,
            epochs,
            learning_rate,
            schedule,
            dropout,
            weight_decay,
            transpose,
            f32,
        } = options;
        Self {
            recipe: recipe.unwrap_or_default(),
            variant,
            cell,
            layers,
            cells,
            optimiser,
            epochs,
            learning_rate,
            schedule,
            dropout,
            weight_decay,
            transposition: transpose,
            exact: f32,
        }
    }
}

impl TrainCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let (corpus, choices) = (&Corpus::read(&self.paths)?, Choices::from(self.model));
        let train = Train {
            replace: self.writer.is_forced(),
            from: self.from,
            from_scratch: self.from_scratch,
            choices,
            ..Train::new(self.name, corpus.hash())
        };
        if let Some(base) = train.usual_base(corpus.tunes.len()) {
            tell(format_args!(
                "With only {}, fine-tuning style '{base}'; --from-scratch starts from nothing",
                counted(corpus.tunes.len(), "tune")
            ));
        }
        let (request, destination) = (
            JobRequest { seed: self.job.seed, ..JobRequest::new(Work::Train(train)) },
            Destination { out: self.out, writer: self.writer },
        );
        destination.check(&request)?;
        Cluster::with(globals, async |cluster| {
            cluster
                .call(|client| async move { client.put_blob(corpus.text.as_bytes()).await })
                .await?;
            let follower = Follower::new(cluster, destination.as_options())?;
            let job = follower.submit(request, self.job.detach).await?;
            conclude(globals, &follower, &job, self.job.detach, &destination).await
        })
        .await
    }
}
