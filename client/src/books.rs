//! Finds and reads tunebooks, and says what is wrong with them.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tunefinch_tune::Tune;
use tunefinch_tune::abc::{self, AbcError, Entry};
use tunefinch_tune::chord_insertion::{chords_to_insert, insert};
use tunefinch_tune::style::Harmoniser;
use walkdir::{DirEntry, WalkDir};

use crate::files::{self, FileError};
use crate::wording::counted;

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

/// A tunebook that has at least one tune, which may not be readable.
pub struct Book {
    pub path: PathBuf,
    pub text: String,
    pub entries: Vec<Entry>,
}

/// A tunebook's text with chords added.
pub struct Harmonised {
    pub text: String,
    /// How many tunes were given any.
    pub tunes: usize,
}

impl Book {
    /// From a file in any encoding.
    pub fn read(path: &Path) -> Result<Self, BookError> {
        Self::of(path, files::read_text(path, abc::MAX_BOOK_BYTES)?)
    }

    /// From its text; `path` is only what messages call it.
    pub fn of(path: &Path, text: String) -> Result<Self, BookError> {
        let entries = abc::read_book(&text);
        if entries.is_empty() {
            return Err(BookError::NoTunes(path.to_owned()));
        }
        Ok(Self { path: path.to_owned(), text, entries })
    }

    /// The tune of that number, or else the first. `notice` gets its warnings.
    pub fn chosen_tune(
        &self,
        number: Option<NonZero<usize>>,
        mut notice: impl FnMut(String),
    ) -> Result<Tune, BookError> {
        let tunes = self.entries.len();
        let Some(entry) = self.entries.get(number.map_or(0, |number| number.get() - 1)) else {
            return Err(BookError::TooFewTunes { path: self.path.clone(), tunes });
        };
        let tune = entry.tune.clone().map_err(|cause| self.tune_error(cause))?;
        self.warn_of_lines(entry, &mut notice);
        if number.is_none() && tunes > 1 {
            notice(format!(
                "{} holds {}; using the first. Choose another with --tune.",
                self.path.display(),
                counted(tunes, "tune")
            ));
        }
        Ok(tune)
    }

    /// Gives `notice` a warning for each bad tune and doubtful line. Fails if no tune was read.
    pub fn checked(self, mut notice: impl FnMut(String)) -> Result<Self, BookError> {
        if let [Entry { tune: Err(cause), .. }] = self.entries.as_slice() {
            return Err(self.tune_error(cause.clone()));
        }
        for entry in &self.entries {
            if let Err(cause) = &entry.tune {
                notice(format!("warning: {}, {cause}; the tune is skipped", self.path.display()));
            }
            self.warn_of_lines(entry, &mut notice);
        }
        if self.entries.iter().all(|entry| entry.tune.is_err()) {
            return Err(BookError::NoneReadable(self.path));
        }
        Ok(self)
    }

    /// Adds chords to the tunes that have none, on all threads.
    pub fn harmonised(&self, harmoniser: &Harmoniser) -> Harmonised {
        let by_tune: Vec<_> =
            self.entries.par_iter().map(|entry| chords_to_insert(entry, harmoniser)).collect();
        Harmonised {
            text: insert(&self.text, by_tune.iter().flatten()),
            tunes: by_tune.iter().filter(|chords| !chords.is_empty()).count(),
        }
    }

    fn tune_error(&self, cause: AbcError) -> BookError {
        BookError::Tune { path: self.path.clone(), cause }
    }

    fn warn_of_lines(&self, entry: &Entry, notice: &mut impl FnMut(String)) {
        for warning in &entry.warnings {
            notice(format!("warning: {}, {warning}", self.path.display()));
        }
    }
}
