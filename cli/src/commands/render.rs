//! `tunefinch render`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, value_parser};
use serde::Serialize;
use tunefinch_client::files::Writer;
use tunefinch_client::{counted, networks};
use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::{Encoding, TAKE_SECONDS, samples_in, wav_bytes};
use tunefinch_sound::ctrnn::{Input, Patch};
use tunefinch_studio::render::DrivenNetwork;

use crate::options::{ForceOption, Globals};
use crate::output::notice;
use crate::parsers::{MAX_SECONDS, parse_seconds};

#[derive(Args)]
pub struct Render {
    /// A network from `discover --out`, or in the JSON of the paper's authors
    #[arg(value_name = "NETWORK.json")]
    network: PathBuf,
    /// The WAV file to write
    #[arg(long, value_name = "FILE.wav")]
    out: PathBuf,
    /// Which network to play from a file that holds several, from 0
    #[arg(long, value_name = "N")]
    index: Option<usize>,
    /// Write 32-bit floats from the first update, with no warm-up, gain or fade
    #[arg(long)]
    raw: bool,
    /// The time step [default: the file's, or 0.01]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    dt: Option<f32>,
    /// For each input neuron: a constant, a sweep such as -1..1, or a sine such as -1..1@2 (Hz)
    /// [default: the file's, or 0.5,-0.5,1,-1]
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', allow_hyphen_values = true)]
    inputs: Option<Vec<Input>>,
    /// The length in seconds, up to 600
    #[arg(long, value_name = "X", default_value_t = TAKE_SECONDS, value_parser = parse_seconds)]
    #[arg(allow_negative_numbers = true, conflicts_with = "samples")]
    seconds: f32,
    /// The length in samples
    #[arg(long, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MAX_SECONDS * SAMPLE_RATE)))]
    samples: Option<u32>,
    #[command(flatten)]
    force: ForceOption,
}

#[derive(Serialize)]
struct WrittenJson<'a> {
    out: Cow<'a, str>,
    samples: usize,
}

pub(super) fn write_audio(
    globals: &Globals,
    samples: &[f32],
    encoding: Encoding,
    out: &Path,
    writer: Writer,
) -> Result<()> {
    writer.write(out, &wav_bytes(samples, 1, encoding)?)?;
    let text = format!("Wrote {} to {}.", counted(samples.len(), "sample"), out.display());
    let json = WrittenJson { out: out.to_string_lossy(), samples: samples.len() };
    globals.output().print(&json, text)
}

impl Render {
    pub fn run(self, globals: &Globals) -> Result<()> {
        let Patch { network, inputs } = self.read_patch()?;
        let dt = self.dt.unwrap_or(network.dt());
        let network = network.with_dt(dt)?;
        let inputs =
            self.inputs.unwrap_or_else(|| inputs.into_iter().map(Input::constant).collect());
        let driven = DrivenNetwork::new(network, inputs)?;
        let length = self.samples.map_or(samples_in(self.seconds), |samples| samples as usize);
        let writer = self.force.writer();
        writer.check_file(&self.out)?;
        if self.raw {
            return write_audio(globals, &driven.raw(length), Encoding::Float32, &self.out, writer);
        }
        let take = driven.take(length);
        if take.is_silent() {
            notice("warning: the network is silent with this dt and these inputs");
        }
        write_audio(globals, &take.at_full_level(), Encoding::Pcm16, &self.out, writer)
    }

    fn read_patch(&self) -> Result<Patch> {
        let path = self.network.display();
        let patches = networks::read(&self.network)?;
        let held = counted(patches.len(), "network");
        if self.index.is_none() && patches.len() > 1 {
            notice(format_args!(
                "{path} holds {held}; playing the first. Choose another with --index."
            ));
        }
        let index = self.index.unwrap_or(0);
        patches.into_iter().nth(index).with_context(|| {
            format!("{path} holds {held}, numbered from 0, so there is no --index {index}")
        })
    }
}
