//! The records of jobs and their checkpoints. Hashes are in hexadecimal.

use std::collections::BTreeMap;

use prost::{Message, Oneof};
use serde::{Deserialize, Serialize};

use super::Method;
use super::options::spelt_out;

/// All that is stored of a job but its checkpoints and entries.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Job {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    #[prost(message, required, tag = 2)]
    pub spec: Spec,
    /// `Open`, `Stopped`, `Failed`, `Done` or `CutOff`.
    #[prost(string, tag = 3)]
    pub status: String,
    /// Why it failed.
    #[prost(string, optional, tag = 4)]
    pub failure: Option<String>,
    #[prost(message, required, tag = 5)]
    pub progress: Progress,
    #[prost(uint32, optional, tag = 6)]
    pub held_before: Option<u32>,
    #[prost(message, repeated, tag = 7)]
    pub view: Vec<Run>,
    #[prost(fixed64, tag = 8)]
    pub idempotency_key: u64,
    #[prost(uint64, optional, tag = 9)]
    pub joins: Option<u64>,
    #[prost(string, tag = 10)]
    pub release: String,
    #[prost(uint64, optional, tag = 11)]
    pub started_unix_ms: Option<u64>,
    #[prost(uint64, optional, tag = 12)]
    pub ended_unix_ms: Option<u64>,
    /// Its entries that are still stored, if any have been removed.
    #[prost(message, optional, tag = 13)]
    #[serde(default)]
    pub remaining: Option<Tally>,
    #[prost(bool, tag = 14)]
    #[serde(default)]
    pub has_given_seed: bool,
    #[prost(bool, tag = 15)]
    #[serde(default)]
    pub has_given_archive: bool,
    /// Format 1 did not say whose a key was, so none of its keys is echoed.
    #[prost(bool, tag = 16)]
    #[serde(default)]
    pub has_given_key: bool,
    #[prost(bool, tag = 17)]
    #[serde(default)]
    pub has_changed_view: bool,
}

/// A number of entries, and their digest.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Tally {
    #[prost(uint64, tag = 1)]
    pub count: u64,
    #[prost(string, tag = 2)]
    pub digest: String,
}

/// What decides a job's result.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Spec {
    #[prost(uint64, tag = 1)]
    pub seed: u64,
    #[prost(string, tag = 2)]
    pub archive: String,
    #[prost(uint64, tag = 3)]
    pub islands: u64,
    #[prost(uint64, tag = 4)]
    pub task_size: u64,
    /// An encoded [`super::Work`].
    #[prost(bytes = "vec", tag = 5)]
    #[serde(with = "spelt_out")]
    pub work: Vec<u8>,
    #[prost(string, tag = 6)]
    pub kind: String,
    /// The version of that kind's algorithm, which tags all the job's checkpoints.
    #[prost(uint32, tag = 7)]
    pub algorithm_version: u32,
    #[prost(message, required, tag = 8)]
    pub plan: Plan,
    /// The blob of each style that it reads, by name.
    #[prost(btree_map = "string, string", tag = 9)]
    pub styles: BTreeMap<String, String>,
}

/// The rest of the plan that the job was given. It is stored, so that a later release's defaults
/// and limits have no say in it.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Plan {
    #[prost(uint64, optional, tag = 1)]
    pub budget: Option<u64>,
    #[prost(uint64, optional, tag = 2)]
    pub wanted: Option<u64>,
    #[prost(uint64, optional, tag = 3)]
    pub patience: Option<u64>,
    #[prost(bool, tag = 4)]
    pub may_underspend: bool,
    #[prost(string, repeated, tag = 5)]
    pub roles: Vec<String>,
    #[prost(string, repeated, tag = 6)]
    pub blobs: Vec<String>,
    #[prost(oneof = "Product", tags = "7, 8, 9")]
    pub product: Option<Product>,
}

/// What a job makes.
#[derive(Clone, PartialEq, Oneof, Serialize, Deserialize)]
pub enum Product {
    #[prost(message, tag = "7")]
    Sounds(SoundsMade),
    #[prost(message, tag = "8")]
    Tunes(TunesMade),
    #[prost(message, tag = "9")]
    Style(StyleMade),
}

/// The terms on which a job's sounds are admitted.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct SoundsMade {
    #[prost(message, required, tag = 1)]
    pub method: Method,
    #[prost(bool, tag = 2)]
    pub admits_twins: bool,
    #[prost(uint64, tag = 3)]
    pub most_per_task: u64,
}

/// The terms on which a job's tunes are admitted.
#[derive(Clone, Copy, PartialEq, Message, Serialize, Deserialize)]
pub struct TunesMade {
    #[prost(bool, tag = 1)]
    pub admits_twins: bool,
    #[prost(uint64, tag = 2)]
    pub most_per_task: u64,
}

/// The style that a job makes.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct StyleMade {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(bool, tag = 2)]
    pub replace: bool,
}

/// The totals of a job's committed tasks.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Progress {
    #[prost(uint64, tag = 1)]
    pub cursor: u64,
    #[prost(uint64, tag = 2)]
    pub evaluations: u64,
    #[prost(uint64, tag = 3)]
    pub found: u64,
    #[prost(uint64, tag = 4)]
    pub since_last_find: u64,
    #[prost(uint32, tag = 5)]
    pub repeats: u32,
    #[prost(string, tag = 6)]
    pub digest: String,
    #[prost(message, optional, tag = 7)]
    pub sampled: Option<Sampled>,
    #[prost(message, optional, tag = 8)]
    pub training: Option<Training>,
    #[prost(message, optional, tag = 9)]
    pub leader: Option<Leader>,
}

/// The best variant so far of a tune that is being evolved.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Leader {
    #[prost(string, tag = 1)]
    pub title: String,
    #[prost(string, tag = 2)]
    pub abc: String,
    #[prost(message, required, tag = 3)]
    pub fitness: super::Fitness,
    #[prost(float, tag = 4)]
    pub share_done: f32,
}

/// What a job's sampling has come to.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Sampled {
    #[prost(string, tag = 1)]
    pub backend: String,
    #[prost(uint64, tag = 2)]
    pub characters: u64,
}

/// What a job's training has come to.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Training {
    #[prost(message, repeated, tag = 1)]
    pub epochs: Vec<Epoch>,
    /// The weights to go on from, or once the job is done, the style.
    #[prost(string, tag = 2)]
    pub blob: String,
    #[prost(uint64, tag = 3)]
    pub tunes_used: u64,
    #[prost(bool, tag = 4)]
    pub bf16: bool,
}

/// One pass over a corpus.
#[derive(Clone, Copy, PartialEq, Message, Serialize, Deserialize)]
pub struct Epoch {
    #[prost(double, tag = 1)]
    pub training_loss: f64,
    #[prost(double, optional, tag = 2)]
    pub validation_loss: Option<f64>,
    #[prost(uint64, tag = 3)]
    pub characters: u64,
    #[prost(double, tag = 4)]
    pub seconds: f64,
}

/// Positions in an archive, from `start` up to but not including `end`.
#[derive(Clone, Copy, PartialEq, Message, Serialize, Deserialize)]
pub struct Run {
    #[prost(uint32, tag = 1)]
    pub start: u32,
    #[prost(uint32, tag = 2)]
    pub end: u32,
}

/// What an island's next task starts from. Only the job's version of its algorithm can read the
/// bytes.
#[derive(Clone, PartialEq, Message)]
pub struct Checkpoint {
    #[prost(bytes = "vec", required, tag = 1)]
    pub island: Vec<u8>,
    #[prost(bytes = "vec", tag = 2)]
    pub migrants: Vec<u8>,
    #[prost(bytes = "vec", tag = 3)]
    pub emigrants: Vec<u8>,
    #[prost(message, repeated, tag = 4)]
    pub view: Vec<Run>,
}
