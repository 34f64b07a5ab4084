//! A home folder: its lock, its token, and the address of whoever serves it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;
use tunefinch_proto::Token;

use crate::durable::{is_temporary, staged};
use crate::store::{Ledger, check_format};

const LOCK_RETRY: Duration = Duration::from_millis(2);
const ADDRESS: &str = "address";
const LOCK: &str = "lock";
/// The usual name of the token's file.
pub(crate) const TOKEN: &str = "token";
/// The name of the certificate's file, beside the token.
pub(crate) const CERTIFICATE: &str = "tls.crt";
/// The name of its private key's file.
pub(crate) const PRIVATE_KEY: &str = "tls.key";
/// What a folder may hold and still count as empty: secrets that were put there for it, the lock
/// of a first start that died, and what systems leave in any folder.
const NOT_IN_THE_WAY: [&str; 8] =
    [TOKEN, CERTIFICATE, PRIVATE_KEY, LOCK, "lost+found", ".DS_Store", "Thumbs.db", "desktop.ini"];

/// Why a home folder cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(
        "{} does not hold a token: {reason}. A coordinator makes one if there is no file",
        path.display()
    )]
    Token { path: PathBuf, reason: String },
    #[error("another coordinator already serves {}", .0.display())]
    Busy(PathBuf),
    #[error(
        "{} is not a tunefinch home, and holds other things, such as '{example}'; name an empty \
         or a new folder",
        path.display()
    )]
    Occupied { path: PathBuf, example: String },
    #[error("there is no tunefinch home at {}", .0.display())]
    Missing(PathBuf),
    #[error(
        "{} has no private key; put it at {}, or remove it",
        certificate.display(),
        key.display()
    )]
    NoKey { certificate: PathBuf, key: PathBuf },
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
}

pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> HomeError {
    move |cause| HomeError::Io { path: path.to_owned(), cause }
}

/// The folder that holds a store. Nothing is made until a coordinator serves it.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

/// Held for as long as a coordinator serves the home. The system frees it if the process dies.
pub(crate) struct HomeLock {
    home: Home,
    file: Handle,
}

impl Drop for HomeLock {
    fn drop(&mut self) {
        // If the home was deleted, the folder may be another coordinator's by now.
        if Handle::from_path(self.home.0.join(LOCK)).is_ok_and(|now| now == self.file) {
            self.home.withdraw_address();
        }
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
        self.0.join(TOKEN)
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
        if self.is_served() { fs::read_to_string(self.0.join(ADDRESS)).ok() } else { None }
    }

    /// Fails unless the folder has been made a home, which may have been damaged since.
    pub fn check_exists(&self) -> Result<(), HomeError> {
        let has = |name: &str| self.0.join(name).exists();
        let has_format = !matches!(check_format(&self.0), Ok(None));
        let is_marked = has_format && [LOCK, TOKEN, "blobs"].into_iter().any(has);
        if is_marked || has("store/db") && has("store/conf") || Ledger::read(&self.0).is_ok() {
            return Ok(());
        }
        Err(HomeError::Missing(self.0.clone()))
    }

    /// Fails unless the folder is a home, or there is nothing in it to harm.
    fn check_can_serve(&self) -> Result<(), HomeError> {
        // The folder is listed first, since another process may be making it a home.
        let files = fs::read_dir(&self.0).map_err(at(&self.0))?;
        let is_harmless = |path: &Path| {
            is_temporary(path) || NOT_IN_THE_WAY.iter().any(|name| path.ends_with(name))
        };
        match files.flatten().find(|file| !is_harmless(&file.path())) {
            Some(other) if self.check_exists().is_err() => Err(HomeError::Occupied {
                path: self.0.clone(),
                example: other.file_name().to_string_lossy().into_owned(),
            }),
            _ => Ok(()),
        }
    }

    /// Whether a live coordinator holds the lock.
    fn is_served(&self) -> bool {
        File::open(self.0.join(LOCK))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub(crate) fn lock(&self) -> Result<HomeLock, HomeError> {
        fs::create_dir_all(&self.0).map_err(at(&self.0))?;
        self.check_can_serve()?;
        let path = self.0.join(LOCK);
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
        self.withdraw_address();
        Ok(HomeLock { home: self.clone(), file: Handle::from_file(file).map_err(at(&path))? })
    }

    fn withdraw_address(&self) {
        let path = self.0.join(ADDRESS);
        if fs::read(&path).is_ok_and(|held| held.starts_with(b"http://")) {
            let _ = fs::remove_file(path);
        }
    }

    pub(crate) fn publish_address(&self, url: &str) -> Result<(), HomeError> {
        let path = self.0.join(ADDRESS);
        staged(&path, url.as_bytes())
            .and_then(|file| Ok(file.persist(&path)?))
            .map(drop)
            .map_err(at(&path))
    }
}
