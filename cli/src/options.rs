//! Options that several commands share.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use tunefinch_client::ClusterOptions;
use tunefinch_client::files::Writer;
use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::{Effort, Init, JobRequest, Wishes, Work};
use tunefinch_tune::{Dance, Key, Meter, abc};

use crate::output::Output;
use crate::parsers::{one_of, parse_meter};
use crate::progress;

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Globals {
    /// The folder that holds archives, styles and jobs [default: the platform's data folder]
    #[arg(long, global = true, env = "TUNEFINCH_HOME", value_name = "DIR")]
    home: Option<PathBuf>,
    /// A coordinator to use, in place of the home folder's
    #[arg(long, global = true, env = "TUNEFINCH_COORDINATOR", value_name = "URL")]
    coordinator: Option<String>,
    /// The coordinator's token [default: `token` in the home folder]
    #[arg(long, global = true, env = "TUNEFINCH_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// For an https coordinator: the certificates to believe, in PEM
    /// [default: the coordinator's own `tls.crt` beside the token, or else the system's]
    #[arg(long, global = true, env = "TUNEFINCH_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// The name on its certificate [default: the host in its address]
    #[arg(long, global = true, env = "TUNEFINCH_TLS_NAME", value_name = "NAME")]
    tls_name: Option<String>,
    /// How logs on standard error are written
    #[arg(long, global = true, env = "TUNEFINCH_LOG_FORMAT", value_enum, value_name = "FORMAT")]
    #[arg(default_value_t = LogFormat::Text)]
    pub log_format: LogFormat,
    /// Threads to compute on [default: one for each core]
    #[arg(long, global = true, env = "TUNEFINCH_THREADS", value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print one JSON object a line, and nothing else, on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

impl Globals {
    /// Where the cluster is, with progress shown on standard error.
    pub fn cluster(&self) -> ClusterOptions {
        ClusterOptions {
            home: self.home.clone(),
            coordinator: self.coordinator.clone(),
            token_file: self.token_file.clone(),
            tls_ca: self.tls_ca.clone(),
            tls_name: self.tls_name.clone(),
            threads: self.threads.map(usize::from),
            observer: progress::observer(),
        }
    }

    pub fn output(&self) -> Output {
        Output::new(self.json)
    }
}

/// The options by which another command would reach the same cluster.
pub fn options_for(cluster: &ClusterOptions) -> String {
    [
        as_option("home", cluster.home.as_ref()),
        as_option("coordinator", cluster.coordinator.as_ref()),
        as_option("token-file", cluster.token_file.as_ref()),
        as_option("tls-ca", cluster.tls_ca.as_ref()),
        as_option("tls-name", cluster.tls_name.as_ref()),
    ]
    .concat()
}

/// ` --name=value`, quoted for a shell, or nothing if there is no value.
pub fn as_option(name: &str, value: Option<impl AsRef<OsStr>>) -> String {
    let Some(value) = value else { return String::new() };
    let value = value.as_ref().to_string_lossy();
    if value.chars().all(|c| c.is_alphanumeric() || "/._-:".contains(c)) {
        format!(" --{name}={value}")
    } else {
        format!(" --{name}='{}'", value.replace('\'', r"'\''"))
    }
}

#[derive(Args)]
pub struct JobOptions {
    /// The same seed, options and starting archive give the same result [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Leave the job to a standing coordinator and return at once
    #[arg(long)]
    pub detach: bool,
}

#[derive(Args)]
pub struct SearchOptions {
    /// The archive to add to
    /// [default: "default"; or "paper", "temporal" or "probed", for those searches]
    #[arg(long, value_name = "NAME")]
    pub archive: Option<Name>,
    /// Populations that evolve side by side, which is the most threads the job can use
    /// [default: follows the budget]
    #[arg(long, value_name = "N")]
    pub islands: Option<u64>,
    #[command(flatten)]
    pub job: JobOptions,
}

impl SearchOptions {
    pub fn request(&self, work: Work) -> JobRequest {
        JobRequest {
            seed: self.job.seed,
            archive: self.archive.clone(),
            islands: self.islands,
            ..JobRequest::new(work)
        }
    }
}

#[derive(Args)]
pub struct WishOptions {
    /// reel, jig, waltz, hornpipe, polka or slip-jig
    #[arg(long = "type", value_name = "TYPE")]
    dance: Option<Dance>,
    /// A key with its mode, such as G, Em, Ador or "D mixolydian"
    #[arg(long, value_parser = abc::parse_key)]
    key: Option<Key>,
    /// 4/4, 3/4, 6/8, 2/4, 2/2, 9/8, 12/8 or 3/2
    #[arg(long, value_parser = parse_meter)]
    meter: Option<Meter>,
}

impl From<WishOptions> for Wishes {
    fn from(WishOptions { dance, key, meter }: WishOptions) -> Self {
        Self { dance, key, meter }
    }
}

#[derive(Args)]
pub struct EvolutionOptions {
    /// What tunes start as: samples from a trainer, or notes that the workers draw themselves
    /// [default: lstm; random under the thesis's fitness]
    #[arg(long, value_parser = one_of::<Init>())]
    pub init: Option<Init>,
    /// How long each tune evolves: about a tenth of a second, a second or two, or twenty seconds
    #[arg(long, value_parser = one_of::<Effort>(), default_value_t)]
    pub effort: Effort,
}

#[derive(Args, Clone, Copy)]
pub struct ForceOption {
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
}

impl ForceOption {
    pub fn writer(self) -> Writer {
        Writer { overwrite: self.force }
    }
}
