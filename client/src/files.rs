//! Reads users' files within limits, and writes without overwriting anything unasked.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tunefinch_tune::abc;

use crate::staging;

const MAX_PEM_BYTES: u64 = 4 << 20;

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{path} is over the limit of {}", size_in_words(*limit_bytes))]
    TooLarge { path: PathBuf, limit_bytes: u64 },
    #[error("{0} is not a file")]
    NotAFile(PathBuf),
    #[error("{0} is not in PEM, which starts with -----BEGIN")]
    NotPem(PathBuf),
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot write in {folder}: {cause}")]
    WriteIn { folder: PathBuf, cause: io::ErrorKind },
    #[error("cannot write in {folder}: {ancestor} is not a folder")]
    NotAFolder { folder: PathBuf, ancestor: PathBuf },
    #[error("{0} is a folder; name a file")]
    IsAFolder(PathBuf),
    #[error("{0} already exists; pass --force to overwrite it")]
    Exists(PathBuf),
    #[error("{0} is not empty; pass --force to overwrite what is in it")]
    NotEmpty(PathBuf),
}

impl FileError {
    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| Self::Read { path: path.to_owned(), cause }
    }
}

fn size_in_words(bytes: u64) -> String {
    if bytes >= 1 << 30 { format!("{} GiB", bytes >> 30) } else { format!("{} MiB", bytes >> 20) }
}

/// The whole file, unless it is over the limit.
pub fn read(path: &Path, limit_bytes: u64) -> Result<Vec<u8>, FileError> {
    let unreadable = FileError::reading(path);
    let too_large = || FileError::TooLarge { path: path.to_owned(), limit_bytes };
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > limit_bytes {
        return Err(too_large());
    }
    // A pipe or a device has no length to check beforehand.
    let mut bytes = Vec::new();
    file.take(limit_bytes + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit_bytes {
        return Err(too_large());
    }
    Ok(bytes)
}

/// The file's text, in whatever encoding it was saved.
pub fn read_text(path: &Path, limit_bytes: u64) -> Result<String, FileError> {
    Ok(abc::decode(&read(path, limit_bytes)?).into_owned())
}

/// Certificates or a key.
pub fn read_pem(path: &Path) -> Result<Vec<u8>, FileError> {
    let bytes = read(path, MAX_PEM_BYTES)?;
    // This follows a byte-order mark, as in a copy that was saved on Windows.
    let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    if !text.contains("-----BEGIN ") {
        return Err(FileError::NotPem(path.to_owned()));
    }
    Ok(text.into_bytes())
}

/// Whether the path ends in one of these, in either case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// The file's name, without its folder or extension.
pub fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// `stem`, or `stem-2` and so on if that is taken, followed by `ending`.
pub fn unused_path(stem: &str, ending: &str) -> PathBuf {
    let mut path = PathBuf::from(format!("{stem}{ending}"));
    let mut number = 1u64;
    while is_taken(&path) {
        number += 1;
        path = format!("{stem}-{number}{ending}").into();
    }
    path
}

/// A link counts even if it leads nowhere.
pub(crate) fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Such as /dev/stdout or a pipe, which must be written to, never replaced.
pub(crate) fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// A file beside `path` that is removed unless it is put in place.
pub(crate) fn staged(path: &Path) -> io::Result<NamedTempFile> {
    staging::track(|| {
        fs::create_dir_all(folder_of(path))?;
        // It is made as any new file is, since a temporary file would be private to its owner.
        tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path))
    })
}

/// Writes files whole or not at all. The default overwrites nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Writer {
    pub overwrite: bool,
}

impl Writer {
    /// Fails now, before the work is done, if files could not be made in `folder`. Leaves no trace.
    pub fn check_folder(self, folder: &Path) -> Result<(), FileError> {
        let ancestor = folder.ancestors().find(|path| is_taken(path)).unwrap_or(Path::new("."));
        let folder = folder.to_owned();
        if !ancestor.is_dir() {
            return Err(FileError::NotAFolder { folder, ancestor: ancestor.to_owned() });
        }
        match tempfile::tempfile_in(ancestor) {
            Ok(_) => Ok(()),
            // The whole error would name the temporary file, which means nothing to a user.
            Err(error) => Err(FileError::WriteIn { folder, cause: error.kind() }),
        }
    }

    /// As [`Self::check_folder`], for a folder that should hold nothing else.
    pub fn check_empty_folder(self, folder: &Path) -> Result<(), FileError> {
        let has_files = folder.read_dir().is_ok_and(|mut files| files.next().is_some());
        if has_files && !self.overwrite {
            return Err(FileError::NotEmpty(folder.to_owned()));
        }
        self.check_folder(folder)
    }

    /// Fails now, before the work is done, if `path` could not be written.
    pub fn check_file(self, path: &Path) -> Result<(), FileError> {
        if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(FileError::IsAFolder(path.to_owned()));
        }
        if is_device(path) {
            return Ok(());
        }
        if is_taken(path) && !self.overwrite {
            return Err(FileError::Exists(path.to_owned()));
        }
        self.check_folder(folder_of(path))
    }

    /// Makes any missing folders. A file that already holds these bytes is no obstacle.
    pub fn write(self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        match self.try_write(path, bytes) {
            Ok(()) => Ok(()),
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => {
                Err(FileError::Write { path: path.to_owned(), cause })
            }
            Err(_) if fs::read(path).is_ok_and(|held| held == bytes) => Ok(()),
            Err(_) => Err(FileError::Exists(path.to_owned())),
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

    pub(crate) fn put_in_place(self, staged: NamedTempFile, path: &Path) -> io::Result<()> {
        if self.overwrite {
            staged.persist(path)?;
        } else {
            staged.persist_noclobber(path)?;
        }
        Ok(())
    }
}
