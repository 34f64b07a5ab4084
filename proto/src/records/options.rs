//! The records of what each kind of job was asked for.

use prost::{Message, Oneof};
use serde::{Deserialize, Serialize};

use super::{Descriptors, Key, Meter, Network, Shape};

/// A job's options, under the tag of its kind.
#[derive(Clone, PartialEq, Oneof, Serialize, Deserialize)]
pub enum Work {
    #[prost(message, tag = "1")]
    Discover(Discover),
    #[prost(message, tag = "2")]
    Compose(Compose),
    #[prost(message, tag = "3")]
    Sample(Sample),
    #[prost(message, tag = "4")]
    Train(Train),
}

/// Protobuf's choices stand only inside a message.
#[derive(Clone, PartialEq, Message)]
struct Options {
    #[prost(oneof = "Work", tags = "1, 2, 3, 4")]
    work: Option<Work>,
}

impl Work {
    /// The bytes that a job's record holds.
    pub(super) fn into_bytes(self) -> Vec<u8> {
        Options { work: Some(self) }.encode_to_vec()
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let options = Options::decode(bytes).map_err(|error| error.to_string())?;
        options.work.ok_or_else(|| "the job is of a kind that this release does not know".into())
    }
}

/// Spells a job's options out in a backup's JSON, where the store holds them as bytes.
pub(super) mod spelt_out {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

    use super::Work;

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        Work::from_bytes(bytes).map_err(ser::Error::custom)?.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        Work::deserialize(from).map(Work::into_bytes)
    }
}

/// How a search measures novelty.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Method {
    /// Any of these means the paper's method.
    #[prost(string, repeated, tag = 1)]
    pub paper_metrics: Vec<String>,
    #[prost(bool, tag = 2)]
    pub temporal: bool,
    #[prost(bool, tag = 3)]
    pub probe: bool,
}

/// A sound search. It has at most one of `favourites`, `target` and `imports`.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Discover {
    #[prost(message, required, tag = 1)]
    pub method: Method,
    #[prost(message, required, tag = 2)]
    pub shape: Shape,
    #[prost(uint64, optional, tag = 3)]
    pub evaluations: Option<u64>,
    #[prost(uint64, tag = 4)]
    pub count: u64,
    #[prost(bool, tag = 5)]
    pub random: bool,
    #[prost(message, repeated, tag = 6)]
    pub favourites: Vec<Network>,
    #[prost(message, optional, tag = 7)]
    pub target: Option<Descriptors>,
    #[prost(message, repeated, tag = 8)]
    pub imports: Vec<Network>,
}

/// The type, key and meter that were asked for.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Wishes {
    #[prost(string, optional, tag = 1)]
    pub dance: Option<String>,
    #[prost(message, optional, tag = 2)]
    pub key: Option<Key>,
    #[prost(message, optional, tag = 3)]
    pub meter: Option<Meter>,
}

/// A composing job. `form`, `range` and `chords` are as on the command line.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Compose {
    #[prost(uint64, tag = 1)]
    pub count: u64,
    #[prost(string, tag = 2)]
    pub style: String,
    #[prost(string, tag = 3)]
    pub fitness: String,
    #[prost(string, tag = 4)]
    pub init: String,
    #[prost(message, required, tag = 5)]
    pub wishes: Wishes,
    #[prost(string, optional, tag = 6)]
    pub form: Option<String>,
    #[prost(string, optional, tag = 7)]
    pub range: Option<String>,
    #[prost(string, optional, tag = 8)]
    pub chords: Option<String>,
    #[prost(message, repeated, tag = 9)]
    pub targets: Vec<Target>,
    /// The user's own tune, in ABC.
    #[prost(string, optional, tag = 10)]
    pub source: Option<String>,
    #[prost(string, tag = 11)]
    pub keep: String,
    #[prost(uint32, tag = 12)]
    pub most_copied: u32,
    #[prost(bool, tag = 13)]
    pub migration: bool,
    /// Jobs of format 1 have neither of these.
    #[prost(string, optional, tag = 14)]
    pub effort: Option<String>,
    #[prost(uint32, optional, tag = 15)]
    pub population: Option<u32>,
}

/// Where one characteristic must lie.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Target {
    #[prost(string, tag = 1)]
    pub characteristic: String,
    #[prost(double, required, tag = 2)]
    pub low: f64,
    #[prost(double, required, tag = 3)]
    pub high: f64,
}

/// A sampling job.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Sample {
    #[prost(uint64, tag = 1)]
    pub count: u64,
    #[prost(string, tag = 2)]
    pub style: String,
    #[prost(float, tag = 3)]
    pub temperature: f32,
    #[prost(bool, tag = 4)]
    pub constrained: bool,
    #[prost(message, required, tag = 5)]
    pub wishes: Wishes,
    #[prost(uint32, optional, tag = 6)]
    pub bars: Option<u32>,
    #[prost(string, optional, tag = 7)]
    pub prime: Option<String>,
    #[prost(uint32, tag = 8)]
    pub most_copied: u32,
}

/// A training job. Whatever is missing follows the recipe.
#[derive(Clone, PartialEq, Message, Serialize, Deserialize)]
pub struct Train {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(string, tag = 2)]
    pub corpus: String,
    #[prost(bool, tag = 3)]
    pub replace: bool,
    /// The style that is fine-tuned; with none, training starts from random weights.
    #[prost(string, optional, tag = 4)]
    pub from: Option<String>,
    #[prost(string, tag = 5)]
    pub recipe: String,
    #[prost(string, optional, tag = 6)]
    pub variant: Option<String>,
    #[prost(string, optional, tag = 7)]
    pub cell: Option<String>,
    #[prost(uint32, optional, tag = 8)]
    pub layers: Option<u32>,
    #[prost(uint32, optional, tag = 9)]
    pub cells: Option<u32>,
    #[prost(string, optional, tag = 10)]
    pub optimiser: Option<String>,
    #[prost(uint32, optional, tag = 11)]
    pub epochs: Option<u32>,
    #[prost(float, optional, tag = 12)]
    pub learning_rate: Option<f32>,
    #[prost(string, optional, tag = 13)]
    pub schedule: Option<String>,
    #[prost(float, optional, tag = 14)]
    pub dropout: Option<f32>,
    #[prost(float, optional, tag = 15)]
    pub weight_decay: Option<f32>,
    #[prost(float, optional, tag = 16)]
    pub transposition: Option<f32>,
    #[prost(bool, tag = 17)]
    pub exact: bool,
}
