//! The records of a style, and of its name.

use std::collections::BTreeMap;

use prost::Message;
use prost::bytes::Bytes;

use super::{Key, Meter};

/// What a style's name stands for.
#[derive(Clone, PartialEq, Message)]
pub struct StyleName {
    /// The hash of its file, in hexadecimal.
    #[prost(string, tag = 1)]
    pub blob: String,
}

/// All that is learned from a tunebook.
#[derive(Clone, PartialEq, Message)]
pub struct Style {
    /// The number of tunes that `spreads` were measured over.
    #[prost(uint64, tag = 1)]
    pub tunes: u64,
    /// One for each of the thesis's eight characteristics, in its order.
    #[prost(message, repeated, tag = 2)]
    pub spreads: Vec<Spread>,
    #[prost(message, repeated, tag = 3)]
    pub exemplars: Vec<Exemplar>,
    /// The next three each go from the most exact contexts to the vaguest.
    #[prost(message, repeated, tag = 4)]
    pub chord_counts: Vec<CountTable>,
    #[prost(message, repeated, tag = 5)]
    pub rhythm_counts: Vec<CountTable>,
    #[prost(message, repeated, tag = 6)]
    pub pitch_counts: Vec<CountTable>,
    /// The chords that the harmoniser offers: a root's pitch class, plus 12 for minor, 24 for a
    /// seventh or 36 for diminished.
    #[prost(bytes = "vec", tag = 7)]
    pub chords: Vec<u8>,
    #[prost(message, repeated, tag = 8)]
    pub clues: Vec<Clue>,
    /// A Bloom filter for each book. prost would copy megabytes twice into a `Vec`.
    #[prost(bytes = "bytes", repeated, tag = 9)]
    pub fingerprints: Vec<Bytes>,
    /// An ONNX file.
    #[prost(bytes = "bytes", tag = 10)]
    pub model: Bytes,
}

/// How one characteristic varies over the book.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Spread {
    #[prost(double, required, tag = 1)]
    pub mean: f64,
    #[prost(double, required, tag = 2)]
    pub deviation: f64,
    #[prost(double, required, tag = 3)]
    pub min: f64,
    #[prost(double, required, tag = 4)]
    pub max: f64,
}

/// What is kept of one real tune.
#[derive(Clone, PartialEq, Message)]
pub struct Exemplar {
    #[prost(message, required, tag = 1)]
    pub meter: Meter,
    #[prost(message, required, tag = 2)]
    pub key: Key,
    #[prost(string, optional, tag = 3)]
    pub dance: Option<String>,
    #[prost(float, repeated, tag = 4)]
    pub characteristics: Vec<f32>,
}

/// What followed each context of one order, and how often. Columns decode faster than rows would.
#[derive(Clone, PartialEq, Message)]
pub struct CountTable {
    /// In ascending order.
    #[prost(fixed64, repeated, tag = 1)]
    pub contexts: Vec<u64>,
    /// How many different values followed each context.
    #[prost(uint32, repeated, tag = 2)]
    pub lengths: Vec<u32>,
    /// Those values, context by context.
    #[prost(uint32, repeated, tag = 3)]
    pub values: Vec<u32>,
    /// How often each value did.
    #[prost(uint32, repeated, tag = 4)]
    pub counts: Vec<u32>,
}

/// Each value that followed a context with its count, by context.
pub(super) type CountRows = BTreeMap<u64, Vec<(u16, u32)>>;

impl From<&CountRows> for CountTable {
    fn from(rows: &CountRows) -> Self {
        let followers = || rows.values().flatten();
        Self {
            contexts: rows.keys().copied().collect(),
            lengths: rows.values().map(|row| row.len() as u32).collect(),
            values: followers().map(|&(value, _)| value.into()).collect(),
            counts: followers().map(|&(_, count)| count).collect(),
        }
    }
}

impl From<CountTable> for CountRows {
    fn from(table: CountTable) -> Self {
        let mut followers = table.values.into_iter().map(|value| value as u16).zip(table.counts);
        let rows = table
            .lengths
            .into_iter()
            .map(|length| followers.by_ref().take(length as usize).collect());
        table.contexts.into_iter().zip(rows).collect()
    }
}

/// What one of the harmoniser's clues says for each of its chords.
#[derive(Clone, PartialEq, Message)]
pub struct Clue {
    #[prost(uint32, tag = 1)]
    pub clue: u32,
    #[prost(sint32, repeated, tag = 2)]
    pub weights: Vec<i32>,
}
