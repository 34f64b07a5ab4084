//! Keeps track of half-written files, so that a program which is interrupted can leave none behind.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

static STAGED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn lock() -> MutexGuard<'static, Vec<PathBuf>> {
    STAGED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes the temporary file or folder that `make` makes.
pub(crate) fn track<T: AsRef<Path>>(make: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let mut staged = lock();
    staged.retain(|path| path.exists());
    let made = make()?;
    staged.push(made.as_ref().to_owned());
    Ok(made)
}

/// Runs `work`, which must stage nothing, to its end before [`discard_all`] can start.
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = lock();
    work()
}

/// Removes all that is half-written. Whatever would write a file from then on waits for ever, so
/// the process must exit.
pub fn discard_all() {
    let staged = lock();
    for path in staged.iter() {
        let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    }
    std::mem::forget(staged);
}
