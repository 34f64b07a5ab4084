//! `tunefinch discover`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use tunefinch_client::{networks, recordings};
use tunefinch_evolve::ainet::Steering;
use tunefinch_evolve::jobs::{Discover, Work};
use tunefinch_evolve::novelty::{ExtraDescriptors, Method, Metric};
use tunefinch_sound::ctrnn::Transfer;

use crate::delivery::Delivery;
use crate::options::{ForceOption, Globals, SearchOptions};

#[derive(Args)]
pub struct DiscoverCommand {
    /// Networks to try [default: 100000; no limit for the paper's method]
    #[arg(long, value_name = "N")]
    evaluations: Option<u64>,
    /// Sounds to write to --out; the paper's method stops at this many
    #[arg(long, value_name = "N", default_value_t = Discover::DEFAULT_COUNT)]
    count: u64,
    /// A folder for the most varied sounds, each as ID.wav and ID.json
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = MethodName::Improved)]
    method: MethodName,
    /// For the paper's method: the metrics to rank by [default: all three]
    #[arg(long, value_enum, value_name = "LIST", value_delimiter = ',')]
    metrics: Vec<MetricName>,
    /// Add `temporal` to find pulsing and evolving sounds, by envelope, rate of modulation and flux
    #[arg(long, value_enum, value_name = "LIST", value_delimiter = ',', num_args = 0..)]
    #[arg(default_missing_value = "temporal")]
    descriptors: Vec<DescriptorName>,
    /// Also measure how each network answers another constant input, a ramp and a sine
    #[arg(long)]
    probe: bool,
    /// Search around these favourites: ids, or networks' JSON files
    #[arg(long, value_name = "ID", value_delimiter = ',', num_args = 1..)]
    #[arg(conflicts_with_all = ["target", "hidden", "input_neurons", "transfer"])]
    like: Vec<String>,
    /// Evolve towards a recording; --out then gets the closest sounds
    #[arg(long = "match", value_name = "FILE.wav")]
    target: Option<PathBuf>,
    /// Hidden neurons, up to 64 [default: 6]
    #[arg(long, value_name = "N")]
    hidden: Option<usize>,
    /// Input neurons, up to 16 [default: 4]
    #[arg(long, value_name = "N")]
    input_neurons: Option<usize>,
    /// The neurons' transfer function [default: tanh-sine; tanh for the paper's method]
    #[arg(long, value_enum)]
    transfer: Option<TransferName>,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    force: ForceOption,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum MethodName {
    /// Admits every novel, audible clone, on islands with migration
    Improved,
    /// The paper's algorithm as written
    Paper,
    /// The default's measures over random networks, as a baseline
    Random,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum DescriptorName {
    /// Pitch, brightness, noisiness and timbre, which are always measured
    Spectral,
    Temporal,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum MetricName {
    Mfcc,
    #[value(alias = "dominant-frequency")]
    Dominant,
    Centroid,
}

#[derive(Clone, Copy, ValueEnum)]
enum TransferName {
    Tanh,
    #[value(alias = "tanh+sine")]
    TanhSine,
}

impl DiscoverCommand {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let extra = ExtraDescriptors {
            temporal: self.descriptors.contains(&DescriptorName::Temporal),
            probe: self.probe,
        };
        let method = Method::chosen(self.paper_metrics()?, extra)?;
        let favourites = networks::named(&globals.cluster(), &self.like).await?;
        let steering = match &self.target {
            Some(path) => Steering::Match(recordings::describe_file(path)?),
            None if favourites.is_empty() => Steering::Free,
            None => Steering::Like(favourites),
        };
        let transfer = self.transfer.map(|name| match name {
            TransferName::Tanh => Transfer::Tanh,
            TransferName::TanhSine => Transfer::TanhSine,
        });
        let usual = Discover::new(method).reshaped(self.input_neurons, self.hidden, transfer)?;
        let request = self.search.request(Work::Discover(Discover {
            evaluations: self.evaluations,
            count: self.count,
            random: self.method == MethodName::Random,
            ..usual.steered(steering)
        }));
        Delivery::new(self.out, self.force, self.search.job.detach).run(globals, request).await
    }

    /// The metrics that are named, in the paper's order; none for any other method.
    fn paper_metrics(&self) -> Result<Vec<Metric>> {
        if self.method != MethodName::Paper {
            ensure!(self.metrics.is_empty(), "--metrics needs --method paper");
            return Ok(Vec::new());
        }
        let named = MetricName::value_variants().iter().zip(Metric::ALL);
        let chosen =
            named.filter(|(name, _)| self.metrics.is_empty() || self.metrics.contains(name));
        Ok(chosen.map(|(_, metric)| metric).collect())
    }
}
