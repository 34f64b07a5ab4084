//! `tunefinch compose`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use tunefinch_evolve::melody::{Compose, Fitness, Init};
use tunefinch_evolve::{Name, StyleRef, Work};

use crate::delivery::{Destination, run_job};
use crate::files::Writer;
use crate::options::{Globals, SearchOptions, WishOptions, one_of};

#[derive(Args)]
pub struct ComposeCommand {
    /// Tunes to compose
    #[arg(long, value_name = "N", default_value_t = Compose::DEFAULT_COUNT)]
    count: u64,
    /// The style to compose in
    #[arg(long, value_name = "NAME", default_value_t = Name::built_in_style())]
    style: Name,
    #[arg(long, value_enum, default_value_t = FitnessName::Style)]
    fitness: FitnessName,
    /// The tunebook to write [default: standard output]
    #[arg(long, value_name = "FILE.abc")]
    out: Option<PathBuf>,
    #[command(flatten)]
    init: InitOption,
    #[command(flatten)]
    wishes: WishOptions,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    writer: Writer,
}

#[derive(Clone, Copy, ValueEnum)]
enum FitnessName {
    /// Two repeated parts with cadences, drawn from the style's habits
    Style,
    /// The thesis's eight ranges alone, over 32 bars that start as random notes
    Thesis,
}

#[derive(Args)]
pub struct InitOption {
    /// What tunes start as: samples from a trainer, or random drafts [default: lstm; random under the thesis's fitness]
    #[arg(long, value_parser = one_of(&[("lstm", Init::Lstm), ("random", Init::Random)]))]
    init: Option<Init>,
}

impl InitOption {
    pub fn applied(&self, compose: Compose) -> Compose {
        Compose { init: self.init.unwrap_or(compose.init), ..compose }
    }
}

impl ComposeCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let fitness = match self.fitness {
            FitnessName::Style => Fitness::Style,
            FitnessName::Thesis => Fitness::Thesis,
        };
        let request = self.search.request(Work::Compose(self.init.applied(Compose {
            count: self.count,
            wishes: self.wishes.into(),
            ..Compose::new(StyleRef::named(self.style), fitness)
        })));
        run_job(
            globals,
            request,
            self.search.job.detach,
            Destination { out: self.out, writer: self.writer },
        )
        .await
    }
}
