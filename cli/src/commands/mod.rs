//! The commands, each with its options.

mod album;
mod analyze;
mod archive;
mod compose;
mod discover;
mod experiment;
mod explore;
mod export;
mod harmonize;
mod jobs;
mod manual;
mod morph;
mod nodes;
mod play;
mod render;
mod sample;
mod status;
mod style;
mod train;

use anyhow::Result;
use clap::Subcommand;

use crate::options::Globals;

#[derive(Subcommand)]
pub enum Command {
    /// Discover sounds, compose tunes, and play the tunes on the sounds
    Album(album::Album),
    /// Hear, breed and download sounds and tunes in a browser
    Explore(explore::Explore),
    /// Search for new synthesiser sounds
    Discover(discover::DiscoverCommand),
    /// Evolve new tunes in a style
    Compose(Box<compose::ComposeCommand>),
    /// Draw tunes from a style's LSTM
    Sample(sample::SampleCommand),
    /// Learn a style from ABC tunebooks
    Train(train::TrainCommand),
    /// Add chord symbols to a tunebook, leaving all else as it is
    Harmonize(harmonize::Harmonize),
    /// Measure ABC tunes or audio files
    Analyze(analyze::Analyze),
    /// Play a network from a JSON file into a WAV file
    Render(render::Render),
    /// Render the path from one network to another
    Morph(morph::Morph),
    /// Play an ABC or MIDI file on a sound
    Play(play::Play),
    /// Write a stored sound or tune, or a pack of sounds, as files
    Export(export::Export),
    /// Rerun a paper's experiment
    #[command(subcommand)]
    Experiment(experiment::Experiment),
    /// Query, check and back up the stored sounds and tunes
    #[command(subcommand)]
    Archive(archive::Archive),
    /// Look after learned styles
    #[command(subcommand)]
    Style(style::StyleCommand),
    /// Follow, stop and resume jobs
    Jobs(jobs::Jobs),
    /// Show the nodes, their rates, and the jobs under way
    Status,
    /// Fail unless a coordinator answers; for a container's health check
    Health(status::Health),
    /// Run a standing coordinator, which keeps the archive and hands out tasks
    Coordinator(nodes::CoordinatorCommand),
    /// Run a node that searches for sounds and tunes
    Worker(nodes::NodeCommand),
    /// Run a node that trains and samples LSTMs
    Trainer(nodes::NodeCommand),
    /// Print a script that completes commands in a shell
    Completions(manual::Completions),
    /// Print the man page, or write one for each command
    Man(manual::Man),
}

impl Command {
    /// Nodes log what they do; other commands show progress.
    pub fn is_node(&self) -> bool {
        matches!(self, Self::Coordinator(_) | Self::Worker(_) | Self::Trainer(_))
    }

    pub async fn run(self, globals: &Globals) -> Result<()> {
        match self {
            Self::Album(command) => command.run(globals).await,
            Self::Explore(command) => command.run(globals).await,
            Self::Discover(command) => command.run(globals).await,
            Self::Compose(command) => command.run(globals).await,
            Self::Sample(command) => command.run(globals).await,
            Self::Train(command) => command.run(globals).await,
            Self::Harmonize(command) => command.run(globals).await,
            Self::Analyze(command) => command.run(globals),
            Self::Render(command) => command.run(globals),
            Self::Morph(command) => command.run(globals).await,
            Self::Play(command) => command.run(globals).await,
            Self::Export(command) => command.run(globals).await,
            Self::Experiment(command) => command.run(globals).await,
            Self::Archive(command) => command.run(globals).await,
            Self::Style(command) => command.run(globals).await,
            Self::Jobs(command) => command.run(globals).await,
            Self::Completions(command) => command.run(globals),
            Self::Man(command) => command.run(globals),
            Self::Status => status::status(globals).await,
            Self::Health(command) => command.run(globals).await,
            Self::Coordinator(command) => command.run(globals).await,
            Self::Worker(command) => command.run(globals, tunefinch_worker::run_worker).await,
            Self::Trainer(command) => {
                let backend = tunefinch_trainer::Backend::get()?;
                tracing::info!(backend = backend.name(), "ort is ready");
                command.run(globals, tunefinch_trainer::run_trainer).await
            }
        }
    }
}
