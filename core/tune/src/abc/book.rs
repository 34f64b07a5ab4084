//! Finds the tunes in a file, among its header, comments and free text.

use std::borrow::Cow;
use std::convert::Infallible;
use std::mem::take;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use super::budget::{Budget, Cost, OverBudget};
use super::reader::{Appearance, Reader, appearance};
use super::text::strip_comment;
use super::token::is_blank;
use super::{AbcError, Fault};
use crate::Tune;

/// The most warnings that are kept for a tune, or worth showing for an input.
pub const MAX_WARNINGS: usize = 1000;
const MAX_LINE_BYTES: usize = 20_000;
/// Guessing an encoding is slow, and more text than this does not change the guess.
const GUESSED_BYTES: usize = 4 << 20;

/// One tune of a book, read or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its first line, from 1.
    pub line: usize,
    pub title: String,
    pub tune: Result<Tune, AbcError>,
    pub warnings: Vec<Warning>,
    /// For each written note and rest, where in the book a chord symbol would go before it.
    anchors: Vec<usize>,
}

impl Entry {
    /// Where in the book's text a chord symbol goes to stand before each of the tune's elements.
    pub fn chord_offsets(&self) -> Vec<Option<usize>> {
        let mut anchors = self.anchors.iter().copied();
        self.tune
            .iter()
            .flat_map(|tune| &tune.elements)
            .map(|element| element.length().and_then(|_| anchors.next()))
            .collect()
    }
}

/// A line that was left out, though its writer may have meant it to be played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Warning {
    #[error(
        "line {0}: music after a blank line is not part of the tune; delete the blank line if it \
         should be"
    )]
    MusicAfterBlankLine(usize),
    #[error(
        "line {0}: words inside the tune were skipped; start the line with N: or % to mark them \
         as words"
    )]
    Words(usize),
}

/// A file's text, in whatever encoding it was saved.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let guessed = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + GUESSED_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..guessed], guessed == bytes.len());
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0
}

/// Splits text at LF, CRLF or a lone CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// Reads a book one tune at a time, and no further than the start of the next. A bad tune does not
/// stop the rest.
pub struct Entries<'a> {
    text: &'a str,
    lines: Box<dyn Iterator<Item = (usize, &'a str)> + 'a>,
    book: Book,
}

impl<'a> Entries<'a> {
    /// Starts at the top of `text`.
    pub fn of(text: &'a str) -> Self {
        let book = Book {
            defaults: Reader::new(),
            has_tunes: false,
            open: None,
            in_text_block: false,
            cost: Cost { books: 1, bytes: text.len(), ..Cost::default() },
        };
        Self { text, lines: Box::new(lines(text).enumerate().fuse()), book }
    }

    /// The book is taken to end at the first line where `is_called_off` says so.
    pub fn until(self, is_called_off: impl Fn() -> bool + 'a) -> Self {
        Self { lines: Box::new(self.lines.take_while(move |_| !is_called_off())), ..self }
    }

    /// The next tune, if there is one. Fails at the line where `budget` runs out.
    pub fn next_within(&mut self, budget: &mut Budget) -> Result<Option<Entry>, OverBudget> {
        self.next_if_paid(|cost| {
            budget.spent += cost;
            budget.check()
        })
    }

    fn next_if_paid<E>(
        &mut self,
        mut pay: impl FnMut(Cost) -> Result<(), E>,
    ) -> Result<Option<Entry>, E> {
        pay(take(&mut self.book.cost))?;
        for (index, line) in self.lines.by_ref() {
            let line = line.trim_matches(is_blank);
            let offset = line.as_ptr().addr() - self.text.as_ptr().addr();
            let entry = self.book.line(index + 1, line, offset);
            pay(take(&mut self.book.cost))?;
            if entry.is_some() {
                return Ok(entry);
            }
        }
        let last = self.book.close();
        pay(take(&mut self.book.cost))?;
        Ok(last)
    }

    fn next_at_any_cost(&mut self) -> Option<Entry> {
        let Ok(entry) = self.next_if_paid(|_| Ok::<_, Infallible>(()));
        entry
    }
}

/// Reads every tune, on no budget, so it is not for a user's text. See [`Entries`].
pub fn read_book(text: &str) -> Vec<Entry> {
    let mut entries = Entries::of(text);
    std::iter::from_fn(|| entries.next_at_any_cost()).collect()
}

/// The first tune of `text`.
pub fn read_tune(text: &str) -> Result<Tune, AbcError> {
    let first = Entries::of(text).next_at_any_cost();
    first.map_or(Err(AbcError { line: 1, fault: Fault::NoNotes }), |entry| entry.tune)
}

struct Book {
    /// A reader that has seen the file's header.
    defaults: Reader,
    /// Once a tune has been read, the file's header is over.
    has_tunes: bool,
    open: Option<OpenTune>,
    in_text_block: bool,
    /// What has yet to be paid for.
    cost: Cost,
}

struct OpenTune {
    line: usize,
    /// Without an `X:`, a run of fields is a tune only once it has a key.
    numbered: bool,
    reader: Reader,
    error: Option<AbcError>,
    warnings: Vec<Warning>,
    /// A blank line came before the first note, so blank lines do not end this tune.
    double_spaced: bool,
    after_blank: bool,
}

impl Book {
    /// Returns the tune before this line, if the line starts another.
    fn line(&mut self, number: usize, line: &str, offset: usize) -> Option<Entry> {
        if line.starts_with("%%begin") || line.starts_with("%%end") {
            self.in_text_block = line.starts_with("%%begin");
        }
        let content = strip_comment(line).trim_end();
        let field = split_field(content);
        if field.is_some_and(|(name, _)| name == 'X') {
            self.in_text_block = false;
            return self.start(number, true);
        }
        if line.is_empty() && !self.in_text_block {
            self.blank_line();
            return None;
        }
        if content.is_empty() || self.in_text_block {
            return None;
        }
        let between_tunes = self.open.as_ref().is_none_or(|open| open.after_blank);
        let closed = match field {
            Some(('T', _)) if between_tunes => self.start(number, false),
            Some(_) if self.open.is_none() => self.start(number, false),
            _ => None,
        };
        if let Some(open) = &mut self.open {
            open.line(number, content, field, offset);
            self.cost += take(&mut open.reader.cost);
        }
        closed
    }

    /// Returns the tune that was open before.
    fn start(&mut self, line: usize, numbered: bool) -> Option<Entry> {
        let closed = self.close();
        let reader = self.defaults.clone();
        self.cost.written += reader.inherited_size();
        self.open = Some(OpenTune {
            line,
            numbered,
            reader,
            error: None,
            warnings: Vec::new(),
            double_spaced: false,
            after_blank: false,
        });
        closed
    }

    fn blank_line(&mut self) {
        if let Some(open) = &mut self.open {
            open.double_spaced |= !open.reader.has_key() && open.error.is_none();
            open.after_blank = open.reader.has_notes() || open.error.is_some();
        }
    }

    /// Returns what was open, if it is a tune.
    fn close(&mut self) -> Option<Entry> {
        let mut open = self.open.take()?;
        let looks_like_a_tune = open.reader.has_notes()
            || open
                .error
                .as_ref()
                .is_some_and(|error| open.reader.has_key() || error.fault == Fault::NoKey);
        if !open.numbered && !looks_like_a_tune {
            if !self.has_tunes {
                self.defaults = open.reader.into_defaults();
            }
            return None;
        }
        self.has_tunes = true;
        self.cost.tunes += 1;
        let anchors = take(&mut open.reader.anchors);
        let title = open.reader.title().to_owned();
        let tune = match open.error {
            Some(error) => Err(error),
            None => {
                let finished = open.reader.finish(&mut self.cost);
                finished.map_err(|fault| AbcError { line: open.line, fault })
            }
        };
        let anchors = if tune.is_ok() { anchors } else { Vec::new() };
        Some(Entry { line: open.line, title, tune, warnings: open.warnings, anchors })
    }
}

impl OpenTune {
    fn warn(&mut self, warning: Warning) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        }
    }

    fn line(&mut self, number: usize, content: &str, field: Option<(char, &str)>, offset: usize) {
        if self.error.is_some() {
            return;
        }
        let mut looks = Appearance::Unclear;
        let plainly_in_tune = content.contains('|') && self.reader.has_key() && !self.after_blank;
        if field.is_none() && !plainly_in_tune && content.len() <= MAX_LINE_BYTES {
            looks = appearance(content);
        }
        if self.after_blank {
            let goes_on = self.double_spaced && (looks == Appearance::Music || field.is_some());
            if !goes_on {
                if looks == Appearance::Music
                    && !matches!(self.warnings.last(), Some(Warning::MusicAfterBlankLine(_)))
                {
                    self.warn(Warning::MusicAfterBlankLine(number));
                }
                return;
            }
            self.after_blank = false;
        }
        let read = match field {
            Some((name, value)) => self.reader.field(name, value),
            None if !self.reader.has_key() && looks != Appearance::Music => Ok(()),
            None if content.len() > MAX_LINE_BYTES => {
                Err(Fault::OverLimit("a line of music passes the limit of 20,000 bytes"))
            }
            None if looks == Appearance::Words => {
                self.warn(Warning::Words(number));
                Ok(())
            }
            None => self.reader.music(content, offset),
        };
        self.error = read.err().map(|fault| AbcError { line: number, fault });
    }
}

/// A field's name and value. `A:|` is a note and a repeat sign.
pub(super) fn split_field(line: &str) -> Option<(char, &str)> {
    let name = line.chars().next().filter(|c| c.is_ascii_alphabetic() || *c == '+')?;
    let value = match line[1..].strip_prefix(':') {
        Some(value) => value,
        // People type a space before the colon, but only these names are safe from being notes.
        None if "XTMLK".contains(name) => line[1..].strip_prefix(" :")?,
        None => return None,
    };
    let is_music =
        matches!(name, 'A'..='G' | 'a'..='g' | 'z' | 'x' | 'Z') && value.starts_with(['|', ':']);
    (!is_music).then_some((name, value))
}
