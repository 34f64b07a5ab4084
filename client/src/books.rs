//! Finds and reads tunebooks, and says what is wrong with them.

use std::fmt::Display;
use std::mem::take;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tunefinch_tune::Tune;
use tunefinch_tune::abc::{self, AbcError, Budget, Entries, Entry, MAX_WARNINGS, OverBudget};
use tunefinch_tune::chord_insertion::{ChordInserter, chords_to_insert};
use tunefinch_tune::style::Harmoniser;
use walkdir::{DirEntry, WalkDir};

use crate::files::{self, FileError};
use crate::wording::counted;

/// A batch of tunes ends at this many, or once they have this many notes, signs and beats.
const BATCH_TUNES: usize = 1024;
const BATCH_SIZE: usize = 1 << 20;

/// Why tunebooks are of no use.
#[derive(Debug, thiserror::Error)]
pub enum BookError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot read {folder}")]
    Folder { folder: PathBuf, source: walkdir::Error },
    #[error("{0} holds no .abc files")]
    NoBooks(PathBuf),
    #[error("{0} holds no ABC tune: a tune starts with X: and has a K: line")]
    NoTunes(PathBuf),
    #[error("{path} holds only {}", counted(*tunes, "tune"))]
    TooFewTunes { path: PathBuf, tunes: usize },
    #[error("{path}, {cause}")]
    Tune { path: PathBuf, cause: AbcError },
    #[error("{path}: {cause}")]
    OverBudget { path: PathBuf, cause: OverBudget },
    #[error("none of the tunes in {0} could be read")]
    NoneReadable(PathBuf),
    #[error("no tune can be learned from: {0}")]
    NothingToLearn(String),
}

/// Files as given, and each folder's `.abc` files at any depth, in name order.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, BookError> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(books_in(path)?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

fn books_in(folder: &Path) -> Result<Vec<PathBuf>, BookError> {
    // Hidden names include the `._` twins that macOS leaves beside files.
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_shown) {
        let unreadable = |source| BookError::Folder { folder: folder.to_owned(), source };
        let file = entry.map_err(unreadable)?.into_path();
        if files::has_extension(&file, &["abc"]) && file.is_file() {
            found.push(file);
        }
    }
    if found.is_empty() {
        return Err(BookError::NoBooks(folder.to_owned()));
    }
    found.sort();
    Ok(found)
}

/// A tunebook's text. Its tunes are read as they are needed, and are not kept.
pub struct Book {
    pub path: PathBuf,
    pub text: String,
}

/// A tunebook's text with chords added.
pub struct Harmonised {
    pub text: String,
    /// How many tunes it has, readable or not.
    pub tunes: usize,
    /// How many of them were given chords.
    pub given_chords: usize,
}

impl Book {
    /// From a file in any encoding.
    pub fn read(path: &Path) -> Result<Self, BookError> {
        Self::of(path, files::read_text(path, abc::MAX_BOOK_BYTES)?)
    }

    /// From its text, unless there is none; `path` is only what messages call it.
    pub fn of(path: &Path, text: String) -> Result<Self, BookError> {
        if text.is_empty() {
            return Err(BookError::NoTunes(path.to_owned()));
        }
        Ok(Self { path: path.to_owned(), text })
    }

    /// The tune of that number, or else the first. `notice` gets its warnings.
    pub fn chosen_tune(
        &self,
        number: Option<NonZero<usize>>,
        notice: impl FnMut(String),
    ) -> Result<Tune, BookError> {
        let mut reader = BookReader::new(notice);
        let mut entries = Entries::of(&self.text);
        let mut tunes = 0;
        let entry = loop {
            match reader.next_entry(self, &mut entries)? {
                Some(entry) if tunes + 1 == number.map_or(1, NonZero::get) => break entry,
                Some(_) => tunes += 1,
                None if tunes == 0 => return Err(BookError::NoTunes(self.path.clone())),
                None => return Err(BookError::TooFewTunes { path: self.path.clone(), tunes }),
            }
        };
        let tune = entry.tune.map_err(|cause| self.tune_error(cause))?;
        let mut others = 0;
        while number.is_none() && reader.next_entry(self, &mut entries)?.is_some() {
            others += 1;
        }
        for warning in entry.warnings {
            reader.warn(format_args!("{}, {warning}", self.path.display()));
        }
        if others > 0 {
            (reader.notice)(format!(
                "{} holds {}; using the first. Choose another with --tune.",
                self.path.display(),
                counted(1 + others, "tune")
            ));
        }
        Ok(tune)
    }

    /// Adds chords to the tunes that have none, on all threads. `notice` gets any warnings.
    pub fn harmonised(
        &self,
        harmoniser: &Harmoniser,
        notice: impl FnMut(String),
    ) -> Result<Harmonised, BookError> {
        let mut inserter = ChordInserter::new(&self.text);
        let mut given_chords = 0;
        let tunes = BookReader::new(notice).read(self, |entries| {
            let by_tune: Vec<_> =
                entries.par_iter().map(|entry| chords_to_insert(entry, harmoniser)).collect();
            given_chords += by_tune.iter().filter(|chords| !chords.is_empty()).count();
            for insertion in by_tune.iter().flatten() {
                inserter.insert(insertion);
            }
            Ok::<_, BookError>(())
        })?;
        Ok(Harmonised { text: inserter.finish(), tunes, given_chords })
    }

    fn tune_error(&self, cause: AbcError) -> BookError {
        BookError::Tune { path: self.path.clone(), cause }
    }
}

/// Reads all the books of one input, on one budget, and warns of what is wrong in them.
pub struct BookReader<N> {
    budget: Budget,
    notice: N,
    warnings: usize,
}

impl<N: FnMut(String)> BookReader<N> {
    /// `notice` gets a warning for each bad tune and doubtful line, up to a limit.
    pub fn new(notice: N) -> Self {
        Self { budget: Budget::default(), notice, warnings: 0 }
    }

    /// Gives `each` the book's tunes in order, a batch at a time, and returns how many there were.
    /// If no tune can be read, it gives none and fails.
    pub fn read<E: From<BookError>>(
        &mut self,
        book: &Book,
        mut each: impl FnMut(Vec<Entry>) -> Result<(), E>,
    ) -> Result<usize, E> {
        let mut entries = Entries::of(&book.text);
        let mut batch = Vec::new();
        let mut batch_start = self.budget.size();
        let mut tunes = 0;
        let mut any_was_read = false;
        let mut next = self.next_entry(book, &mut entries)?;
        while let Some(mut entry) = next {
            next = self.next_entry(book, &mut entries)?;
            tunes += 1;
            match &entry.tune {
                Ok(_) => any_was_read = true,
                Err(cause) if tunes == 1 && next.is_none() => {
                    return Err(book.tune_error(cause.clone()).into());
                }
                Err(cause) => {
                    self.warn(format_args!("{}, {cause}; the tune is skipped", book.path.display()))
                }
            }
            for warning in take(&mut entry.warnings) {
                self.warn(format_args!("{}, {warning}", book.path.display()));
            }
            batch.push(entry);
            let is_full =
                batch.len() >= BATCH_TUNES || self.budget.size() - batch_start >= BATCH_SIZE;
            if any_was_read && (is_full || next.is_none()) {
                each(take(&mut batch))?;
                batch_start = self.budget.size();
            }
        }
        match tunes {
            0 => Err(BookError::NoTunes(book.path.clone()).into()),
            _ if !any_was_read => Err(BookError::NoneReadable(book.path.clone()).into()),
            _ => Ok(tunes),
        }
    }

    /// Passes a warning on, unless there have been too many.
    pub fn warn(&mut self, warning: impl Display) {
        self.warnings += 1;
        if self.warnings <= MAX_WARNINGS {
            (self.notice)(format!("warning: {warning}"));
        }
        if self.warnings == MAX_WARNINGS {
            (self.notice)(format!("That is {MAX_WARNINGS} warnings; any more are not shown."));
        }
    }

    fn next_entry(
        &mut self,
        book: &Book,
        entries: &mut Entries<'_>,
    ) -> Result<Option<Entry>, BookError> {
        let over_budget = |cause| BookError::OverBudget { path: book.path.clone(), cause };
        entries.next_within(&mut self.budget).map_err(over_budget)
    }
}
