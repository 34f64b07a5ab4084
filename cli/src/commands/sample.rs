//! `tunefinch sample`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::{JobRequest, Sample, Work};

use crate::delivery::Delivery;
use crate::options::{ForceOption, Globals, JobOptions, WishOptions};

#[derive(Args)]
pub struct SampleCommand {
    /// Tunes to sample
    #[arg(long, value_name = "N", default_value_t = Sample::DEFAULT_COUNT)]
    count: u64,
    /// The style to sample
    #[arg(long, value_name = "NAME", default_value_t = Name::built_in_style())]
    style: Name,
    /// Lower is safer and higher is wilder
    #[arg(long, value_name = "T", default_value_t = Sample::DEFAULT_TEMPERATURE)]
    #[arg(allow_negative_numbers = true)]
    temperature: f32,
    #[command(flatten)]
    wishes: WishOptions,
    /// The length in bars as played, repeats included
    #[arg(long, value_name = "N")]
    bars: Option<u32>,
    /// Opening notes in ABC, with an eighth as the unit, such as "D|GAB dBG|"
    #[arg(long, value_name = "ABC")]
    prime: Option<String>,
    /// Draw again if a tune shares more notes than this in a row with the style's corpus
    #[arg(long, value_name = "N", default_value_t = Sample::DEFAULT_MOST_COPIED)]
    max_copied: u32,
    /// Sample as the thesis did, masking and discarding nothing; many tunes will be invalid
    #[arg(long)]
    unconstrained: bool,
    /// The tunebook to write [default: standard output]
    #[arg(long, value_name = "FILE.abc")]
    out: Option<PathBuf>,
    /// The archive to add to [default: "default", or "unconstrained"]
    #[arg(long, value_name = "NAME")]
    archive: Option<Name>,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    force: ForceOption,
}

impl SampleCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let sample = Sample {
            count: self.count,
            style: self.style,
            temperature: self.temperature,
            constrained: !self.unconstrained,
            wishes: self.wishes.into(),
            bars: self.bars,
            prime: self.prime,
            most_copied: self.max_copied,
        };
        let request = JobRequest {
            seed: self.job.seed,
            archive: self.archive,
            ..JobRequest::new(Work::Sample(sample))
        };
        Delivery::new(self.out, self.force, self.job.detach).run(globals, request).await
    }
}
