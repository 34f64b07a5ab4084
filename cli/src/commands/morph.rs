//! `tunefinch morph`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use tunefinch_client::networks;
use tunefinch_sound::audio::Encoding;
use tunefinch_studio::render::morph;

use super::render::write_audio;
use crate::options::{ForceOption, Globals};
use crate::parsers::parse_seconds;

#[derive(Args)]
pub struct Morph {
    /// A sound's id, or a network's JSON file
    from: String,
    /// Another, with the same neurons
    to: String,
    /// The WAV file to write
    #[arg(long, value_name = "FILE.wav")]
    out: PathBuf,
    /// The length in seconds, up to 600
    #[arg(long, value_name = "X", default_value_t = 10.0, value_parser = parse_seconds)]
    seconds: f32,
    #[command(flatten)]
    force: ForceOption,
}

impl Morph {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        let writer = self.force.writer();
        writer.check_file(&self.out)?;
        let names = [self.from.clone(), self.to.clone()];
        let ends = networks::named(&globals.cluster(), &names).await?;
        let Some(take) = morph(&ends[0], &ends[1], self.seconds) else {
            bail!(
                "{} and {} differ in their neurons or transfer function, so no path joins them",
                self.from,
                self.to
            );
        };
        write_audio(globals, &take.at_full_level(), Encoding::Pcm16, &self.out, writer)
    }
}
