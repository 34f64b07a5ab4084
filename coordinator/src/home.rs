//! A home folder: its lock, its token, and the address of whoever serves it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;
use tunefinch_proto::Token;

const LOCK_RETRY: Duration = Duration::from_millis(2);

/// Why a home folder cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} does not hold a token: {reason}", path.display())]
    Token { path: PathBuf, reason: String },
    #[error("another coordinator already serves {}", .0.display())]
    Busy(PathBuf),
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> HomeError {
    move |cause| HomeError::Io { path: path.to_owned(), cause }
}

/// The folder that holds a store. Nothing is made until a coordinator serves it.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

/// Held for as long as a coordinator serves the home. The system frees it if the process dies.
pub(crate) struct HomeLock {
    address: PathBuf,
    _file: File,
}

impl Drop for HomeLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.address);
    }
}

impl Home {
    /// The folder need not exist.
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    /// The folder's path, as it was given.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Where its own token is kept.
    pub fn token_file(&self) -> PathBuf {
        self.0.join("token")
    }

    /// Reads any token file, whether or not it is a home's.
    pub fn read_token(path: &Path) -> Result<Token, HomeError> {
        let bytes = fs::read(path).map_err(at(path))?;
        // This follows a byte-order mark, as in a copy that was saved on Windows.
        Token::new(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|invalid| HomeError::Token { path: path.to_owned(), reason: invalid.0 })
    }

    /// The URL of the coordinator that holds the lock, once it listens.
    pub fn address(&self) -> Option<String> {
        fs::read_to_string(self.0.join("address")).ok()
    }

    /// Whether a live coordinator holds the lock.
    pub fn is_served(&self) -> bool {
        File::open(self.0.join("lock"))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub(crate) fn lock(&self) -> Result<HomeLock, HomeError> {
        fs::create_dir_all(&self.0).map_err(at(&self.0))?;
        let path = self.0.join("lock");
        let file = File::options().create(true).append(true).open(&path).map_err(at(&path))?;
        // `is_served` holds the lock for an instant, which must not turn a coordinator away.
        let again = |_| {
            std::thread::sleep(LOCK_RETRY);
            file.try_lock()
        };
        match file.try_lock().or_else(again) {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(HomeError::Busy(self.0.clone())),
            Err(TryLockError::Error(cause)) => return Err(at(&path)(cause)),
        }
        // A dead coordinator's port may be anyone's by now, and must not be sent the token.
        let address = self.0.join("address");
        let _ = fs::remove_file(&address);
        Ok(HomeLock { address, _file: file })
    }

    pub(crate) fn ensure_token(path: &Path) -> Result<Token, HomeError> {
        if path.symlink_metadata().is_err() {
            // The thread's generator is a cryptographic one, seeded by the system.
            let secret: [u8; 32] = rand::random();
            let path = &std::path::absolute(path).map_err(at(path))?;
            write_durably(path, format!("{}\n", hex::encode(secret)).as_bytes())
                .map_err(at(path))?;
            tracing::info!(file = %path.display(), "made a new token");
        }
        Self::read_token(path)
    }

    pub(crate) fn publish_address(&self, url: &str) -> Result<(), HomeError> {
        let path = self.0.join("address");
        staged(&path, url.as_bytes())
            .and_then(|file| Ok(file.persist(&path)?))
            .map(drop)
            .map_err(at(&path))
    }
}

/// A temporary file beside `path`, which only its owner can read.
fn staged(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    Ok(file)
}

/// After a crash or power loss, `path` is either as it was or whole.
pub(crate) fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = staged(path, bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    path.parent().map_or(Ok(()), sync_folder)
}

/// Makes the names in a folder durable. Only Unix can open a folder as a file.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
