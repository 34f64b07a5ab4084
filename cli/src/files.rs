//! Reading users' files within limits, and writing without overwriting anything unasked.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use tempfile::NamedTempFile;
use tunefinch_tune::abc;

const MAX_PEM_BYTES: u64 = 4 << 20;

pub fn read(path: &Path, most_bytes: u64) -> Result<Vec<u8>> {
    let context = || format!("cannot read {}", path.display());
    let file = File::open(path).with_context(context)?;
    let too_large = || format!("{} is over the limit of {} MiB", path.display(), most_bytes >> 20);
    ensure!(file.metadata().with_context(context)?.len() <= most_bytes, too_large());
    let mut bytes = Vec::new();
    file.take(most_bytes + 1).read_to_end(&mut bytes).with_context(context)?;
    ensure!(bytes.len() as u64 <= most_bytes, too_large());
    Ok(bytes)
}

/// In whatever encoding it was saved.
pub fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    Ok(abc::decode(&read(path, most_bytes)?).into_owned())
}

pub fn read_pem(path: &Path) -> Result<Vec<u8>> {
    let text = read_text(path, MAX_PEM_BYTES)?;
    ensure!(
        text.contains("-----BEGIN "),
        "{} is not in PEM, which starts with -----BEGIN",
        path.display()
    );
    Ok(text.into_bytes())
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// `stem`, or `stem-2` and so on if that is taken.
pub fn unused_path(stem: &str, ending: &str) -> PathBuf {
    let names = (1u64..).map(|number| {
        PathBuf::from(if number == 1 {
            format!("{stem}{ending}")
        } else {
            format!("{stem}-{number}{ending}")
        })
    });
    names.into_iter().find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

#[derive(Args, Clone, Copy)]
pub struct Writer {
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Writer {
    pub fn is_forced(self) -> bool {
        self.force
    }

    /// Fails now, before the work is done, if files could not be made in `folder`. Leaves no trace.
    pub fn check_folder(self, folder: &Path) -> Result<()> {
        let existing = folder
            .ancestors()
            .find(|ancestor| ancestor.symlink_metadata().is_ok())
            .unwrap_or(Path::new("."));
        ensure!(
            existing.is_dir(),
            "cannot write in {}: {} is not a folder",
            folder.display(),
            existing.display()
        );
        let cause = |error: io::Error| io::Error::from(error.kind());
        tempfile::tempfile_in(existing)
            .map(drop)
            .map_err(cause)
            .with_context(|| format!("cannot write in {}", folder.display()))
    }

    /// Fails now, before the work is done, if `path` could not be written.
    pub fn check_file(self, path: &Path) -> Result<()> {
        ensure!(
            !path.is_dir() && !path.as_os_str().as_encoded_bytes().ends_with(b"/"),
            "{} is a folder; name a file",
            path.display()
        );
        if is_device(path) {
            return Ok(());
        }
        ensure!(self.force || path.symlink_metadata().is_err(), exists(path));
        self.check_folder(folder_of(path))
    }

    /// The file appears whole or not at all. One that already holds these bytes is left alone.
    pub fn write(self, path: &Path, bytes: &[u8]) -> Result<()> {
        match self.try_write(path, bytes) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                Err(error).with_context(|| format!("cannot write {}", path.display()))
            }
            Err(_) if !fs::read(path).is_ok_and(|held| held == bytes) => bail!(exists(path)),
            _ => Ok(()),
        }
    }

    fn try_write(self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        if is_device(path) {
            return fs::write(path, bytes);
        }
        let mut file = staged(path)?;
        file.write_all(bytes)?;
        self.put_in_place(file, path)
    }

    pub fn put_in_place(self, staged: NamedTempFile, path: &Path) -> io::Result<()> {
        if self.force { staged.persist(path) } else { staged.persist_noclobber(path) }?;
        Ok(())
    }
}

/// A file beside `path` that is removed unless it is put in place.
pub fn staged(path: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    // Made as any new file is, since a temporary file would be private to its owner.
    tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path))
}

/// Such as /dev/stdout or a pipe, which must be written to, never replaced.
pub fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn exists(path: &Path) -> String {
    format!("{} already exists; pass --force to overwrite it", path.display())
}
