//! A scratch folder, with a home of its own, to run commands in.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

/// Killed when dropped.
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

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tunefinch"));
        for (name, _) in std::env::vars()
            .filter(|(name, _)| name.starts_with("TUNEFINCH_") || name == "ORT_DYLIB_PATH")
        {
            command.env_remove(name);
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
        Running(Some(self.command(line).arg("--json").spawn().unwrap()))
    }

    /// A standing coordinator on this home, and its URL.
    pub fn coordinator(&self, listen: &str) -> (Running, String) {
        let mut child = self
            .command(&format!("coordinator --json --listen {listen}"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        (
            Running(Some(child)),
            serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().to_owned(),
        )
    }

    /// Waits for a job to have committed more than `evaluations`, and returns how many.
    pub fn wait_for_progress(&self, job: usize, evaluations: u64) -> u64 {
        self.wait_for(job, "evaluations", evaluations)
    }

    pub fn wait_for(&self, job: usize, key: &str, more_than: u64) -> u64 {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            // Asking any sooner would make this the command that serves the home.
            let jobs = if self.path("home/address").exists() {
                self.lines("jobs list")
            } else {
                Vec::new()
            };
            match jobs.get(job - 1).and_then(|job| job[key].as_u64()) {
                Some(done) if done > more_than => return done,
                _ => assert!(Instant::now() < deadline, "job {job} made no progress"),
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

#[track_caller]
pub fn json_lines(output: Output) -> Vec<Value> {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}

impl Running {
    pub fn signal(&self, name: &str) {
        let id = self.0.as_ref().unwrap().id();
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {id}")])
                .status()
                .unwrap()
                .success()
        );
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
