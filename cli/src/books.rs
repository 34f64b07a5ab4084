//! Tunebooks named on the command line.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tunefinch_evolve::training::BOOK_BREAK;
use tunefinch_tune::Tune;
use tunefinch_tune::abc::{self, Entry};
use tunefinch_tune::measure::{Grid, Undefined};
use walkdir::WalkDir;

use crate::files;
use crate::output::{counted, tell};

pub struct Book {
    pub path: PathBuf,
    pub text: String,
    pub entries: Vec<Entry>,
}

/// Files as given, and each folder's `.abc` files at any depth, in name order.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut found = Vec::new();
        // Hidden names include the `._` twins that macOS leaves beside files.
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(path).into_iter().filter_entry(is_shown) {
            let file =
                entry.with_context(|| format!("cannot read {}", path.display()))?.into_path();
            found.extend((files::has_extension(&file, &["abc"]) && file.is_file()).then_some(file));
        }
        ensure!(!found.is_empty(), "{} holds no .abc files", path.display());
        found.sort();
        files.extend(found);
    }
    Ok(files)
}

impl Book {
    pub fn read(path: &Path) -> Result<Self> {
        let text = abc::decode(&files::read(path, abc::MAX_BOOK_BYTES)?).into_owned();
        let entries = abc::read_book(&text);
        ensure!(
            !entries.is_empty(),
            "{} holds no ABC tune: a tune starts with X: and has a K: line",
            path.display()
        );
        Ok(Self { path: path.to_owned(), text, entries })
    }

    /// The tune that `--tune` names.
    pub fn chosen_tune(&self, number: Option<NonZero<usize>>) -> Result<Tune> {
        let (path, held) = (self.path.display(), counted(self.entries.len(), "tune"));
        let entry = self
            .entries
            .get(number.map_or(0, |number| number.get() - 1))
            .with_context(|| format!("{path} holds only {held}"))?;
        let tune = entry.tune.as_ref().map_err(|error| anyhow::anyhow!("{path}, {error}"))?;
        entry.warnings.iter().for_each(|warning| tell(format_args!("warning: {path}, {warning}")));
        if number.is_none() && self.entries.len() > 1 {
            tell(format_args!("{path} holds {held}; using the first. Choose another with --tune."));
        }
        Ok(tune.clone())
    }

    /// Tells of each bad tune and doubtful line. Fails if no tune could be read.
    pub fn report_faults(&self) -> Result<()> {
        let path = self.path.display();
        if let [Entry { tune: Err(error), .. }] = self.entries.as_slice() {
            anyhow::bail!("{path}, {error}");
        }
        for entry in &self.entries {
            if let Err(error) = &entry.tune {
                tell(format_args!("warning: {path}, {error}; the tune is skipped"));
            }
            entry
                .warnings
                .iter()
                .for_each(|warning| tell(format_args!("warning: {path}, {warning}")));
        }
        ensure!(
            self.entries.iter().any(|entry| entry.tune.is_ok()),
            "none of the tunes in {path} could be read"
        );
        Ok(())
    }
}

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
            match book.and_then(|book| book.report_faults().map(|()| book)) {
                Ok(book) => books.push(book),
                Err(error) if files.len() == 1 || !path.is_file() => return Err(error),
                Err(error) => tell(format_args!("warning: {error:#}; the file is skipped")),
            }
        }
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
        reasons.iter().for_each(|reason| tell(format_args!("Leaving out {reason}")));
        if chordless > 0 {
            tell(format_args!("Finding chords for {}", counted(chordless, "tune")));
        }
        let texts: Vec<_> = books.iter().map(|book| book.text.replace(BOOK_BREAK, " ")).collect();
        Ok(Self { text: texts.join(&BOOK_BREAK.to_string()), tunes: usable })
    }
}
