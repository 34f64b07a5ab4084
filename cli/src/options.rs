//! Options that several commands share.

use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};
use tunefinch_coordinator::Home;
use tunefinch_evolve::jobs::{JobRequest, Wishes, Work};
use tunefinch_evolve::{ClusterStatus, Name};
use tunefinch_proto::{Client, ClientError, Token, Trust};
use tunefinch_tune::{Dance, Key, Meter, abc};

use crate::files;
use crate::output::Output;

#[derive(Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub struct Globals {
    /// The folder that holds archives, styles and jobs [default: the platform's data folder]
    #[arg(long, global = true, env = "TUNEFINCH_HOME", value_name = "DIR")]
    home: Option<PathBuf>,
    /// A coordinator to use, in place of the home folder's
    #[arg(long, global = true, env = "TUNEFINCH_COORDINATOR", value_name = "URL")]
    pub coordinator: Option<String>,
    /// The coordinator's token [default: `token` in the home folder]
    #[arg(long, global = true, env = "TUNEFINCH_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// For an https coordinator: the certificates to believe, in PEM [default: the system's]
    #[arg(long, global = true, env = "TUNEFINCH_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// The name on its certificate [default: the host in its address]
    #[arg(long, global = true, env = "TUNEFINCH_TLS_NAME", value_name = "NAME")]
    tls_name: Option<String>,
    /// How logs on standard error are written
    #[arg(long, global = true, env = "TUNEFINCH_LOG_FORMAT", value_enum, value_name = "FORMAT", default_value_t = LogFormat::Text)]
    pub log_format: LogFormat,
    /// Threads to compute on [default: one for each core]
    #[arg(long, global = true, env = "TUNEFINCH_THREADS", value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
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
    pub fn home(&self) -> Result<Home> {
        let usual = || dirs::data_dir().map(|data| data.join("tunefinch"));
        Ok(Home::new(
            self.home
                .clone()
                .or_else(usual)
                .context("this platform has no data folder; pass --home")?,
        ))
    }

    pub fn token_file(&self) -> Result<PathBuf> {
        self.token_file.clone().map_or_else(|| Ok(self.home()?.token_file()), Ok)
    }

    pub fn token(&self) -> Result<Token> {
        let hint = if self.token_file.is_some() {
            "no token"
        } else {
            "no token; pass the coordinator's with --token-file"
        };
        Home::read_token(&self.token_file()?).context(hint)
    }

    /// For the coordinator that is named, or else the one that serves the home; and its address.
    pub fn client(&self) -> Result<(Client, String)> {
        let (url, trust) = match &self.coordinator {
            Some(url) => {
                let authority = self.tls_ca.as_deref().map(files::read_pem).transpose()?;
                (url.clone(), Trust { authority, name: self.tls_name.clone() })
            }
            None => {
                let home = self.home()?;
                let url = home.address().filter(|_| home.is_served());
                (
                    url.context(
                        "no coordinator serves this home; start one, or pass --coordinator",
                    )?,
                    Trust::default(),
                )
            }
        };
        Ok((Client::new(&url, self.token()?, trust)?, url))
    }

    /// Asks that coordinator once, with no patience.
    pub async fn reach(&self) -> Result<ClusterStatus> {
        let (client, url) = self.client()?;
        client.status().await.map_err(|error| {
            let is_plain =
                !url.starts_with("https") && self.tls_ca.is_none() && self.coordinator.is_some();
            let may_need_tls = is_plain && matches!(error, ClientError::Unreachable(_));
            let hint = if may_need_tls { " (if it serves TLS, start with https://)" } else { "" };
            anyhow::Error::new(error).context(format!("{url}{hint}"))
        })
    }

    pub fn threads(&self) -> usize {
        self.threads.map_or_else(
            || std::thread::available_parallelism().map_or(1, NonZero::get),
            usize::from,
        )
    }

    pub fn output(&self) -> Output {
        Output::new(self.json)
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
    /// The archive to add to [default: "default"; or "paper", "temporal" or "probed", for those searches]
    #[arg(long, value_name = "NAME")]
    pub archive: Option<Name>,
    /// Populations that evolve side by side, which is the most threads the job can use [default: follows the budget]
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

fn parse_meter(text: &str) -> Result<Meter, &'static str> {
    abc::parse_meter(text).ok().flatten().ok_or("expected a meter such as 6/8")
}

/// Parses the name of one of `choices`.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let value_of = move |name: String| {
        choices.iter().find(|(own, _)| *own == name).expect("clap has checked the name").1
    };
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).map(value_of)
}

/// Any variant of an enum, by its name.
pub fn named<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantArray
        + Copy
        + Into<&'static str>
        + std::str::FromStr<Err = strum::ParseError>
        + Send
        + Sync,
{
    let names = T::VARIANTS.iter().map(|&variant| variant.into());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

/// `LOW..HIGH`, where either end may be left out.
pub fn parse_bounds(text: &str) -> Result<RangeInclusive<f32>, String> {
    let end = |text: &str, open: f32| {
        if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() }
    };
    let bounds = text
        .split_once("..")
        .and_then(|(low, high)| Some(end(low, f32::MIN)?..=end(high, f32::MAX)?));
    bounds
        .filter(|bounds| !bounds.is_empty())
        .ok_or_else(|| "expected LOW..HIGH, such as 100..400, ..400 or 100..".into())
}

pub fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    text.to_socket_addrs()
        .ok()
        .and_then(|mut addresses| addresses.next())
        .ok_or("expected HOST:PORT, such as 127.0.0.1:7070")
}
