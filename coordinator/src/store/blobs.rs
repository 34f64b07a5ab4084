//! Large values as files, each named by its hash.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use tunefinch_evolve::ContentHash;

use crate::home::write_durably;

const GRACE: Duration = Duration::from_secs(24 * 60 * 60);

/// The folder of styles, corpora and weights.
#[derive(Clone)]
pub struct Blobs(PathBuf);

impl Blobs {
    pub(super) fn open(folder: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        Ok(Self(folder))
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

    /// A blob that cannot be removed only wastes space, until the next sweep.
    pub fn remove(&self, hash: ContentHash) {
        let _ = fs::remove_file(self.path(hash));
    }

    /// The name of every blob.
    pub(super) fn hashes(&self) -> io::Result<BTreeSet<ContentHash>> {
        let mut hashes = BTreeSet::new();
        for file in fs::read_dir(&self.0)? {
            hashes.extend(hash_naming(&file?));
        }
        Ok(hashes)
    }

    /// Removes what nothing uses, unless it is new enough to be waiting for its job.
    pub fn sweep(&self, in_use: &BTreeSet<ContentHash>) -> io::Result<()> {
        for file in fs::read_dir(&self.0)? {
            let file = file?;
            let is_used = hash_naming(&file).is_some_and(|hash| in_use.contains(&hash));
            if !is_used && file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > GRACE) {
                let _ = fs::remove_file(file.path());
            }
        }
        Ok(())
    }

    /// Space on the store's disk that is freed when the file is closed.
    pub fn scratch_file(&self) -> io::Result<fs::File> {
        tempfile::tempfile_in(&self.0)
    }

    /// The bytes under that name, which are not checked against it.
    pub fn get(&self, hash: ContentHash) -> io::Result<Vec<u8>> {
        fs::read(self.path(hash))
    }
}

fn hash_naming(file: &fs::DirEntry) -> Option<ContentHash> {
    file.file_name().to_str()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn sweep_removes_only_what_is_both_unused_and_old() {
        let folder = tempfile::TempDir::new().unwrap();
        let blobs = Blobs::open(folder.path().into()).unwrap();
        let [used, unused, new] = [b"a", b"b", b"c"].map(|bytes| blobs.put(bytes).unwrap());
        for old in [used, unused] {
            let file = fs::File::options().write(true).open(blobs.path(old)).unwrap();
            file.set_modified(SystemTime::now() - 2 * GRACE).unwrap();
        }
        blobs.sweep(&[used].into()).unwrap();
        assert_eq!([used, unused, new].map(|hash| blobs.contains(hash)), [true, false, true]);
    }
}
