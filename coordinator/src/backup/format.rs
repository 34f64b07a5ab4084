//! The backup file, which is JSON Lines under gzip, and its reader. docs/backups.md describes it.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::{Profile, Sound};
use tunefinch_evolve::{ContentHash, JobId, JobSpec, Name};
use tunefinch_proto::{Inventory, MAX_BLOB_BYTES};
use tunefinch_sound::ctrnn::Network;

use super::BackupError;
use crate::scheduler::JobRecord;
use crate::store::Stored;

pub(super) const FORMAT: u32 = 1;
/// Room for the largest style in Base64.
const MAX_LINE_BYTES: u64 = 3 * MAX_BLOB_BYTES as u64 / 2;
/// Far beyond any real job's id, and far from overflowing when later ones count on from it.
const MAX_JOB_ID: JobId = 1 << 53;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    TunefinchBackup {
        format: u32,
    },
    Job(Box<JobRecord>),
    Style {
        name: Name,
        hash: ContentHash,
        #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
        file: Vec<u8>,
    },
    Sound {
        archive: Name,
        job: JobId,
        starred: bool,
        profile: Profile,
        network: Network,
    },
    Tune {
        archive: Name,
        job: JobId,
        starred: bool,
        tune: ComposedTune,
    },
    End(Inventory),
}

/// What a line adds to a store.
pub(super) enum Item {
    Job(Box<JobRecord>),
    Style(Name, ContentHash, Vec<u8>),
    Entry(Box<BackedUp>),
}

pub(super) struct BackedUp {
    pub archive: Name,
    pub job: JobId,
    pub starred: bool,
    pub entry: Stored,
}

fn to_base64<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&BASE64.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
    BASE64.decode(String::deserialize(from)?).map_err(de::Error::custom)
}

impl Line {
    pub fn count_in(&self, inventory: &mut Inventory) {
        match self {
            Self::Job(_) => inventory.jobs += 1,
            Self::Style { .. } => inventory.styles += 1,
            Self::Sound { .. } => inventory.sounds += 1,
            Self::Tune { .. } => inventory.tunes += 1,
            Self::TunefinchBackup { .. } | Self::End(_) => {}
        }
    }

    /// `jobs` are the id and archive of each that came before it.
    fn checked(self, jobs: &mut BTreeSet<(JobId, Name)>) -> Result<Item, String> {
        let (archive, job, starred, entry) = match self {
            Self::Job(job) => {
                let spec = &job.spec;
                JobSpec::new(
                    spec.work.clone(),
                    spec.seed,
                    spec.archive.clone(),
                    Some(spec.islands.max(1)),
                )
                .map_err(|error| error.to_string())?;
                if spec.islands == 0
                    || !(jobs.last().map_or(1, |(last, _)| last + 1)..MAX_JOB_ID).contains(&job.id)
                {
                    return Err("the job is malformed or out of order".into());
                }
                jobs.insert((job.id, spec.archive.clone()));
                return Ok(Item::Job(job));
            }
            Self::Style { name, hash, file } if ContentHash::of(&file) == hash => {
                return Ok(Item::Style(name, hash, file));
            }
            Self::Style { name, .. } => {
                return Err(format!("style '{name}' does not match its hash"));
            }
            Self::Sound { archive, job, starred, profile, network } => {
                (archive, job, starred, Stored::Sound(Sound { profile, network }))
            }
            Self::Tune { archive, job, starred, tune } => {
                (archive, job, starred, Stored::Tune(tune))
            }
            Self::TunefinchBackup { .. } => return Err("another backup starts here".into()),
            Self::End(_) => {
                return Err("it holds other numbers of things than its last line says".into());
            }
        };
        if !entry.is_well_formed() {
            return Err(format!("entry {} is malformed, or does not match its id", entry.id()));
        }
        if !jobs.contains(&(job, archive.clone())) {
            return Err(format!("job {job} of archive '{archive}' is missing"));
        }
        Ok(Item::Entry(Box::new(BackedUp { archive, job, starred, entry })))
    }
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
    let (mut text, mut bytes) =
        (BufReader::with_capacity(1 << 16, MultiGzDecoder::new(file)), Vec::new());
    let mut next_line = || {
        bytes.clear();
        let length = text
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut bytes)
            .map_err(|error| error.to_string())?;
        let parsed = (length > 0).then(|| serde_json::from_slice::<Line>(&bytes)).transpose();
        parsed.map_err(|error| error.to_string().chars().take(200).collect::<String>())
    };
    match next_line() {
        Ok(Some(Line::TunefinchBackup { format: FORMAT })) => {}
        Ok(Some(Line::TunefinchBackup { format })) => return Err(BackupError::Format(format)),
        _ => return Err(BackupError::Foreign),
    }
    let (mut held, mut jobs, mut number) = (Inventory::default(), BTreeSet::new(), 1);
    loop {
        number += 1;
        let damaged = |reason: String| BackupError::Damaged { line: number, reason };
        match next_line().map_err(damaged)?.ok_or_else(|| damaged("it is cut short".into()))? {
            // Reading on to the end is what makes gzip compare its checksum.
            Line::End(said) if said == held => {
                return next_line()
                    .map_err(damaged)?
                    .map_or(Ok(held), |_| Err(damaged("more follows the last line".into())));
            }
            line => {
                line.count_in(&mut held);
                take(line.checked(&mut jobs).map_err(damaged)?)?;
            }
        }
    }
}
