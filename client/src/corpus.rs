//! Makes tunebooks ready to train on.
//!
//! Only a client knows the files' names, so it is the one to say what will be left out.

use std::path::PathBuf;

use rayon::prelude::*;
use tunefinch_evolve::ContentHash;
use tunefinch_evolve::jobs::BOOK_BREAK;
use tunefinch_tune::Tune;
use tunefinch_tune::corpus::{LeftOut, Screening};

use crate::books::{Book, BookError, expand};
use crate::cluster::Cluster;
use crate::error::Result;
use crate::wording::counted;

/// What a style is learned from.
pub struct Corpus {
    /// The books, as a trainer takes them.
    text: String,
    /// The tunes that can be learned from.
    pub tunes: Vec<Tune>,
}

impl Corpus {
    /// From files, or folders of them. One bad book among several is skipped with a `notice`.
    pub fn read(paths: &[PathBuf], mut notice: impl FnMut(String)) -> Result<Self, BookError> {
        let files = expand(paths)?;
        let read: Vec<_> = files.par_iter().map(|path| Book::read(path)).collect();
        let mut books = Vec::new();
        for (path, book) in files.iter().zip(read) {
            match book.and_then(|book| book.checked(&mut notice)) {
                Ok(book) => books.push(book),
                Err(error) if files.len() == 1 || !path.is_file() => return Err(error),
                Err(error) => notice(format!("warning: {error}; the file is skipped")),
            }
        }
        Self::of(&books, notice)
    }

    /// Gives `notice` each reason for leaving tunes out. Fails if that leaves none.
    pub fn of(books: &[Book], mut notice: impl FnMut(String)) -> Result<Self, BookError> {
        let Screening { usable, chordless, left_out } =
            Screening::of(books.iter().map(|book| book.entries.as_slice()));
        let describe = |(reason, left_out): (&String, &LeftOut)| {
            format!(
                "{} where {reason} (first at {}, line {})",
                counted(left_out.tunes, "tune"),
                books[left_out.first_book].path.display(),
                left_out.first_line
            )
        };
        let reasons: Vec<_> = left_out.iter().map(describe).collect();
        if usable.is_empty() {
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
        let texts: Vec<_> = books.iter().map(|book| book.text.replace(BOOK_BREAK, " ")).collect();
        Ok(Self { text: texts.join(&BOOK_BREAK.to_string()), tunes: usable })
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
