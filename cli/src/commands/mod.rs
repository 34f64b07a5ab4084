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
use clap::{CommandFactory, Parser, Subcommand};

use crate::options::Globals;
use crate::signals::exit_cleanly_when_asked;

/// Evolves synthesiser sounds and folk tunes, on a laptop or a cluster.
///
/// Start with `tunefinch album`.
#[derive(Parser)]
#[command(name = "tunefinch", version, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    pub globals: Globals,
}

#[derive(Subcommand)]
enum Command {
    /// Discover sounds, compose tunes, and play the tunes on the sounds
    Album(album::AlbumCommand),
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
    Play(play::PlayCommand),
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
    /// Make a token and a certificate for a cluster, before its coordinator first starts
    MakeSecret(nodes::MakeSecret),
    /// Print a script that completes commands in a shell
    Completions(manual::Completions),
    /// Print the man page, or write one for each command
    Man(manual::Man),
}

impl Cli {
    /// Nodes log what they do; other commands show progress.
    pub fn is_node(&self) -> bool {
        matches!(self.command, Command::Coordinator(_) | Command::Worker(_) | Command::Trainer(_))
    }

    pub async fn run(self) -> Result<()> {
        // Those that serve until they are asked to stop have their own ways of stopping.
        if !self.is_node() && !matches!(self.command, Command::Explore(_)) {
            exit_cleanly_when_asked()?;
        }
        let globals = &self.globals;
        match self.command {
            Command::Album(command) => command.run(globals).await,
            Command::Explore(command) => command.run(globals).await,
            Command::Discover(command) => command.run(globals).await,
            Command::Compose(command) => command.run(globals).await,
            Command::Sample(command) => command.run(globals).await,
            Command::Train(command) => command.run(globals).await,
            Command::Harmonize(command) => command.run(globals).await,
            Command::Analyze(command) => command.run(globals),
            Command::Render(command) => command.run(globals),
            Command::Morph(command) => command.run(globals).await,
            Command::Play(command) => command.run(globals).await,
            Command::Export(command) => command.run(globals).await,
            Command::Experiment(command) => command.run(globals).await,
            Command::Archive(command) => command.run(globals).await,
            Command::Style(command) => command.run(globals).await,
            Command::Jobs(command) => command.run(globals).await,
            Command::Completions(command) => command.run(globals, Self::command()),
            Command::Man(command) => command.run(globals, Self::command()),
            Command::MakeSecret(command) => command.run(globals),
            Command::Status => status::status(globals).await,
            Command::Health(command) => command.run(globals).await,
            Command::Coordinator(command) => command.run(globals).await,
            Command::Worker(command) => command.run(globals, tunefinch_worker::run_worker).await,
            Command::Trainer(command) => {
                let backend = tunefinch_trainer::Backend::get()?;
                tracing::info!(backend = backend.name(), "ort is ready");
                command.run(globals, tunefinch_trainer::run_trainer).await
            }
        }
    }
}
