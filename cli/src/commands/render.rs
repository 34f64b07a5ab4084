//! `tunefinch render`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use serde_json::json;
use tunefinch_sound::SAMPLE_RATE;
use tunefinch_sound::audio::{Encoding, Take, render_raw, samples_in, wav_bytes};
use tunefinch_sound::ctrnn::{Patch, Voice, read_json};
use tunefinch_tune::abc::decode;

use crate::files::{self, Writer};
use crate::options::Globals;
use crate::output::{counted, tell};
use crate::sounds::TAKE_SECONDS;

const MAX_SECONDS: u32 = 600;
const MAX_JSON_BYTES: u64 = 64 << 20;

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
    /// A constant for each input neuron [default: the file's, or 0.5,-0.5,1,-1]
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', allow_hyphen_values = true)]
    inputs: Option<Vec<f32>>,
    /// The length in seconds, up to 600
    #[arg(long, value_name = "X", default_value_t = TAKE_SECONDS, conflicts_with = "samples")]
    seconds: f32,
    /// The length in samples
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_SECONDS * SAMPLE_RATE)))]
    samples: Option<u32>,
    #[command(flatten)]
    writer: Writer,
}

impl Render {
    pub fn run(self, globals: &Globals) -> Result<()> {
        ensure!(
            (0.001..=MAX_SECONDS as f32).contains(&self.seconds),
            "--seconds must be from 0.001 to {MAX_SECONDS}, not {}",
            self.seconds
        );
        let Patch { network, inputs } = self.read_patch()?;
        let dt = self.dt.unwrap_or(network.dt());
        let mut voices =
            vec![Voice::new(&network.with_dt(dt)?, self.inputs.as_ref().unwrap_or(&inputs))?];
        let length = self.samples.map_or(samples_in(self.seconds), |samples| samples as usize);
        self.writer.check_file(&self.out)?;

        let (samples, encoding) = if self.raw {
            (render_raw(&mut voices, 0, length).remove(0), Encoding::Float32)
        } else {
            let take = Take::record(voices, length).remove(0);
            if take.is_silent() {
                tell("warning: the network is silent with this dt and these inputs");
            }
            (take.at_full_level(), Encoding::Pcm16)
        };
        self.writer.write(&self.out, &wav_bytes(&samples, 1, encoding)?)?;
        let mut output = globals.output();
        output.emit(
            || json!({"out": self.out.to_string_lossy(), "samples": length}),
            || format!("Wrote {} to {}.", counted(length, "sample"), self.out.display()),
        )?;
        output.finish()
    }

    fn read_patch(&self) -> Result<Patch> {
        let path = self.network.display();
        let patches = read_json(&decode(&files::read(&self.network, MAX_JSON_BYTES)?))
            .map_err(|error| anyhow::anyhow!("{path}: {error}"))?;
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
