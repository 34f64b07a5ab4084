//! Makes tunebooks ready to train on.
//!
//! Only a client knows the files' names, so it is the one to say what will be left out.

use std::path::PathBuf;

use rayon::prelude::*;
use tunefinch_evolve::ContentHash;
use tunefinch_evolve::jobs::BOOK_BREAK;
use tunefinch_tune::Tune;
use tunefinch_tune::abc::{self, Entry};
use tunefinch_tune::corpus::{LeftOut, Screening};
use tunefinch_tune::measure::Grid;

use crate::books::{Book, BookError, BookReader, expand};
use crate::cluster::Cluster;
use crate::error::Result;
use crate::wording::counted;

/// What a style is learned from.
pub struct Corpus {
    /// The books, as a trainer takes them.
    text: String,
    /// How many tunes can be learned from.
    pub usable: usize,
}

impl Corpus {
    /// From files, or folders of them. One bad book among several is skipped with a `notice`.
    pub fn read(paths: &[PathBuf], mut notice: impl FnMut(String)) -> Result<Self, BookError> {
        let files = expand(paths)?;
        let mut books = ScreenedBooks::default();
        let mut reader = BookReader::new(&mut notice);
        for path in &files {
            match Book::read(path).and_then(|book| books.add(book, &mut reader)) {
                Ok(()) => {}
                Err(error @ BookError::OverBudget { .. }) => return Err(error),
                Err(error) if files.len() == 1 || !path.is_file() => return Err(error),
                Err(error) => reader.warn(format_args!("{error}; the file is skipped")),
            }
        }
        books.into_corpus(notice)
    }

    /// From books whose warnings have been given already. `notice` gets each reason for leaving
    /// tunes out. Fails if that leaves none.
    pub fn of(books: Vec<Book>, notice: impl FnMut(String)) -> Result<Self, BookError> {
        let mut screened = ScreenedBooks::default();
        let mut reader = BookReader::new(drop);
        for book in books {
            screened.add(book, &mut reader)?;
        }
        screened.into_corpus(notice)
    }

    /// The tunes that can be learned from. They are read again, since few callers need them held.
    pub fn tunes(&self) -> Vec<Tune> {
        let entries = self.text.split(BOOK_BREAK).flat_map(abc::read_book);
        entries.filter_map(|entry| entry.tune.ok()).filter(|tune| Grid::of(tune).is_ok()).collect()
    }

    /// What a training job calls it.
    pub fn hash(&self) -> ContentHash {
        ContentHash::of(self.text.as_bytes())
    }

    /// Stores it on the cluster, which must be done before a job names it.
    pub async fn upload(&self, cluster: &Cluster) -> Result<ContentHash> {
        cluster.call(|client| async move { client.put_blob(self.text.as_bytes()).await }).await
    }
}

/// The books so far of a corpus that is being read.
#[derive(Default)]
struct ScreenedBooks {
    paths: Vec<PathBuf>,
    text: String,
    screening: Screening,
}

impl ScreenedBooks {
    fn add(
        &mut self,
        book: Book,
        reader: &mut BookReader<impl FnMut(String)>,
    ) -> Result<(), BookError> {
        let with_fit = |entry: Entry| {
            let tune = entry.tune.ok()?;
            Some((Grid::of(&tune).map(drop), tune, entry.line))
        };
        reader.read(&book, |entries| {
            let fitted: Vec<_> = entries.into_par_iter().filter_map(with_fit).collect();
            for (fit, tune, line) in fitted {
                self.screening.add(&tune, fit, self.paths.len(), line);
            }
            Ok::<_, BookError>(())
        })?;
        if !self.paths.is_empty() {
            self.text.push(BOOK_BREAK);
        }
        self.text += &book.text.replace(BOOK_BREAK, " ");
        self.paths.push(book.path);
        Ok(())
    }

    fn into_corpus(self, mut notice: impl FnMut(String)) -> Result<Corpus, BookError> {
        let Screening { usable, chordless, left_out } = self.screening;
        let describe = |(reason, left_out): (&String, &LeftOut)| {
            format!(
                "{} where {reason} (first at {}, line {})",
                counted(left_out.tunes, "tune"),
                self.paths[left_out.first_book].display(),
                left_out.first_line
            )
        };
        let reasons: Vec<_> = left_out.iter().map(describe).collect();
        if usable == 0 {
            let why =
                if reasons.is_empty() { "none could be read".into() } else { reasons.join("; ") };
            return Err(BookError::NothingToLearn(why));
        }
        for reason in reasons {
            notice(format!("Leaving out {reason}"));
        }
        if chordless > 0 {
            notice(format!("Finding chords for {}", counted(chordless, "tune")));
        }
        Ok(Corpus { text: self.text, usable })
    }
}
