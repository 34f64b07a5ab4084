//! The file that says which format a home's store has.
//!
//! sled opens a folder of another version as empty, so we keep a marker of our own.

use std::path::Path;
use std::{fs, io};

use tunefinch_proto::records::FORMAT;

use super::StoreError;
use crate::durable::write_durably;

/// The format of `home`, or `None` if no file gives a number. It only reads, so a store of a
/// format that this release does not know is left as it is.
pub fn check_format(home: &Path) -> Result<Option<u32>, StoreError> {
    use io::ErrorKind::{IsADirectory, NotADirectory, NotFound};
    let found = match fs::read(home.join("format")) {
        Ok(found) => String::from_utf8_lossy(&found).into_owned(),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(error.into()),
    };
    match found.trim().parse() {
        Ok(format @ 1..=FORMAT) => Ok(Some(format)),
        Ok(found) => Err(StoreError::Format { home: home.to_owned(), found }),
        Err(_) => Ok(None),
    }
}

/// Marks `home` as having today's format, in one step that a crash cannot cut in two.
pub fn mark_format(home: &Path) -> io::Result<()> {
    write_durably(&home.join("format"), format!("{FORMAT}\n").as_bytes())
}
