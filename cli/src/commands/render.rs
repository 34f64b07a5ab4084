//! `tunefinch render`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use serde_json::json;
use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::{
    Encoding, GLIDE_STEP, TAKE_SECONDS, Take, render_gliding, render_raw, samples_in, wav_bytes,
};
use tunefinch_sound::ctrnn::{Input, Patch, Voice};

use crate::files::Writer;
use crate::options::Globals;
use crate::output::{counted, tell};
use crate::sources::read_patches;

const MAX_SECONDS: u32 = 600;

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
    /// For each input neuron: a constant, a sweep such as -1..1, or a sine such as -1..1@2 (Hz) [default: the file's, or 0.5,-0.5,1,-1]
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', allow_hyphen_values = true)]
    inputs: Option<Vec<Input>>,
    /// The length in seconds, up to 600
    #[arg(long, value_name = "X", default_value_t = TAKE_SECONDS, value_parser = parse_seconds, allow_negative_numbers = true, conflicts_with = "samples")]
    seconds: f32,
    /// The length in samples
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_SECONDS * SAMPLE_RATE)))]
    samples: Option<u32>,
    #[command(flatten)]
    writer: Writer,
}

pub(super) fn parse_seconds(text: &str) -> Result<f32> {
    let seconds = text.parse()?;
    ensure!(
        (0.001..=MAX_SECONDS as f32).contains(&seconds),
        "it must be from 0.001 to {MAX_SECONDS}"
    );
    Ok(seconds)
}

pub(super) fn write_audio(
    globals: &Globals,
    samples: &[f32],
    encoding: Encoding,
    out: &Path,
    writer: Writer,
) -> Result<()> {
    writer.write(out, &wav_bytes(samples, 1, encoding)?)?;
    let mut output = globals.output();
    output.emit(
        || json!({"out": out.to_string_lossy(), "samples": samples.len()}),
        || format!("Wrote {} to {}.", counted(samples.len(), "sample"), out.display()),
    )?;
    output.finish()
}

impl Render {
    pub fn run(self, globals: &Globals) -> Result<()> {
        let Patch { network, inputs } = self.read_patch()?;
        let dt = self.dt.unwrap_or(network.dt());
        let network = network.with_dt(dt)?;
        let inputs =
            self.inputs.unwrap_or_else(|| inputs.into_iter().map(Input::constant).collect());
        let voice_of = |value: &dyn Fn(&Input) -> f32| {
            Voice::new(&network, &inputs.iter().map(value).collect::<Vec<_>>())
        };
        let (mut voices, _) = (vec![voice_of(&|input| input.from)?], voice_of(&|input| input.to)?);
        let length = self.samples.map_or(samples_in(self.seconds), |samples| samples as usize);
        self.writer.check_file(&self.out)?;

        let voice_at = |seconds: f32| {
            voice_of(&|input| input.at(seconds, length as f32 / SAMPLE_RATE as f32))
                .expect("both ends were checked")
        };
        let is_still = inputs.iter().all(|input| input.is_constant());
        if self.raw {
            let raw = if is_still {
                render_raw(&mut voices, 0, length)
            } else {
                render_gliding(|seconds| vec![voice_at(seconds)], 0, length, GLIDE_STEP)
            };
            return write_audio(globals, &raw[0], Encoding::Float32, &self.out, self.writer);
        }
        let take = if is_still {
            Take::record(voices, length).remove(0)
        } else {
            Take::record_gliding(voice_at, length)
        };
        if take.is_silent() {
            tell("warning: the network is silent with this dt and these inputs");
        }
        write_audio(globals, &take.at_full_level(), Encoding::Pcm16, &self.out, self.writer)
    }

    fn read_patch(&self) -> Result<Patch> {
        let path = self.network.display();
        let patches = read_patches(&self.network)?;
        let held = counted(patches.len(), "network");
        if self.index.is_none() && patches.len() > 1 {
            tell(format_args!(
                "{path} holds {held}; playing the first. Choose another with --index."
            ));
        }
        let index = self.index.unwrap_or(0);
        patches.into_iter().nth(index).with_context(|| {
            format!("{path} holds {held}, numbered from 0, so there is no --index {index}")
        })
    }
}
