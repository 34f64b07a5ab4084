//! ABC 2.1, as far as it affects the melody and its chords.

mod book;
mod budget;
mod fields;
mod lengths;
mod melody;
mod reader;
mod strict;
mod syntax;
mod text;
mod token;
mod transpose;
mod write;

pub use book::{Entries, Entry, MAX_WARNINGS, Warning, decode, lines, read_book, read_tune};
pub use budget::{Budget, MAX_BOOK_BYTES, OverBudget};
pub use fields::{parse_key, parse_meter};
pub use lengths::default_unit;
pub use strict::{ALPHABET, Limits, Strict};
pub use transpose::transpose_text;
pub use write::{write_body, write_book, write_tune};

use crate::TooLong;

/// Why one tune could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {fault}")]
pub struct AbcError {
    /// From 1.
    pub line: usize,
    pub fault: Fault,
}

/// What is wrong with a tune's text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{field}:{value} is not {expected}")]
    Field { field: char, value: String, expected: &'static str },
    #[error("cannot read the music at '{0}'")]
    Music(String),
    #[error("a note has no length, or one too long or too finely divided to play")]
    Length,
    #[error("a note is outside MIDI's range")]
    Pitch,
    #[error("the music starts before a K: field gives its key")]
    NoKey,
    #[error("the tune has no notes")]
    NoNotes,
    #[error("{0}")]
    OverLimit(&'static str),
    #[error(transparent)]
    TooLong(#[from] TooLong),
}
