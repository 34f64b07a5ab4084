//! `tunefinch compose`.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::{Compose, FitnessKind, Init, Sample, Work};
use tunefinch_evolve::melody::{Compass, Controls, Form, Progression, Source, Target};
use tunefinch_tune::abc;

use crate::books::Book;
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
    /// The order of its eight-bar parts, such as AABB or ABAC
    #[arg(long)]
    form: Option<Form>,
    /// The lowest and highest note, such as D4..B5, 62..83 or D..b
    #[arg(long, value_name = "LOW..HIGH")]
    range: Option<Compass>,
    /// Chords to write over, again and again: "G C D7 G", or "G | C D7" for two in a bar
    #[arg(long)]
    chords: Option<Progression>,
    /// Where one of the eight characteristics must lie, such as energetic=1.2..1.6; may be repeated
    #[arg(long, value_name = "NAME=LOW..HIGH")]
    target: Vec<Target>,
    /// A tune of yours to finish or rewrite, with --keep
    #[arg(long, value_name = "FILE.abc", requires = "keep", group = "source")]
    from: Option<PathBuf>,
    /// The parts of --from to keep note for note, such as A or A,B
    #[arg(long, value_name = "PARTS", requires = "from", value_parser = NonEmptyStringValueParser::new())]
    keep: Option<String>,
    /// A tune of yours to write variations on
    #[arg(long, value_name = "FILE.abc", group = "source")]
    vary: Option<PathBuf>,
    /// Which tune of that file to use, from 1 [default: the first]
    #[arg(long, value_name = "N", requires = "source")]
    tune: Option<NonZero<usize>>,
    /// The most notes in a row that a tune may share with the style's corpus, your own aside
    #[arg(long, value_name = "N", default_value_t = Sample::DEFAULT_MOST_COPIED)]
    max_copied: u32,
    /// Keep the islands apart, to measure what migration does
    #[arg(long)]
    no_migration: bool,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    writer: Writer,
}

#[derive(Clone, Copy, ValueEnum)]
enum FitnessName {
    /// The characteristics of real tunes, a cadence, and the style's turn of phrase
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
            FitnessName::Style => FitnessKind::Style,
            FitnessName::Thesis => FitnessKind::Thesis,
        };
        let keep = self.keep.unwrap_or_default();
        let source = self
            .from
            .or(self.vary)
            .map(|path| {
                Book::read(&path)?
                    .chosen_tune(self.tune)
                    .map(|tune| Source { abc: abc::write_tune(&tune, 1), keep })
            })
            .transpose()?;
        let controls = Controls {
            form: self.form,
            range: self.range,
            chords: self.chords,
            targets: self.target,
            source,
        };
        let request = self.search.request(Work::Compose(self.init.applied(Compose {
            count: self.count,
            controls,
            most_copied: self.max_copied,
            migration: !self.no_migration,
            wishes: self.wishes.into(),
            ..Compose::new(self.style, fitness)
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
