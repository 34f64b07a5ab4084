//! `tunefinch morph`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use tunefinch_sound::audio::{Encoding, Take, samples_in};
use tunefinch_sound::ctrnn::Voice;

use super::render::{parse_seconds, write_audio};
use crate::files::Writer;
use crate::options::Globals;
use crate::sources;

/// The share of the time that each end is held for, so that it can be heard as itself.
const HELD_SHARE: f32 = 0.1;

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
    writer: Writer,
}

impl Morph {
    pub async fn run(self, globals: &Globals) -> Result<()> {
        self.writer.check_file(&self.out)?;
        let ends = sources::networks(globals, &[self.from.clone(), self.to.clone()]).await?;
        let (from, to) = (&ends[0], &ends[1]);
        ensure!(
            from.shape() == to.shape(),
            "{} and {} differ in their neurons or transfer function, so no path joins them",
            self.from,
            self.to
        );
        let voice_at = |seconds: f32| {
            let progress = (seconds / self.seconds - HELD_SHARE) / (1.0 - 2.0 * HELD_SHARE);
            Voice::standard(&from.towards(to, progress).expect("the shapes are the same"))
        };
        let take = Take::record_gliding(voice_at, samples_in(self.seconds));
        write_audio(globals, &take.at_full_level(), Encoding::Pcm16, &self.out, self.writer)
    }
}
