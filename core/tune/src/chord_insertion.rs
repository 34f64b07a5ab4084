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

/// The book's text with `insertions` made, which must be in order.
pub fn insert<'a>(book: &str, insertions: impl IntoIterator<Item = &'a Insertion>) -> String {
    let mut text = String::new();
    let mut copied = 0;
    for insertion in insertions {
        text += &book[copied..insertion.offset];
        text += &insertion.text;
        copied = insertion.offset;
    }
    text + &book[copied..]
}
