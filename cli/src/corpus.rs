//! Tunebooks made ready to train on.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use tunefinch_evolve::ContentHash;
use tunefinch_evolve::jobs::BOOK_BREAK;
use tunefinch_tune::Tune;
use tunefinch_tune::measure::{Grid, Undefined};

use crate::books::{Book, expand};
use crate::output::{counted, tell};

/// What a style is learned from.
pub struct Corpus {
    /// The books, as a trainer takes them.
    pub text: String,
    /// Those that can be learned from.
    pub tunes: Vec<Tune>,
}

impl Corpus {
    /// Only the client knows the files' names, so it is the one to say what will be left out.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let files = expand(paths)?;
        let mut books = Vec::new();
        for (path, book) in
            files.iter().zip(files.par_iter().map(|path| Book::read(path)).collect::<Vec<_>>())
        {
            match book.and_then(|book| book.report_faults(tell).map(|()| book)) {
                Ok(book) => books.push(book),
                Err(error) if files.len() == 1 || !path.is_file() => return Err(error),
                Err(error) => tell(format_args!("warning: {error:#}; the file is skipped")),
            }
        }
        Self::of(&books, tell)
    }

    pub fn of(books: &[Book], mut say: impl FnMut(String)) -> Result<Self> {
        let (mut usable, mut chordless, mut left_out) =
            (Vec::new(), 0, BTreeMap::<String, Vec<String>>::new());
        for (book, entry) in
            books.iter().flat_map(|book| book.entries.iter().map(move |entry| (book, entry)))
        {
            chordless += usize::from(entry.tune.as_ref().is_ok_and(|tune| !tune.has_chords()));
            let reason = match entry.tune.as_ref().map(Grid::of) {
                Ok(Err(Undefined::IrregularBar(_))) => {
                    "a bar is too long or too short for the meter".to_owned()
                }
                Ok(Err(reason)) => reason.to_string(),
                _ => {
                    usable.extend(entry.tune.clone());
                    continue;
                }
            };
            left_out.entry(reason).or_default().push(format!(
                "{}, line {}",
                book.path.display(),
                entry.line
            ));
        }
        let reasons = left_out.iter().map(|(reason, places)| {
            format!("{} where {reason} (first at {})", counted(places.len(), "tune"), places[0])
        });
        let reasons: Vec<_> = reasons.collect();
        ensure!(
            !usable.is_empty(),
            "no tune can be learned from: {}",
            if reasons.is_empty() { "none could be read".into() } else { reasons.join("; ") }
        );
        reasons.iter().for_each(|reason| say(format!("Leaving out {reason}")));
        if chordless > 0 {
            say(format!("Finding chords for {}", counted(chordless, "tune")));
        }
        let texts: Vec<_> = books.iter().map(|book| book.text.replace(BOOK_BREAK, " ")).collect();
        Ok(Self { text: texts.join(&BOOK_BREAK.to_string()), tunes: usable })
    }

    pub fn hash(&self) -> ContentHash {
        ContentHash::of(self.text.as_bytes())
    }
}
