//! The file, outside sled, that says what has been acknowledged.
//!
//! It is a CRC-32 and then the record. It is written after each commit is synced and before it is
//! acknowledged, so it is never ahead of a store that is whole. It is not synced itself: a power
//! loss can only leave it behind.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use prost::Message;
use same_file::Handle;
use tunefinch_evolve::Inventory;
use tunefinch_proto::records::Acknowledged;

use super::StoreError;
use crate::durable::write_durably;

const LEDGER: &str = "acknowledged";

pub struct Ledger {
    path: PathBuf,
    file: Handle,
    record: Acknowledged,
}

fn encoded(record: &Acknowledged) -> Vec<u8> {
    let body = record.encode_to_vec();
    [&crc32fast::hash(&body).to_le_bytes(), &body[..]].concat()
}

fn open_to_write(path: &Path) -> io::Result<Handle> {
    Handle::from_file(File::options().write(true).open(path)?)
}

/// The numbers in `record`.
pub fn inventory(record: &Acknowledged) -> Inventory {
    let Acknowledged { sounds, tunes, jobs, .. } = *record;
    Inventory { sounds, tunes, jobs, styles: record.styles.len() as u64 }
}

impl Ledger {
    /// What the ledger of `home` says.
    pub fn read(home: &Path) -> Result<Acknowledged, StoreError> {
        let damaged = |how| StoreError::Damaged(format!("its file '{LEDGER}' is {how}"));
        let bytes = match fs::read(home.join(LEDGER)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(damaged("missing"));
            }
            bytes => bytes?,
        };
        bytes
            .split_first_chunk()
            .filter(|(checksum, body)| u32::from_le_bytes(**checksum) == crc32fast::hash(body))
            .and_then(|(_, body)| Acknowledged::decode(body).ok())
            .ok_or_else(|| damaged("unreadable"))
    }

    /// Gives `home` a ledger, in one step that a crash cannot cut in two.
    pub fn create(home: &Path, record: &Acknowledged) -> io::Result<()> {
        write_durably(&home.join(LEDGER), &encoded(record))
    }

    /// `record` is what it has been read to say.
    pub fn open(home: &Path, record: Acknowledged) -> io::Result<Self> {
        let path = home.join(LEDGER);
        Ok(Self { file: open_to_write(&path)?, path, record })
    }

    pub fn record(&self) -> &Acknowledged {
        &self.record
    }

    /// Whether its file is still the home's.
    pub fn is_in_place(&self) -> bool {
        Handle::from_path(&self.path).is_ok_and(|now| now == self.file)
    }

    pub fn write(&mut self, record: Acknowledged) -> io::Result<()> {
        if record.styles == self.record.styles {
            // Only the first sector changes, and a disk writes that whole or not at all.
            let file = self.file.as_file_mut();
            file.rewind()?;
            file.write_all(&encoded(&record))?;
        } else {
            write_durably(&self.path, &encoded(&record))?;
            self.file = open_to_write(&self.path)?;
        }
        self.record = record;
        Ok(())
    }
}
