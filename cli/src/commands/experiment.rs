//! `tunefinch experiment`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Subcommand, value_parser};
use serde_json::json;
use tunefinch_evolve::jobs::{Choices, Recipe};

use crate::cluster::Cluster;
use crate::corpus::Corpus;
use crate::experiment::{Table, sounds, survey, tunes};
use crate::files::Writer;
use crate::follow::Follower;
use crate::options::{Globals, named};

#[derive(Subcommand)]
pub enum Experiment {
    /// The CTRNN paper's comparison of random search and three sets of metrics, with ours beside them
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
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u64).range(1..=1000))]
    count: u64,
    /// How many seeds to run; the plots show the first
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u64).range(1..=100))]
    seeds: u64,
    /// The first seed [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    writer: Writer,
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
    #[arg(long, default_value = "thesis", value_parser = named::<Recipe>())]
    recipe: Recipe,
    /// Epochs for each LSTM [default: the recipe's]
    #[arg(long, value_name = "N")]
    epochs: Option<u32>,
    /// The sizes of layer to compare
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "32,64,138,192", value_parser = value_parser!(u32).range(1..=640))]
    cells: Vec<u32>,
    /// Tunes from each technique
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = value_parser!(u64).range(1..=10_000))]
    count: u64,
    /// Tunes from each technique in the survey
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(1..=14))]
    survey_tunes: u8,
    /// For every job, and for the survey's order [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    writer: Writer,
}

fn check_empty(out: &Path, writer: Writer) -> Result<()> {
    let is_empty = out.read_dir().map_or(true, |mut files| files.next().is_none());
    ensure!(
        is_empty || writer.is_forced(),
        "{} is not empty; pass --force to overwrite what is in it",
        out.display()
    );
    writer.check_folder(out)
}

fn print(globals: &Globals, table: &Table, out: &Path) -> Result<()> {
    let mut output = globals.output();
    output.emit(
        || json!({"out": out.to_string_lossy(), "table": table.json()}),
        || format!("{}\n\nThe files are in {}.", table.text(), out.display()),
    )?;
    output.finish()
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
        let Self { out, writer, count, .. } = &self;
        check_empty(out, *writer)?;
        let first = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let seeds = (0..self.seeds).map(|offset| first.wrapping_add(offset)).collect();
        let table = Cluster::with(globals, async |cluster| {
            let follower = &Follower::new(cluster, String::new())?;
            sounds::Experiment { follower, count: *count, seeds, out, writer: *writer }.run().await
        });
        print(globals, &table.await?, out)
    }
}

impl Tunes {
    async fn run(self, globals: &Globals) -> Result<()> {
        let Self { out, writer, .. } = &self;
        if self.score {
            let table = survey::score(out)?;
            writer.write(&out.join("table2.csv"), &table.csv()?)?;
            return print(globals, &table, out);
        }
        check_empty(out, *writer)?;
        let corpus = &Corpus::read(&self.corpus)?;
        let table = Cluster::with(globals, async |cluster| {
            let experiment = tunes::Experiment {
                follower: &Follower::new(cluster, String::new())?,
                corpus,
                choices: Choices { recipe: self.recipe, epochs: self.epochs, ..Choices::default() },
                cells: &self.cells,
                count: self.count,
                survey_tunes: self.survey_tunes.into(),
                seed: self.seed.unwrap_or_else(|| rand::random::<u32>().into()),
                out,
                writer: *writer,
            };
            experiment.run().await
        });
        print(globals, &table.await?, out)
    }
}
