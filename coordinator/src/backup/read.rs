//! Reads and checks a backup, which is JSON Lines under gzip. docs/backups.md describes it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{ContentHash, Inventory, JobId, JobRecord, Name};
use tunefinch_proto::records::{BackupLine, Counts, FORMAT, decode_options, format1};
use tunefinch_proto::{Invalid, style_file};

use super::BackupError;
use crate::store::StoredEntry;

/// Room for the largest model's style three times over, in Base64.
const MAX_LINE_BYTES: u64 = 200 << 20;
/// Far beyond any real job's id, and far from overflowing when later ones count on from it.
const MAX_JOB_ID: JobId = 1 << 53;
const MAX_REASON_CHARS: usize = 200;

/// What a line adds to a store.
pub(super) enum Item {
    Job(Box<JobRecord>),
    Style {
        name: Name,
        /// The hash by which the backup's jobs know it.
        listed_as: ContentHash,
        /// Its file, in today's format.
        file: Vec<u8>,
    },
    Entry(Box<BackedUp>),
}

pub(super) struct BackedUp {
    pub archive: Name,
    pub job: JobId,
    pub starred: bool,
    pub entry: StoredEntry,
}

/// Checks a whole backup, and counts what it holds.
pub fn inspect(file: impl Read) -> Result<Inventory, BackupError> {
    read(file, |_| Ok(()))
}

/// Hands over each item once it has been checked. Only the return says that the file was whole.
pub(super) fn read(
    file: impl Read,
    mut take: impl FnMut(Item) -> Result<(), BackupError>,
) -> Result<Inventory, BackupError> {
    let mut reader = Reader::open(file)?;
    loop {
        match reader.next_item() {
            Ok(Some(item)) => take(item)?,
            Ok(None) => break,
            Err(Invalid(reason)) => {
                let reason = reason.chars().take(MAX_REASON_CHARS).collect();
                return Err(BackupError::Damaged { line: reader.line_number, reason });
            }
        }
    }
    Ok(reader.counts.into())
}

struct Reader<R> {
    text: BufReader<MultiGzDecoder<R>>,
    format: u32,
    line: Vec<u8>,
    line_number: u64,
    counts: Counts,
    /// The archive of each job so far. One that has been removed is known by its entries alone.
    archives: BTreeMap<JobId, Name>,
}

impl<R: Read> Reader<R> {
    fn open(file: R) -> Result<Self, BackupError> {
        let mut reader = Self {
            text: BufReader::with_capacity(1 << 16, MultiGzDecoder::new(file)),
            format: FORMAT,
            line: Vec::new(),
            line_number: 1,
            counts: Counts::default(),
            archives: BTreeMap::new(),
        };
        let Ok(Some(BackupLine::TunefinchBackup { format })) = reader.next_line() else {
            return Err(BackupError::Foreign);
        };
        if !(1..=FORMAT).contains(&format) {
            return Err(BackupError::Format(format));
        }
        Ok(Self { format, ..reader })
    }

    fn next_line(&mut self) -> Result<Option<BackupLine>, Invalid> {
        self.line.clear();
        if self.text.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)? == 0 {
            return Ok(None);
        }
        match self.format {
            1 => format1::backup_line(&self.line).map(Some),
            _ => Ok(Some(serde_json::from_slice(&self.line)?)),
        }
    }

    /// `None` at the end of a whole backup.
    fn next_item(&mut self) -> Result<Option<Item>, Invalid> {
        self.line_number += 1;
        let line = self.next_line()?.ok_or_else(|| Invalid("it is cut short".into()))?;
        self.counts.add(&line);
        let item = match line {
            BackupLine::Job(job) => self.job((*job).try_into()?)?,
            BackupLine::Style { name, hash, file } => {
                style(name.try_into()?, hash.parse()?, &file)?
            }
            BackupLine::Sound { archive, job, starred, profile, network } => {
                let sound = Sound { profile: profile.try_into()?, network: network.try_into()? };
                let entry = StoredEntry::Sound(sound);
                self.entry(BackedUp { archive: archive.try_into()?, job, starred, entry })?
            }
            BackupLine::Tune { archive, job, starred, tune } => {
                let entry = StoredEntry::Tune(tune.try_into()?);
                self.entry(BackedUp { archive: archive.try_into()?, job, starred, entry })?
            }
            BackupLine::TunefinchBackup { .. } => {
                return Err(Invalid("another backup starts here".into()));
            }
            BackupLine::End(said) => return self.end(said).map(|()| None),
        };
        Ok(Some(item))
    }

    fn job(&mut self, job: JobRecord) -> Result<Item, Invalid> {
        decode_options(&job.spec.options)?;
        let least_id = self.archives.last_key_value().map_or(1, |(last, _)| last + 1);
        if !(least_id..MAX_JOB_ID).contains(&job.id) {
            return Err(Invalid("the job is malformed or out of order".into()));
        }
        self.archives.insert(job.id, job.spec.archive.clone());
        Ok(Item::Job(Box::new(job)))
    }

    fn entry(&mut self, backed_up: BackedUp) -> Result<Item, Invalid> {
        let BackedUp { archive, job, entry, .. } = &backed_up;
        if !entry.is_well_formed() {
            let id = entry.id();
            return Err(Invalid(format!("entry {id} is malformed, or does not match its id")));
        }
        let own = self.archives.entry(*job).or_insert_with(|| archive.clone());
        if own != archive || !(1..MAX_JOB_ID).contains(job) {
            return Err(Invalid(format!("job {job} is not one of archive '{archive}'")));
        }
        Ok(Item::Entry(Box::new(backed_up)))
    }

    fn end(&mut self, said: Counts) -> Result<(), Invalid> {
        if said != self.counts {
            return Err(Invalid("it holds other numbers of things than its last line says".into()));
        }
        // Reading on to the end is what makes gzip compare its checksum.
        match self.next_line()? {
            Some(_) => Err(Invalid("more follows the last line".into())),
            None => Ok(()),
        }
    }
}

fn style(name: Name, listed_as: ContentHash, file: &[u8]) -> Result<Item, Invalid> {
    if ContentHash::of(file) != listed_as {
        return Err(Invalid(format!("style '{name}' does not match its hash")));
    }
    Ok(Item::Style { name, listed_as, file: style_file::upgrade(file)?.into() })
}
