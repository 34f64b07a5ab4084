//! The `tunefinch` command: its flags, its progress bars and what it prints.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod aligned;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod arenas;
mod commands;
mod delivery;
mod options;
mod output;
mod parsers;
mod present;
mod progress;
mod signals;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use tracing_subscriber::EnvFilter;

use crate::commands::Cli;
use crate::options::{LogFormat, options_for};
use crate::output::{ReaderGone, notice};

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: aligned::Padding = aligned::Padding;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    arenas::fit_to_cap();
    // SAFETY: no other thread has been started.
    #[allow(unsafe_code, reason = "it must come before any thread")]
    unsafe {
        tunefinch_trainer::Backend::forbid_telemetry()
    };
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if is_help(&error) => error.exit(),
        Err(error) => {
            notice(in_one_line(&error));
            return ExitCode::from(2);
        }
    };
    let logs_json = cli.is_node() && cli.globals.log_format == LogFormat::Json;
    let options = options_for(&cli.globals.cluster());
    match run(cli) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading, such as `head`, has had enough.
        Err(error) if error.is::<ReaderGone>() => ExitCode::SUCCESS,
        Err(error) if logs_json => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
        Err(error) => {
            notice(with_options(&format!("error: {error:#}"), &options));
            ExitCode::FAILURE
        }
    }
}

/// Adds `options` to each command that `message` advises, so that it reaches the same home.
fn with_options(message: &str, options: &str) -> String {
    let complete = |part: &str| {
        if part.starts_with("tunefinch ") { format!("{part}{options}") } else { part.to_owned() }
    };
    message.split('`').map(complete).collect::<Vec<_>>().join("`")
}

fn is_help(error: &clap::Error) -> bool {
    !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
}

/// clap's first paragraph names the cause, and its tips follow; the rest is usage.
fn in_one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let paragraphs: Vec<_> = text
        .split("\n\n")
        .take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more"))
        .map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    paragraphs.join("; ")
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let usual = if cli.is_node() { "warn,tunefinch=info" } else { "off" };
    let filter = EnvFilter::try_from_env("TUNEFINCH_LOG").unwrap_or_else(|_| EnvFilter::new(usual));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    match cli.globals.log_format {
        LogFormat::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
    let threads = cli.globals.cluster().threads();
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    // The command runs on this thread and may compute there; the runtime's threads only talk.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads.min(4))
        .enable_all()
        .build()?;
    let result = runtime.block_on(cli.run());
    runtime.shutdown_background();
    result
}
