//! Gathers what can still be read from a damaged store, without changing it.
//!
//! Each piece of a record carries its key, its commit and a checksum. So pieces are picked straight
//! out of sled's file, however broken its own structure is, and the latest whole record wins.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::Path;

use tunefinch_evolve::{ContentHash, EntryId, Inventory, JobId, JobRecord, Name};
use tunefinch_proto::records::format1::NewHashes;
use tunefinch_proto::{records, style_file};

use super::database::{DATA_FILE, for_each_segment};
use super::folder::{self, STORE};
use super::keys::{CHECKPOINT, FAVOURITE, JOB, NETWORKS, PROFILES, STYLE, TUNE, name_in};
use super::ledger::Ledger;
use super::migration::{old_records, upgrade_record};
use super::piece::Piece;
use super::reading::{decode, read_job, read_sounds, read_tune};
use super::{Blobs, StoreError, StoredEntry, check_format};
use crate::release::built_in_with_hash;

type Records = BTreeMap<Vec<u8>, Vec<u8>>;

/// All of a store that is still whole, checkpoints aside.
pub struct Salvage {
    records: Records,
    pub blobs: Blobs,
    /// Only those whose files are whole.
    pub styles: BTreeMap<Name, ContentHash>,
    pub lost_styles: Vec<Name>,
}

impl Salvage {
    pub fn of(home: &Path) -> Result<Self, StoreError> {
        let folder = home.join(STORE);
        let mut records = Records::new();
        if let Ok(file) = File::open(folder.join(DATA_FILE)) {
            records = records_in(file)?;
            if records.is_empty() && matches!(check_format(home), Ok(Some(1))) {
                records = format_1_records(&folder)?;
            }
        }
        let blobs = Blobs::at(home);
        let mut salvage = Self { records, blobs, styles: BTreeMap::new(), lost_styles: Vec::new() };
        salvage.styles = match Ledger::read(home) {
            Ok(ledger) => {
                let parse =
                    |(name, hash): (String, String)| name.parse().ok().zip(hash.parse().ok());
                ledger.styles.into_iter().filter_map(parse).collect()
            }
            Err(_) => salvage.styles_without_ledger()?,
        };
        let lost = salvage.styles.extract_if(.., |_, &mut hash| salvage.blobs.get(hash).is_err());
        salvage.lost_styles = lost.map(|(name, _)| name).collect();
        Ok(salvage)
    }

    /// A style whose name has been lost is named after its hash.
    fn styles_without_ledger(&self) -> io::Result<BTreeMap<Name, ContentHash>> {
        let named = |(key, value): (&[u8], &[u8])| {
            let records::StyleName { blob } = decode(value).ok()?;
            name_in(key).ok().zip(blob.parse().ok())
        };
        let mut styles: BTreeMap<_, _> = self.of_kind(STYLE).filter_map(named).collect();
        for hash in self.blobs.hashes()? {
            if built_in_with_hash(hash).is_none()
                && !styles.values().any(|&named| named == hash)
                && self.blobs.get(hash).is_ok_and(|file| style_file::read(&file).is_ok())
                && let Ok(name) = format!("salvaged-{:.8}", hash.to_string()).parse()
            {
                styles.insert(name, hash);
            }
        }
        Ok(styles)
    }

    fn of_kind(&self, kind: u8) -> impl Iterator<Item = (&[u8], &[u8])> {
        let records = self.records.range(vec![kind]..vec![kind + 1]);
        records.map(|(key, value)| (key.as_slice(), value.as_slice()))
    }

    /// Each job as its latest whole record has it, oldest first.
    pub fn jobs(&self) -> impl Iterator<Item = JobRecord> {
        self.of_kind(JOB).filter_map(|(_, value)| read_job(value).ok())
    }

    pub fn stars(&self) -> BTreeSet<EntryId> {
        let stars = self.of_kind(FAVOURITE).filter_map(|(_, value)| decode(value).ok());
        stars.map(|records::Star { id }| EntryId::from_bits(id)).collect()
    }

    /// Each entry with its archive and job, in the order of their admission.
    pub fn entries(&self) -> impl Iterator<Item = (Name, JobId, StoredEntry)> {
        let pack = |(key, profiles): (&[u8], &[u8])| {
            let networks = self.records.get(&[&[NETWORKS], &key[1..]].concat())?;
            let (job, sounds) = read_sounds(profiles, networks).ok()?;
            let archive = name_in(key).ok()?;
            let entries = sounds.into_iter().map(StoredEntry::Sound);
            Some(entries.map(move |entry| (archive.clone(), job, entry)))
        };
        let tune = |(key, value): (&[u8], &[u8])| {
            let (job, tune) = read_tune(value).ok()?;
            Some((name_in(key).ok()?, job, StoredEntry::Tune(tune)))
        };
        let sounds = self.of_kind(PROFILES).filter_map(pack).flatten();
        // An old pack stands in for a lost one, and may overlap the pieces that it was split into.
        let mut seen = BTreeSet::new();
        sounds.chain(self.of_kind(TUNE).filter_map(tune)).filter(move |(_, job, entry)| {
            entry.is_well_formed() && seen.insert((*job, entry.id()))
        })
    }

    pub fn inventory(&self) -> Inventory {
        let jobs = self.jobs().count() as u64;
        let mut held = Inventory { jobs, styles: self.styles.len() as u64, ..Inventory::default() };
        for (_, _, entry) in self.entries() {
            entry.count_in(&mut held);
        }
        held
    }
}

/// The pieces found so far of one record: by commit, and then by number.
#[derive(Default)]
struct Versions {
    latest_whole: Option<(u64, Vec<u8>)>,
    partial: BTreeMap<u64, BTreeMap<u16, Vec<u8>>>,
}

impl Versions {
    fn add(&mut self, piece: Piece<'_>) {
        if self.latest_whole.as_ref().is_some_and(|(commit, _)| *commit >= piece.commit) {
            return;
        }
        let pieces = self.partial.entry(piece.commit).or_default();
        pieces.insert(piece.number, piece.bytes.to_vec());
        if pieces.len() >= piece.count.into() {
            let parts: Vec<_> = std::mem::take(pieces).into_values().collect();
            self.latest_whole = Some((piece.commit, parts.concat()));
            self.partial.retain(|&commit, _| commit > piece.commit);
        }
    }
}

fn records_in(file: File) -> io::Result<Records> {
    let mut found = BTreeMap::<Vec<u8>, Versions>::new();
    for_each_segment(file, |segment| {
        for piece in Piece::all_in(segment).filter(|piece| !piece.key.starts_with(&[CHECKPOINT])) {
            found.entry(piece.key.to_vec()).or_default().add(piece);
        }
    })?;
    let whole = found.into_iter().filter_map(|(key, found)| Some((key, found.latest_whole?.1)));
    Ok(whole.filter(|(_, value)| !value.is_empty()).collect())
}

/// Format 1 has no frames, so this is what sled itself can still read from a copy.
fn format_1_records(folder: &Path) -> Result<Records, StoreError> {
    let scratch = tempfile::tempdir()?;
    let upgrade = |(key, value): (Vec<u8>, Vec<u8>)| {
        let value = upgrade_record(&key, &value, &NewHashes::new()).ok()?;
        Some((key, value))
    };
    let read = |copy: &Path| Ok(old_records(copy)?.flatten().filter_map(upgrade).collect());
    match folder::on_copy(folder, &scratch.path().join(STORE), read) {
        Err(StoreError::Damaged(_)) => Ok(Records::new()),
        records => records,
    }
}
