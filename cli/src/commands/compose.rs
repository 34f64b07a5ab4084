//! `tunefinch compose`.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use tunefinch_client::books::Book;
use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::{Compose, FitnessKind, Sample, Work};
use tunefinch_evolve::melody::{Compass, Controls, Form, Progression, Source, Target};
use tunefinch_tune::abc;

use crate::delivery::Delivery;
use crate::options::{EvolutionOptions, ForceOption, Globals, SearchOptions, WishOptions};
use crate::output::notice;
use crate::parsers::parse_control;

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
    evolution: EvolutionOptions,
    /// The variants of a tune that each island keeps; the thesis kept 100
    #[arg(long, value_name = "N", default_value_t = Compose::DEFAULT_POPULATION)]
    population: u32,
    #[command(flatten)]
    wishes: WishOptions,
    /// The order of its eight-bar parts, such as AABB or ABAC
    #[arg(long, value_parser = parse_control::<Form>)]
    form: Option<Form>,
    /// The lowest and highest note, such as D4..B5, 62..83 or D..b
    #[arg(long, value_name = "LOW..HIGH", value_parser = parse_control::<Compass>)]
    range: Option<Compass>,
    /// Chords to write over, again and again: "G C D7 G", or "G | C D7" for two in a bar
    #[arg(long, value_parser = parse_control::<Progression>)]
    chords: Option<Progression>,
    /// Where one of the eight characteristics must lie, such as energetic=1.2..1.6; may be repeated
    #[arg(long, value_name = "NAME=LOW..HIGH", value_parser = parse_control::<Target>)]
    target: Vec<Target>,
    /// A tune of yours to finish or rewrite, with --keep
    #[arg(long, value_name = "FILE.abc", requires = "keep", group = "source")]
    from: Option<PathBuf>,
    /// The parts of --from to keep note for note, such as A or A,B
    #[arg(long, value_name = "PARTS", requires = "from")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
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
    force: ForceOption,
}

#[derive(Clone, Copy, ValueEnum)]
enum FitnessName {
    /// How well a tune reads to the style's two models, held to real tunes' characteristics
    Style,
    /// The thesis's eight ranges alone, over 32 bars that start as random notes
    Thesis,
}

impl ComposeCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let fitness = match self.fitness {
            FitnessName::Style => FitnessKind::Style,
            FitnessName::Thesis => FitnessKind::Thesis,
        };
        let source = match self.from.or(self.vary) {
            Some(path) => {
                let tune = Book::read(&path)?.chosen_tune(self.tune, notice)?;
                Some(Source { abc: abc::write_tune(&tune, 1), keep: self.keep.unwrap_or_default() })
            }
            None => None,
        };
        let controls = Controls {
            form: self.form,
            range: self.range,
            chords: self.chords,
            targets: self.target,
            source,
        };
        let usual = Compose::new(self.style, fitness);
        let request = self.search.request(Work::Compose(Compose {
            count: self.count,
            init: self.evolution.init.unwrap_or(usual.init),
            effort: self.evolution.effort,
            population: self.population,
            controls,
            most_copied: self.max_copied,
            migration: !self.no_migration,
            wishes: self.wishes.into(),
            ..usual
        }));
        Delivery::new(self.out, self.force, self.search.job.detach).run(globals, request).await
    }
}
