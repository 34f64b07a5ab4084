//! Adds chord symbols to a tunebook's text, leaving all else as it was typed.

use crate::abc::Entry;
use crate::style::Harmoniser;

/// A chord symbol in its quotation marks, and where it goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Insertion {
    /// In bytes from the start of the book.
    pub offset: usize,
    pub text: String,
}

/// The chords for one tune of a book, in order; none if it has its own or could not be read.
pub fn chords_to_insert(entry: &Entry, harmoniser: &Harmoniser) -> Vec<Insertion> {
    let tune = match &entry.tune {
        Ok(tune) if !tune.has_chords() => tune,
        _ => return Vec::new(),
    };
    let offsets = entry.chord_offsets();
    let mut insertions = Vec::new();
    for (element, symbol) in harmoniser.chords_for(tune) {
        if let Some(offset) = offsets[element] {
            insertions.push(Insertion { offset, text: format!("\"{symbol}\"") });
        }
    }
    // A rest of several bars is one sign, which can carry only the first of its chords.
    insertions.dedup_by_key(|insertion| insertion.offset);
    insertions
}

/// A book's text, as it is copied with chords put in.
pub struct ChordInserter<'a> {
    book: &'a str,
    /// How many of the book's bytes are in `text`.
    copied: usize,
    text: String,
}

impl<'a> ChordInserter<'a> {
    /// Starts at the top of `book`.
    pub fn new(book: &'a str) -> Self {
        Self { book, copied: 0, text: String::new() }
    }

    /// Insertions must come in order.
    pub fn insert(&mut self, insertion: &Insertion) {
        self.text += &self.book[self.copied..insertion.offset];
        self.text += &insertion.text;
        self.copied = insertion.offset;
    }

    /// The whole book, with the insertions made.
    pub fn finish(self) -> String {
        self.text + &self.book[self.copied..]
    }
}
