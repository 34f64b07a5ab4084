//! Large values as files, each named by its hash.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use tunefinch_evolve::ContentHash;
use tunefinch_proto::style_bundle::Bundled;

use super::StoreError;
use crate::durable::{is_temporary, write_durably};
use crate::release::built_in_with_hash;

/// The folder of styles, corpora and weights.
#[derive(Clone)]
pub struct Blobs(PathBuf);

impl Blobs {
    /// How long a blob that has been sent may wait for its job.
    pub const GRACE: Duration = Duration::from_secs(24 * 60 * 60);

    /// Those of `home`, for reading only.
    pub(super) fn at(home: &Path) -> Self {
        Self(home.join("blobs"))
    }

    pub(super) fn open(home: &Path) -> io::Result<Self> {
        let blobs = Self::at(home);
        fs::create_dir_all(&blobs.0)?;
        Ok(blobs)
    }

    fn path(&self, hash: ContentHash) -> PathBuf {
        self.0.join(hash.to_string())
    }

    /// Whether there is a file of that name; it is not read.
    pub fn contains(&self, hash: ContentHash) -> bool {
        self.path(hash).is_file()
    }

    /// Returns once the blob would survive a power loss.
    pub fn put(&self, bytes: &[u8]) -> io::Result<ContentHash> {
        let hash = ContentHash::of(bytes);
        write_durably(&self.path(hash), bytes)?;
        Ok(hash)
    }

    /// Stores a built-in style, unless a whole copy is there. A job that uses it can then be
    /// resumed under a release with another.
    pub fn put_built_in_style(&self, style: &Bundled) -> io::Result<()> {
        let file = style.file();
        if !fs::read(self.path(style.hash)).is_ok_and(|copy| copy == file) {
            write_durably(&self.path(style.hash), &file)?;
        }
        Ok(())
    }

    /// The bytes that have that hash.
    pub fn get(&self, hash: ContentHash) -> Result<Vec<u8>, StoreError> {
        if let Some(style) = built_in_with_hash(hash) {
            return Ok(style.file());
        }
        match fs::read(self.path(hash)) {
            Ok(bytes) if ContentHash::of(&bytes) == hash => Ok(bytes),
            Ok(_) => Err(StoreError::Blob { hash, is_missing: false }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(StoreError::Blob { hash, is_missing: true })
            }
            Err(error) => Err(error.into()),
        }
    }

    /// A blob that cannot be removed only wastes space, until the next sweep.
    pub fn remove(&self, hash: ContentHash) {
        let _ = fs::remove_file(self.path(hash));
    }

    /// The name of every blob.
    pub(super) fn hashes(&self) -> io::Result<BTreeSet<ContentHash>> {
        Ok(self.files()?.iter().filter_map(|(path, _)| hash_naming(path)).collect())
    }

    pub(super) fn bytes(&self) -> io::Result<u64> {
        Ok(self.files()?.iter().map(|(_, metadata)| metadata.len()).sum())
    }

    /// The files that were written before `cutoff`, and that nothing uses.
    pub fn unused(
        &self,
        in_use: &BTreeSet<ContentHash>,
        cutoff: SystemTime,
    ) -> io::Result<Vec<PathBuf>> {
        let mut unused = Vec::new();
        for (path, metadata) in self.files()? {
            let is_used = hash_naming(&path).is_some_and(|hash| in_use.contains(&hash));
            if !is_used && metadata.modified()? < cutoff {
                unused.push(path);
            }
        }
        Ok(unused)
    }

    /// Removes those files.
    pub fn sweep(&self, in_use: &BTreeSet<ContentHash>, cutoff: SystemTime) -> io::Result<()> {
        for path in self.unused(in_use, cutoff)? {
            let _ = fs::remove_file(path);
        }
        Ok(())
    }

    /// Space on the store's disk that is freed when the file is closed.
    pub fn scratch_file(&self) -> io::Result<fs::File> {
        tempfile::tempfile_in(&self.0)
    }

    /// The blobs, and any that was never finished. Other files there are not ours.
    fn files(&self) -> io::Result<Vec<(PathBuf, fs::Metadata)>> {
        let mut files = Vec::new();
        if !self.0.is_dir() {
            return Ok(files);
        }
        for file in fs::read_dir(&self.0)? {
            let path = file?.path();
            // A file that is being written is renamed at any moment.
            if (hash_naming(&path).is_some() || is_temporary(&path))
                && let Ok(metadata) = path.metadata()
            {
                files.push((path, metadata));
            }
        }
        Ok(files)
    }
}

fn hash_naming(path: &Path) -> Option<ContentHash> {
    path.file_name()?.to_str()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sweep_removes_only_what_is_ours_unused_and_old() {
        let home = tempfile::TempDir::new().unwrap();
        let blobs = Blobs::open(home.path()).unwrap();
        let [used, unused, new] = [b"a", b"b", b"c"].map(|bytes| blobs.put(bytes).unwrap());
        let [users, unfinished] = ["notes.txt", ".tmpAb3dE9"].map(|name| blobs.0.join(name));
        let cutoff = SystemTime::now() - Blobs::GRACE;
        for old in [&blobs.path(used), &blobs.path(unused), &users, &unfinished] {
            let file = fs::File::options().create(true).append(true).open(old).unwrap();
            file.set_modified(cutoff - Blobs::GRACE).unwrap();
        }
        blobs.sweep(&[used].into(), cutoff).unwrap();
        assert_eq!([used, unused, new].map(|hash| blobs.contains(hash)), [true, false, true]);
        assert!(users.exists() && !unfinished.exists());
    }

    #[test]
    fn damaged_blob_is_named_and_the_built_in_style_is_mended() {
        let home = tempfile::TempDir::new().unwrap();
        let blobs = Blobs::open(home.path()).unwrap();
        let hash = blobs.put(b"style").unwrap();
        let built_in = &crate::BUILT_IN_STYLES[1];
        for rotten in [hash, built_in.hash] {
            fs::write(blobs.path(rotten), "rot").unwrap();
        }
        assert_eq!(blobs.get(hash).unwrap_err().to_string(), format!("blobs/{hash} is damaged"));
        assert!(blobs.get(built_in.hash).unwrap() == built_in.file());
        blobs.put_built_in_style(built_in).unwrap();
        assert!(fs::read(blobs.path(built_in.hash)).unwrap() == built_in.file());
    }
}
