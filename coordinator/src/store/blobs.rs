//! Large values as files, each named by its hash.

use std::path::PathBuf;
use std::{fs, io};

use tunefinch_evolve::ContentHash;

use crate::home::write_durably;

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

    pub fn contains(&self, hash: ContentHash) -> bool {
        self.path(hash).is_file()
    }

    pub fn put(&self, bytes: &[u8]) -> io::Result<ContentHash> {
        let hash = ContentHash::of(bytes);
        write_durably(&self.path(hash), bytes)?;
        Ok(hash)
    }

    pub fn get(&self, hash: ContentHash) -> io::Result<Vec<u8>> {
        fs::read(self.path(hash))
    }
}
