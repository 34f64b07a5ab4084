//! A coordinator in a process of its own, and what the system says of it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tunefinch_coordinator::Home;
use tunefinch_proto::wire::nodes_client::NodesClient;
use tunefinch_proto::{Client, MAX_MESSAGE_BYTES, Token, Trust};

const TICKS_PER_SECOND: f64 = 100.0;

pub type RawClient = NodesClient<InterceptedService<Channel, Token>>;

/// The binary that `TUNEFINCH` names, or else this workspace's release build.
fn binary() -> PathBuf {
    match std::env::var_os("TUNEFINCH") {
        Some(path) => path.into(),
        None => Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("release/tunefinch"),
    }
}

/// A process that is killed when this is dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Server {
    process: Process,
    home: TempDir,
    url: String,
    token: Token,
}

impl Server {
    /// Its home is in cargo's folder, since the system's temporary one may be in memory.
    pub fn start_fresh() -> Result<Self> {
        Self::start(TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?)
    }

    /// Returns once it listens.
    pub fn start(home: TempDir) -> Result<Self> {
        let binary = binary();
        let mut command = Command::new(&binary);
        command.args(["coordinator", "--listen", "127.0.0.1:0", "--home"]).arg(home.path());
        let child = command.env("TUNEFINCH_LOG", "warn").stdout(Stdio::piped()).spawn();
        let mut process = Process(child.with_context(|| {
            format!("cannot run {}; run `cargo build --release` first", binary.display())
        })?);
        let mut line = String::new();
        BufReader::new(process.0.stdout.take().context("no output")?).read_line(&mut line)?;
        let served = Home::new(home.path().into());
        let url = served.address().context("it did not start")?;
        let token = Home::read_token(&served.token_file())?;
        Ok(Self { process, home, url, token })
    }

    pub fn kill(self) -> TempDir {
        self.home
    }

    /// A client on a connection of its own.
    pub fn client(&self) -> Result<Client> {
        Ok(Client::new(&self.url, self.token.clone(), Trust::default())?)
    }

    /// A client that leaves what it fetches undecoded.
    pub fn raw_client(&self) -> Result<RawClient> {
        let channel = Endpoint::from_shared(self.url.clone())?.connect_lazy();
        Ok(NodesClient::with_interceptor(channel, self.token.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES))
    }

    pub fn metric(&self, name: &str) -> Result<f64> {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://"))?;
        write!(
            stream,
            "GET /metrics HTTP/1.0\r\nauthorization: {}\r\n\r\n",
            str::from_utf8(self.token.header())?
        )?;
        number_after(&std::io::read_to_string(stream)?, &format!("\ntunefinch_{name} "))
    }

    fn read(&self, file: &str) -> Result<String> {
        Ok(std::fs::read_to_string(format!("/proc/{}/{file}", self.process.0.id()))?)
    }

    pub fn peak_megabytes(&self) -> Result<f64> {
        Ok(number_after(&self.read("status")?, "VmHWM:")? / 1024.0)
    }

    pub fn cpu_seconds(&self) -> Result<f64> {
        let user_and_system = self
            .read("stat")?
            .split(' ')
            .skip(13)
            .take(2)
            .map(str::parse::<f64>)
            .sum::<Result<f64, _>>();
        Ok(user_and_system? / TICKS_PER_SECOND)
    }
}

fn number_after(text: &str, label: &str) -> Result<f64> {
    let word = text.split_once(label).and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(word.with_context(|| format!("no {label}"))?.parse()?)
}
