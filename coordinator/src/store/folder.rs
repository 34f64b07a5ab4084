//! sled's folder as plain files: its checksum, its copies, and its replacement by another.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::StoreError;
use super::database::wait_until_closed;
use crate::sync_folder;

/// The store that is served.
pub const STORE: &str = "store";
/// A store that is whole, and is about to be served in its place.
pub const NEW_STORE: &str = "store.new";
/// A store that is being built. It can be deleted whenever no coordinator runs, as can the next.
pub const SCRATCH: &str = "store.tmp";
/// A copy of the store that sled is being tried on.
pub const TRIAL: &str = "store.trial";

/// Each thread takes this much of a file at a time, through a buffer that stays in its cache.
const SPAN_BYTES: u64 = 4 << 20;
const BUFFER_BYTES: usize = 128 << 10;

/// Each file under `folder` with its length, by its path from there, in order.
pub fn files_in(folder: &Path) -> io::Result<Vec<(PathBuf, u64)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if let Ok(name) = entry.path().strip_prefix(folder)
            && entry.path().is_file()
        {
            files.push((name.to_owned(), entry.path().metadata()?.len()));
        }
    }
    Ok(files)
}

/// Covers the name and every byte of each file, and is never zero.
pub fn checksum(folder: &Path) -> io::Result<u32> {
    let mut whole = Hasher::new();
    for (name, length) in files_in(folder)? {
        whole.update(name.as_os_str().as_encoded_bytes());
        let path = folder.join(name);
        let spans = (0..length.div_ceil(SPAN_BYTES)).into_par_iter();
        let spans: io::Result<Vec<_>> = spans.map(|span| checksum_span(&path, span)).collect();
        for span in spans? {
            whole.combine(&span);
        }
    }
    Ok(whole.finalize().max(1))
}

fn checksum_span(path: &Path, span: u64) -> io::Result<Hasher> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(span * SPAN_BYTES))?;
    let mut file = file.take(SPAN_BYTES);
    let mut buffer = vec![0; BUFFER_BYTES];
    let mut hasher = Hasher::new();
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// Runs `trial` on a copy of `folder` at `scratch`, since sled changes whatever it opens.
pub fn on_copy<T>(
    folder: &Path,
    scratch: &Path,
    trial: impl FnOnce(&Path) -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    let result = copy(folder, scratch).map_err(StoreError::from).and_then(|()| trial(scratch));
    // A sled that has panicked may never close, so this does not wait for it.
    let _ = fs::remove_dir_all(scratch);
    result
}

/// Replaces whatever is at `to`.
pub fn copy(folder: &Path, to: &Path) -> io::Result<()> {
    remove(to)?;
    if !folder.try_exists()? {
        return Ok(());
    }
    for (name, _) in files_in(folder)? {
        let copy = to.join(&name);
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        io::copy(&mut File::open(folder.join(name))?, &mut File::create(copy)?)?;
    }
    Ok(())
}

/// Does nothing if there is no such folder.
pub fn remove(folder: &Path) -> io::Result<()> {
    wait_until_closed(folder);
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Puts the new store of `home` in place of the old, if it has one. If the process dies meanwhile,
/// the next call finishes the move.
pub fn replace_store(home: &Path) -> io::Result<()> {
    if home.join(NEW_STORE).try_exists()? {
        remove(&home.join(STORE))?;
        fs::rename(home.join(NEW_STORE), home.join(STORE))?;
        sync_folder(home)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checksum_follows_every_span_length_and_name() {
        let folder = tempfile::TempDir::new().unwrap();
        let checksum_of = |name: &str, bytes: &[u8]| {
            fs::write(folder.path().join(name), bytes).unwrap();
            let checksum = checksum(folder.path()).unwrap();
            fs::remove_file(folder.path().join(name)).unwrap();
            checksum
        };
        let bytes = vec![0; 2 * SPAN_BYTES as usize + 5];
        let usual = checksum_of("a", &bytes);
        assert_eq!(usual, crc32fast::hash(&[b"a", &bytes[..]].concat()));
        assert_ne!(usual, checksum_of("b", &bytes));
        assert_ne!(usual, checksum_of("a", &bytes[1..]));
    }
}
