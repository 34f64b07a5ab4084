//! Opens a home's store, and first brings one of format 1 up to date.
//!
//! The new store is built beside the old, and read back. Only then is the home marked as format 2,
//! and only after that is the old store removed. A process that dies before the mark leaves a
//! whole home of format 1; one that dies after it leaves a move that the next one finishes.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use prost::Message;
use tunefinch_evolve::ContentHash;
use tunefinch_proto::records::FORMAT;
use tunefinch_proto::records::format1::{self, NewHashes};
use tunefinch_proto::{Invalid, style_file};

use super::format::{check_format, mark_format};
use super::keys::{CHECKPOINT, FAVOURITE, JOB, NETWORKS, PROFILES, STYLE, TUNE};
use super::pages::{Pages, wait_until_closed};
use super::{Blobs, Store, StoreError};
use crate::sync_folder;

const STORE: &str = "store";
const NEW_STORE: &str = "store.new";
/// Bounds the memory that a migration takes, whatever the size of the home.
const BATCH_BYTES: usize = 4 << 20;

/// Opens the store of `home`, making it or migrating it if need be. The caller holds its lock.
pub fn open(home: &Path) -> Result<Store, StoreError> {
    let format = check_format(home)?;
    if format.is_none() && home.join(STORE).try_exists()? {
        let reason = format!(
            "{} is missing; write {FORMAT} in it, or 1 if the home has never been migrated",
            home.join("format").display()
        );
        return Err(StoreError::Damaged(reason));
    }
    let blobs = Blobs::open(home.join("blobs"))?;
    match format {
        None => mark_format(home)?,
        Some(1) => migrate(home, &blobs)?,
        Some(_) => {}
    }
    if format.is_some() && home.join(NEW_STORE).try_exists()? {
        remove_store(&home.join(STORE))?;
        fs::rename(home.join(NEW_STORE), home.join(STORE))?;
        sync_folder(home)?;
    }
    Ok(Store::new(Pages::open(&home.join(STORE))?, blobs))
}

fn migrate(home: &Path, blobs: &Blobs) -> Result<(), StoreError> {
    tracing::info!(home = %home.display(), "migrating the store to format {FORMAT}");
    let old_blobs = blobs.hashes()?;
    let result = build_new_store(home, blobs).and_then(|()| Ok(mark_format(home)?));
    // The disk may be full, and the earlier release can still use the home.
    if result.is_err() && check_format(home)? == Some(1) {
        remove_store(&home.join(NEW_STORE))?;
        for &new in blobs.hashes()?.difference(&old_blobs) {
            blobs.remove(new);
        }
    }
    result
}

fn build_new_store(home: &Path, blobs: &Blobs) -> Result<(), StoreError> {
    let folder = home.join(NEW_STORE);
    remove_store(&folder)?;
    let hashes = upgrade_blobs(blobs)?;
    let written = copy(Pages::open(&home.join(STORE))?, Pages::open(&folder)?, &hashes)?;
    verify(&folder, blobs, written)?;
    wait_until_closed(&folder);
    Ok(())
}

fn remove_store(folder: &Path) -> io::Result<()> {
    wait_until_closed(folder);
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Writes each style and each job's weights again, beside the old file, which a later sweep
/// removes. A corpus needs nothing, and a damaged blob stays as it is for `verify` to name.
fn upgrade_blobs(blobs: &Blobs) -> Result<NewHashes, StoreError> {
    let mut hashes = NewHashes::new();
    for old in blobs.hashes()? {
        let bytes = blobs.get(old)?;
        if ContentHash::of(&bytes) != old {
            continue;
        }
        let style = style_file::upgrade(&bytes).map(Vec::from);
        let Ok(upgraded) = style.or_else(|_| format1::weights(&bytes)) else {
            continue;
        };
        let new = blobs.put(&upgraded)?;
        if blobs.get(new)? != upgraded {
            return Err(not_as_written());
        }
        hashes.insert(old.to_string(), new.to_string());
    }
    Ok(hashes)
}

/// Returns a hash chain over all that was written.
fn copy(old: Pages, new: Pages, hashes: &NewHashes) -> Result<ContentHash, StoreError> {
    let mut written = ContentHash::default();
    let mut batch = BTreeMap::new();
    let mut batch_bytes = 0;
    for record in old.with_prefix(&[]) {
        let (key, value) = record?;
        let value = upgrade_record(&key, &value, hashes)?;
        written = written.followed_by(&key).followed_by(&value);
        batch_bytes += value.len();
        batch.insert(key, Some(value));
        if batch_bytes >= BATCH_BYTES {
            new.write(std::mem::take(&mut batch))?;
            batch_bytes = 0;
        }
    }
    new.write(batch)?;
    Ok(written)
}

fn upgrade_record(key: &[u8], value: &[u8], hashes: &NewHashes) -> Result<Vec<u8>, Invalid> {
    Ok(match key.first() {
        Some(&JOB) => format1::job(value, hashes)?.encode_to_vec(),
        Some(&CHECKPOINT) => format1::checkpoint(value, hashes)?.encode_to_vec(),
        Some(&PROFILES) => format1::profiles(value)?.encode_to_vec(),
        Some(&NETWORKS) => format1::networks(value)?.encode_to_vec(),
        Some(&TUNE) => format1::tune(value)?.encode_to_vec(),
        Some(&STYLE) => format1::style_name(value, hashes)?.encode_to_vec(),
        Some(&FAVOURITE) => format1::star(value)?.encode_to_vec(),
        _ => return Err(Invalid("a record is of no known kind".into())),
    })
}

/// Opens the new store afresh, and checks that it holds just what was `written`, and loads.
fn verify(folder: &Path, blobs: &Blobs, written: ContentHash) -> Result<(), StoreError> {
    let pages = Pages::open(folder)?;
    if hash_of_records(&pages)? != written {
        return Err(not_as_written());
    }
    Store::new(pages, blobs.clone()).load()?;
    Ok(())
}

fn hash_of_records(pages: &Pages) -> Result<ContentHash, StoreError> {
    let mut hash = ContentHash::default();
    for record in pages.with_prefix(&[]) {
        let (key, value) = record?;
        hash = hash.followed_by(&key).followed_by(&value);
    }
    Ok(hash)
}

fn not_as_written() -> StoreError {
    StoreError::Io(io::Error::other("what was migrated does not read back as it was written"))
}

#[cfg(test)]
mod tests;
