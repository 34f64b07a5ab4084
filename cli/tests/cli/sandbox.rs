//! A scratch folder, with a home of its own, to run commands in.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tunefinch_proto::{Client, Token, Trust};
use walkdir::WalkDir;

const TINY_BOOK: &str = "X:1\nM:6/8\nL:1/8\nK:G\n\
    \"G\"GAB d2B|\"C\"cde \"G\"dBG|\"Am\"ABc e2c|\"D\"BAF \"G\"G3:|\n";

pub type Tree = BTreeMap<PathBuf, Vec<u8>>;

pub struct Sandbox(TempDir);

/// A process that is killed when this is dropped.
pub struct Running(Option<Child>);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn files(&self, folder: &str, extension: &str) -> Vec<PathBuf> {
        let paths = fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().path());
        let mut paths: Vec<_> =
            paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
        paths.sort();
        paths
    }

    /// Every file under `folder` with its bytes, by its path from there.
    pub fn tree(&self, folder: &str) -> Tree {
        let root = self.path(folder);
        let files = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
        let with_bytes =
            |path: PathBuf| (path.strip_prefix(&root).unwrap().into(), fs::read(&path).unwrap());
        files.filter(|path| path.is_file()).map(with_bytes).collect()
    }

    pub fn write_tree(&self, folder: &str, tree: &Tree) {
        for (name, bytes) in tree {
            let path = self.path(folder).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
    }

    /// Trains a style of a few kilobytes.
    pub fn train_tiny(&self, name: &str) {
        self.write("tiny.abc", TINY_BOOK);
        self.json(&format!("train tiny.abc --name {name} --layers 1 --cells 8 --epochs 1"));
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tunefinch"));
        for (name, _) in std::env::vars() {
            if name.starts_with("TUNEFINCH_") || name == "ORT_DYLIB_PATH" {
                command.env_remove(name);
            }
        }
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path())
            .env("TUNEFINCH_HOME", "home");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn lines(&self, line: &str) -> Vec<Value> {
        json_lines(self.command(line).arg("--json").output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        let mut lines = self.lines(line);
        assert_eq!(lines.len(), 1, "{line}");
        lines.remove(0)
    }

    /// The one line that a failing command prints.
    #[track_caller]
    pub fn error(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{line}: {:?} {said}", output.status);
        assert!(said.lines().count() == 1 && output.stdout.is_empty(), "{line}: {said}");
        said
    }

    pub fn spawn(&self, line: &str) -> Running {
        self.start(self.command(line).arg("--json"))
    }

    pub fn start(&self, command: &mut Command) -> Running {
        Running(Some(command.spawn().unwrap()))
    }

    /// A standing coordinator on this home, and its URL.
    pub fn coordinator(&self, listen: &str) -> (Running, String) {
        self.serve(&mut self.command(&format!("coordinator --json --listen {listen}")))
    }

    /// Starts a command that prints a `url`, and logs to the file `log`.
    pub fn serve(&self, command: &mut Command) -> (Running, String) {
        let log = fs::File::options().create(true).append(true).open(self.path("log")).unwrap();
        let mut child = command.stderr(log).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "{}", self.read("log"));
        let printed: Value = serde_json::from_str(&line).unwrap();
        (Running(Some(child)), printed["url"].as_str().unwrap().to_owned())
    }

    /// Waits for a job to have committed more than `evaluations`, and returns how many.
    pub fn wait_for_progress(&self, job: usize, evaluations: u64) -> u64 {
        self.wait_for(job, "evaluations", evaluations)
    }

    pub fn wait_for(&self, job: usize, key: &str, more_than: u64) -> u64 {
        let mut reached = 0;
        eventually("the job to go on", || {
            // Asking any sooner would make this the command that serves the home.
            if self.path("home/address").exists()
                && let Some(job) = self.lines("jobs list").get(job - 1)
            {
                reached = count(&job[key]);
            }
            reached > more_than
        });
        reached
    }

    /// The typed client, and a runtime to call it on.
    pub fn client(&self, url: &str) -> (Runtime, Client) {
        let runtime = Runtime::new().unwrap();
        let token = Token::new(&self.token()).unwrap();
        let client = runtime.block_on(async { Client::new(url, token, Trust::default()) });
        (runtime, client.unwrap())
    }

    pub fn token(&self) -> String {
        self.read("home/token").trim().to_owned()
    }
}

#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_so() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Returns the status and the whole reply. `request` is a method and a path, and each header ends
/// in CRLF.
pub fn http(url: &str, request: &str, headers: &str, body: &[u8]) -> (u16, Vec<u8>) {
    let mut stream = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
    write!(stream, "{request} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n", body.len())
        .unwrap();
    stream.write_all(body).unwrap();
    let mut reply = Vec::new();
    stream.read_to_end(&mut reply).unwrap();
    (str::from_utf8(&reply[9..12]).unwrap().parse().unwrap(), reply)
}

/// A missing key reads as null, which compares equal to another and less than any `Some`. So tests
/// read their numbers and digests through these three, which fail on null.
#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

#[track_caller]
pub fn count(value: &Value) -> u64 {
    value.as_u64().expect("a whole number")
}

/// The digest of a job that has found or learned something.
#[track_caller]
pub fn digest(job: &Value) -> String {
    let digest = job["digest"].as_str().expect("a digest");
    assert!(digest.contains(|digit| digit != '0'), "{job}");
    digest.to_owned()
}

#[track_caller]
pub fn json_lines(output: Output) -> Vec<Value> {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}

impl Running {
    pub fn signal(&self, name: &str) {
        let id = self.0.as_ref().unwrap().id();
        let sent = Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status();
        assert!(sent.unwrap().success());
    }

    pub fn finish(mut self) -> Output {
        self.0.take().unwrap().wait_with_output().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
