//! The records of a style, and of its name.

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
    /// Those of the style that it builds on.
    #[prost(message, repeated, tag = 11)]
    pub borrowed: Vec<Exemplar>,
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
    #[prost(bytes = "bytes", optional, tag = 10)]
    pub text_model: Option<Bytes>,
    /// Absent until a style of format 1 has been upgraded.
    #[prost(message, optional, tag = 12)]
    pub note_models: Option<NoteModels>,
    /// The book that those models are told to write in.
    #[prost(uint32, tag = 13)]
    pub book: u32,
}

/// Several styles that share their models, their harmoniser and their fingerprints.
#[derive(Clone, PartialEq, Message)]
pub struct StyleBundle {
    /// An encoded [`Style`] with just those.
    #[prost(bytes = "bytes", tag = 1)]
    pub shared: Bytes,
    #[prost(message, repeated, tag = 2)]
    pub styles: Vec<BundledStyle>,
}

/// What one style of a bundle has to itself.
#[derive(Clone, PartialEq, Message)]
pub struct BundledStyle {
    #[prost(string, tag = 1)]
    pub name: String,
    /// The hash of its whole file, in hexadecimal.
    #[prost(string, tag = 2)]
    pub hash: String,
    /// An encoded [`Style`].
    #[prost(bytes = "bytes", tag = 3)]
    pub own: Bytes,
}

/// The forward and the reversed model, which have one architecture.
#[derive(Clone, PartialEq, Message)]
pub struct NoteModels {
    #[prost(string, tag = 1)]
    pub cell: String,
    #[prost(uint32, tag = 2)]
    pub layers: u32,
    #[prost(uint32, tag = 3)]
    pub cells: u32,
    #[prost(uint32, tag = 4)]
    pub embedding: u32,
    #[prost(message, required, tag = 5)]
    pub forward: Weights,
    #[prost(message, required, tag = 6)]
    pub reversed: Weights,
    #[prost(double, optional, tag = 7)]
    pub validation_loss: Option<f64>,
}

/// Every tensor in turn, row by row. A weight is its value times the scale of its column.
#[derive(Clone, PartialEq, Message)]
pub struct Weights {
    /// Signed bytes.
    #[prost(bytes = "bytes", tag = 1)]
    pub values: Bytes,
    #[prost(float, repeated, tag = 2)]
    pub scales: Vec<f32>,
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
    /// The rest of its plan.
    #[prost(message, optional, tag = 5)]
    pub plan: Option<TunePlan>,
}

/// A tune without its notes. It is in the meter of its exemplar, and its tables go row by row.
#[derive(Clone, PartialEq, Message)]
pub struct TunePlan {
    #[prost(message, required, tag = 1)]
    pub key: Key,
    #[prost(string, optional, tag = 2)]
    pub dance: Option<String>,
    #[prost(string, optional, tag = 3)]
    pub kind: Option<String>,
    /// A MIDI note.
    #[prost(uint32, tag = 4)]
    pub tonic: u32,
    /// The lowest and the highest pitch, in semitones above the tonic.
    #[prost(sint32, repeated, tag = 5)]
    pub compass: Vec<i32>,
    /// In ticks.
    #[prost(uint32, tag = 6)]
    pub pickup: u32,
    /// The figure of each slot.
    #[prost(uint32, repeated, tag = 7)]
    pub figures: Vec<u32>,
    /// For each slot: its chord, with the tonic as C, and its signed height, or -128 for none.
    #[prost(bytes = "vec", tag = 8)]
    pub slots: Vec<u8>,
    /// For each figure: its offset, its ticks, its notes, and twice the number of its texture
    /// (plain, quick, dotted, snap, triplet), plus 1 if it opens with a held note.
    #[prost(bytes = "vec", tag = 9)]
    pub shapes: Vec<u8>,
    /// For each link: two figures, and the number of their likeness (sequence, opening, ending).
    #[prost(uint32, repeated, tag = 10)]
    pub links: Vec<u32>,
}

/// What one of the harmoniser's clues says for each of its chords.
#[derive(Clone, PartialEq, Message)]
pub struct Clue {
    #[prost(uint32, tag = 1)]
    pub clue: u32,
    #[prost(sint32, repeated, tag = 2)]
    pub weights: Vec<i32>,
}
