//! `tunefinch experiment`.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand, value_parser};
use serde::Serialize;
use tunefinch_client::Cluster;
use tunefinch_client::corpus::Corpus;
use tunefinch_client::experiment::{
    ResultsFolder, SoundExperiment, Table, TuneExperiment, score_survey,
};
use tunefinch_evolve::jobs::{Choices, Recipe};

use crate::options::{ForceOption, Globals};
use crate::output::notice;
use crate::parsers::one_of;
use crate::present::table_text;
use crate::signals::interruptible_tracker;

#[derive(Subcommand)]
pub enum Experiment {
    /// The CTRNN paper's comparison of random search and three sets of metrics, with ours beside
    /// them
    Sounds(Sounds),
    /// The thesis's tables, figures and listening survey, for a corpus
    Tunes(Tunes),
}

#[derive(Args)]
pub struct Sounds {
    /// The folder of the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Sounds from each method
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = value_parser!(u64).range(1..=1000))]
    count: u64,
    /// How many seeds to run; the plots show the first
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = value_parser!(u64).range(1..=100))]
    seeds: u64,
    /// The first seed [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    force: ForceOption,
}

#[derive(Args)]
pub struct Tunes {
    /// The corpus: ABC files, or folders of them
    #[arg(value_name = "PATH", required_unless_present = "score", conflicts_with = "score")]
    corpus: Vec<PathBuf>,
    /// The folder of the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Score the filled-in sheets in DIR/survey into the thesis's Table 2
    #[arg(long)]
    score: bool,
    /// How the LSTMs are trained
    #[arg(long, default_value = "thesis", value_parser = one_of::<Recipe>())]
    recipe: Recipe,
    /// Epochs for each LSTM [default: the recipe's]
    #[arg(long, value_name = "N")]
    epochs: Option<u32>,
    /// The sizes of layer to compare
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "32,64,138,192")]
    #[arg(value_parser = value_parser!(u32).range(1..=640))]
    cells: Vec<u32>,
    /// Tunes from each technique
    #[arg(long, value_name = "N", default_value_t = 50)]
    #[arg(value_parser = value_parser!(u64).range(1..=10_000))]
    count: u64,
    /// Tunes from each technique in the survey
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = value_parser!(u8).range(1..=14))]
    survey_tunes: u8,
    /// For every job, and for the survey's order [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    force: ForceOption,
}

#[derive(Serialize)]
struct ResultJson<'a> {
    out: Cow<'a, str>,
    table: &'a Table,
}

fn print(globals: &Globals, table: &Table, out: &ResultsFolder) -> Result<()> {
    let text = format!("{}\n\nThe files are in {}.", table_text(table), out.path.display());
    globals.output().print(&ResultJson { out: out.path.to_string_lossy(), table }, text)
}

/// A seed that is short enough to type again.
fn random_seed() -> u64 {
    rand::random::<u32>().into()
}

impl Experiment {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        match self {
            Self::Sounds(sounds) => sounds.run(globals).await,
            Self::Tunes(tunes) => tunes.run(globals).await,
        }
    }
}

impl Sounds {
    async fn run(self, globals: &Globals) -> Result<()> {
        let out = ResultsFolder { path: self.out, writer: self.force.writer() };
        out.writer.check_empty_folder(&out.path)?;
        let first = self.seed.unwrap_or_else(random_seed);
        let seeds = (0..self.seeds).map(|offset| first.wrapping_add(offset)).collect();
        let experiment = SoundExperiment { count: self.count, seeds, out };
        let table = Cluster::with(&globals.cluster(), async |cluster| {
            anyhow::Ok(experiment.run(&interruptible_tracker(cluster, String::new())).await?)
        })
        .await?;
        print(globals, &table, &experiment.out)
    }
}

impl Tunes {
    async fn run(self, globals: &Globals) -> Result<()> {
        let out = ResultsFolder { path: self.out, writer: self.force.writer() };
        if self.score {
            return print(globals, &score_survey(&out)?, &out);
        }
        out.writer.check_empty_folder(&out.path)?;
        let experiment = TuneExperiment {
            corpus: Corpus::read(&self.corpus, notice)?,
            choices: Choices { recipe: self.recipe, epochs: self.epochs, ..Choices::default() },
            cells: self.cells,
            count: self.count,
            survey_tunes: self.survey_tunes.into(),
            seed: self.seed.unwrap_or_else(random_seed),
            out,
        };
        let table = Cluster::with(&globals.cluster(), async |cluster| {
            anyhow::Ok(experiment.run(&interruptible_tracker(cluster, String::new())).await?)
        })
        .await?;
        print(globals, &table, &experiment.out)
    }
}
