//! Brings a store of format 1 up to date.
//!
//! The new store is built beside the old, and read back. Only then is the home marked as format 2,
//! and only after that is the old store removed. A process that dies before the mark leaves a
//! whole home of format 1; one that dies after it leaves a move that the next one finishes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::Path;

use prost::Message;
use tunefinch_evolve::{JobId, JobRecord};
use tunefinch_proto::records::FORMAT;
use tunefinch_proto::records::format1::{self, NewHashes};
use tunefinch_proto::{Invalid, style_file};

use super::compaction::{build, promote};
use super::database::{DATA_FILE, Database, for_each_segment};
use super::folder::{self, NEW_STORE, STORE, TRIAL};
use super::format::{check_format, mark_format};
use super::keys::{CHECKPOINT, FAVOURITE, JOB, NETWORKS, PROFILES, STYLE, TUNE};
use super::ledger::Ledger;
use super::pages::{Pages, Record, joined};
use super::reading::Loaded;
use super::{Blobs, StoreError};

/// Leaves the new store for [`folder::replace_store`] to put in place. sled opens only a copy of
/// the old one.
pub(super) fn migrate(home: &Path) -> Result<(), StoreError> {
    tracing::info!(home = %home.display(), "migrating the store to format {FORMAT}");
    let old_blobs = Blobs::at(home).hashes()?;
    // That release made its token only once it had made its store.
    let has_been_used = !old_blobs.is_empty() || home.join("token").try_exists()?;
    let has_store = home.join(STORE).join(DATA_FILE).metadata().is_ok_and(|file| file.len() > 0);
    if has_been_used && !has_store {
        return Err(StoreError::missing());
    }
    let blobs = Blobs::open(home)?;
    let result = build_new_store(home, &blobs).and_then(|()| Ok(mark_format(home)?));
    // The disk may be full, and the earlier release can still use the home.
    if result.is_err() && check_format(home)? == Some(1) {
        folder::remove(&home.join(NEW_STORE))?;
        for &new in blobs.hashes()?.difference(&old_blobs) {
            blobs.remove(new);
        }
    }
    result
}

/// Format 1 stored each piece as it is, with no frame.
pub(super) fn old_records(
    folder: &Path,
) -> Result<impl Iterator<Item = Result<Record, StoreError>> + use<>, StoreError> {
    Ok(joined(Database::open(folder)?.with_prefix(&[]), |piece| Some(piece)))
}

fn build_new_store(home: &Path, blobs: &Blobs) -> Result<(), StoreError> {
    folder::remove(&home.join(NEW_STORE))?;
    let hashes = upgrade_blobs(blobs)?;
    let upgrade = |record: Result<Record, StoreError>| {
        let (key, value) = record?;
        let value = upgrade_record(&key, &value, &hashes)?;
        Ok((key, value))
    };
    let inspect = |new: &Pages| {
        let Loaded { jobs, contents, .. } = Loaded::from(new)?;
        check_not_rolled_back(home, &jobs)?;
        Ok(contents.acknowledged(1))
    };
    let acknowledged = folder::on_copy(&home.join(STORE), &home.join(TRIAL), |copy| {
        build(home, 1, old_records(copy)?.map(upgrade), inspect)
    })?;
    Ledger::create(home, &acknowledged)?;
    Ok(promote(home)?)
}

/// Format 1 has no ledger, but each commit wrote its job's record again. A crash can leave one
/// later record of a job in the file, so two show that sled has passed over whole commits.
fn check_not_rolled_back(home: &Path, jobs: &[JobRecord]) -> Result<(), StoreError> {
    let Ok(file) = File::open(home.join(STORE).join(DATA_FILE)) else { return Ok(()) };
    let cursors: BTreeMap<_, _> = jobs.iter().map(|job| (job.id, job.progress.cursor)).collect();
    let mut later = BTreeMap::<JobId, BTreeSet<u64>>::new();
    for_each_segment(file, |segment| {
        for job in format1::jobs_within(segment) {
            let cursor = job.progress.cursor;
            if cursors.get(&job.id).is_none_or(|&own| cursor > own) {
                later.entry(job.id).or_default().insert(cursor);
            }
        }
    })?;
    match later.iter().find(|(_, cursors)| cursors.len() > 1) {
        Some((job, _)) => Err(StoreError::Damaged(format!("it has lost later work of job {job}"))),
        None => Ok(()),
    }
}

/// Writes each style again, beside the old file, which a later sweep removes. Other blobs need
/// nothing, and a damaged blob stays as it is for `verify` to name.
fn upgrade_blobs(blobs: &Blobs) -> Result<NewHashes, StoreError> {
    let mut hashes = NewHashes::new();
    for old in blobs.hashes()? {
        let bytes = match blobs.get(old) {
            Err(StoreError::Blob { .. }) => continue,
            bytes => bytes?,
        };
        let Ok(upgraded) = style_file::upgrade(&bytes) else { continue };
        let new = blobs.put(&upgraded)?;
        blobs.get(new).map_err(io::Error::other)?;
        hashes.insert(old.to_string(), new.to_string());
    }
    Ok(hashes)
}

pub(super) fn upgrade_record(
    key: &[u8],
    value: &[u8],
    hashes: &NewHashes,
) -> Result<Vec<u8>, Invalid> {
    Ok(match key.first() {
        Some(&JOB) => format1::job(value, hashes)?.encode_to_vec(),
        Some(&CHECKPOINT) => format1::checkpoint(value)?.encode_to_vec(),
        Some(&PROFILES) => format1::profiles(value)?.encode_to_vec(),
        Some(&NETWORKS) => format1::networks(value)?.encode_to_vec(),
        Some(&TUNE) => format1::tune(value)?.encode_to_vec(),
        Some(&STYLE) => format1::style_name(value, hashes)?.encode_to_vec(),
        Some(&FAVOURITE) => format1::star(value)?.encode_to_vec(),
        _ => return Err(Invalid("a record is of no known kind".into())),
    })
}

#[cfg(test)]
mod tests;
