//! The `tunefinch` command.

mod album;
mod books;
mod cluster;
mod commands;
mod corpus;
mod delivery;
mod experiment;
mod explorer;
mod exports;
mod files;
mod follow;
mod options;
mod output;
mod plot;
mod present;
mod signals;
mod sounds;
mod sources;
mod styles;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use tracing_subscriber::EnvFilter;

use crate::commands::Command;
use crate::options::{Globals, LogFormat};

/// Evolves synthesiser sounds and folk tunes, on a laptop or a cluster.
///
/// Start with `tunefinch album`.
#[derive(Parser)]
#[command(name = "tunefinch", version, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

fn main() -> ExitCode {
    // SAFETY: no other thread has been started.
    #[allow(unsafe_code, reason = "it must come before any thread")]
    unsafe {
        tunefinch_trainer::Backend::forbid_telemetry()
    };
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error)
            if !error.use_stderr()
                || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            error.exit()
        }
        Err(error) => {
            // clap's first paragraph names the cause, and its tips follow; the rest is usage.
            let text = error.to_string();
            let said = text
                .split("\n\n")
                .take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
            output::tell(
                said.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "))
                    .collect::<Vec<_>>()
                    .join("; "),
            );
            return ExitCode::from(2);
        }
    };
    let logs_json = cli.command.is_node() && cli.globals.log_format == LogFormat::Json;
    match run(cli) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading, such as `head`, has had enough.
        Err(error) if error.is::<output::ReaderGone>() => ExitCode::SUCCESS,
        Err(error) if logs_json => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
        Err(error) => {
            output::tell(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { command, globals }: Cli) -> anyhow::Result<()> {
    let usual = if command.is_node() { "warn,tunefinch=info" } else { "off" };
    let filter = EnvFilter::try_from_env("TUNEFINCH_LOG").unwrap_or_else(|_| EnvFilter::new(usual));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    match globals.log_format {
        LogFormat::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
    rayon::ThreadPoolBuilder::new().num_threads(globals.threads()).build_global()?;
    // The command runs on this thread and may compute there; the runtime's threads only talk.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(globals.threads().min(4))
        .enable_all()
        .build()?;
    let result = runtime.block_on(command.run(&globals));
    runtime.shutdown_background();
    result
}
