//! Tunebooks named on the command line.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tunefinch_tune::Tune;
use tunefinch_tune::abc::{self, Entry};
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
        Self::of(path, files::read_text(path, abc::MAX_BOOK_BYTES)?)
    }

    /// `path` is only what messages call it.
    pub fn of(path: &Path, text: String) -> Result<Self> {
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
    pub fn report_faults(&self, mut say: impl FnMut(String)) -> Result<()> {
        let path = self.path.display();
        if let [Entry { tune: Err(error), .. }] = self.entries.as_slice() {
            anyhow::bail!("{path}, {error}");
        }
        for entry in &self.entries {
            if let Err(error) = &entry.tune {
                say(format!("warning: {path}, {error}; the tune is skipped"));
            }
            entry.warnings.iter().for_each(|warning| say(format!("warning: {path}, {warning}")));
        }
        ensure!(
            self.entries.iter().any(|entry| entry.tune.is_ok()),
            "none of the tunes in {path} could be read"
        );
        Ok(())
    }
}
