//! What the coordinator keeps on disk: records in sled, and large values as files.

mod blobs;
mod pages;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde::de::DeserializeOwned;
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::{JobId, Name};
use tunefinch_proto::ProfilePack;
use tunefinch_proto::codec::{self, encode};
use tunefinch_sound::ctrnn::Network;

pub use blobs::Blobs;

use self::pages::Pages;
use crate::Catalog;
use crate::home::write_durably;
use crate::scheduler::{Change, Checkpoints, JobRecord};

/// sled opens a folder of another version as empty, so we keep a marker of our own.
const FORMAT: &str = "1";
/// Sounds to a record: enough to be cheap to write, few enough that one is cheap to read.
const PACK: usize = 32;

// Keys are one of these, a name and a zero byte if the record has one, then big-endian numbers.
const JOB: u8 = b'j';
const CHECKPOINT: u8 = b'c';
const PROFILES: u8 = b'p';
const NETWORKS: u8 = b'n';
const TUNE: u8 = b't';
const STYLE: u8 = b's';

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store failed: {0}")]
    Io(#[from] io::Error),
    #[error("the store failed: {0}")]
    Sled(#[from] sled::Error),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("{} has store format '{found}', and this release reads format {FORMAT}; it is left untouched", home.display())]
    Format { home: PathBuf, found: String },
}

fn key(kind: u8, name: Option<&Name>, numbers: &[u64]) -> Vec<u8> {
    let name = name.into_iter().flat_map(|name| name.as_str().bytes().chain([0]));
    [kind]
        .into_iter()
        .chain(name)
        .chain(numbers.iter().flat_map(|number| number.to_be_bytes()))
        .collect()
}

fn name_in(key: &[u8]) -> Result<Name, StoreError> {
    let name = key[1..].split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(name)
        .parse()
        .map_err(|_| StoreError::Damaged("a key has no name".into()))
}

fn last_number_in(key: &[u8]) -> u64 {
    key.last_chunk().copied().map_or(0, u64::from_be_bytes)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, StoreError> {
    codec::decode(bytes).map_err(|error| StoreError::Damaged(error.to_string()))
}

/// Clones share one database. Only one thread may write.
#[derive(Clone)]
pub struct Store {
    pages: Pages,
    pub blobs: Blobs,
}

/// A pack's profiles and networks, as they are stored.
pub type RawPack = (Vec<u8>, Vec<u8>);

impl Store {
    pub fn open(home: &Path) -> Result<Self, StoreError> {
        let marker = home.join("format");
        match fs::read_to_string(&marker) {
            Ok(found) if found.trim() == FORMAT => {}
            Ok(found) => {
                return Err(StoreError::Format {
                    home: home.to_owned(),
                    found: found.trim().chars().take(20).collect(),
                });
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                write_durably(&marker, format!("{FORMAT}\n").as_bytes())?
            }
            Err(error) => return Err(error.into()),
        }
        Ok(Self {
            blobs: Blobs::open(home.join("blobs"))?,
            pages: Pages::open(&home.join("store"))?,
        })
    }

    pub fn load(&self) -> Result<(Catalog, Vec<JobRecord>), StoreError> {
        let mut catalog = Catalog::default();
        let gap = |key: &[u8]| {
            StoreError::Damaged(format!(
                "entries before number {} are missing",
                last_number_in(key)
            ))
        };
        for record in self.pages.with_prefix(&[PROFILES]) {
            let (key, value) = record?;
            let (shelf, ProfilePack { job, profiles }) =
                (catalog.shelf_mut(&name_in(&key)?), decode(&value)?);
            if last_number_in(&key) != u64::from(shelf.sounds().len()) {
                return Err(gap(&key));
            }
            profiles.into_iter().for_each(|profile| shelf.push_sound(job, profile));
        }
        for record in self.pages.with_prefix(&[TUNE]) {
            let (key, value) = record?;
            let (shelf, (job, tune)): (_, (JobId, ComposedTune)) =
                (catalog.shelf_mut(&name_in(&key)?), decode(&value)?);
            if last_number_in(&key) != shelf.tunes().len() as u64 {
                return Err(gap(&key));
            }
            shelf.push_tune(job, tune);
        }
        for record in self.pages.with_prefix(&[STYLE]) {
            let (key, value) = record?;
            catalog.styles.insert(name_in(&key)?, decode(&value)?);
        }
        let jobs = self.pages.with_prefix(&[JOB]).map(|record| decode(&record?.1));
        Ok((catalog, jobs.collect::<Result<_, _>>()?))
    }

    pub fn checkpoints(&self, job: JobId) -> Result<Checkpoints, StoreError> {
        let records = self.pages.with_prefix(&key(CHECKPOINT, None, &[job]));
        records
            .map(|record| {
                record
                    .and_then(|(key, value)| Ok((last_number_in(&key), Arc::new(decode(&value)?))))
            })
            .collect()
    }

    /// Writes all of `changes` or none, and returns once they would survive a power loss.
    pub fn write(&self, changes: Vec<Change>) -> Result<(), StoreError> {
        let (mut writes, mut dropped) = (BTreeMap::new(), Vec::new());
        for change in changes {
            match change {
                Change::Job(record) => {
                    drop(writes.insert(key(JOB, None, &[record.id]), Some(encode(&record))))
                }
                Change::Checkpoint { job, island, checkpoint } => drop(
                    writes.insert(key(CHECKPOINT, None, &[job, island]), Some(encode(&checkpoint))),
                ),
                Change::DropBlob(hash) => dropped.push(hash),
                Change::DropCheckpoints(job) => {
                    let prefix = key(CHECKPOINT, None, &[job]);
                    writes.retain(|key: &Vec<u8>, _| !key.starts_with(&prefix));
                    writes.insert(prefix, None);
                }
                Change::Sounds { archive, first, job, sounds } => {
                    for (pack, first) in sounds.chunks(PACK).zip((u64::from(first)..).step_by(PACK))
                    {
                        let profiles = pack.iter().map(|sound| sound.profile.clone()).collect();
                        let networks: Vec<&Network> =
                            pack.iter().map(|sound| &sound.network).collect();
                        writes.insert(
                            key(PROFILES, Some(&archive), &[first]),
                            Some(encode(&ProfilePack { job, profiles })),
                        );
                        writes.insert(
                            key(NETWORKS, Some(&archive), &[first]),
                            Some(encode(&networks)),
                        );
                    }
                }
                Change::Tune { archive, position, job, tune } => drop(writes.insert(
                    key(TUNE, Some(&archive), &[position.into()]),
                    Some(encode(&(job, tune))),
                )),
                Change::Style { name, hash } => {
                    drop(writes.insert(key(STYLE, Some(&name), &[]), hash.as_ref().map(encode)))
                }
            }
        }
        self.pages.write(writes)?;
        dropped.into_iter().for_each(|hash| self.blobs.remove(hash));
        Ok(())
    }

    pub fn network(&self, archive: &Name, position: u32) -> Result<Network, StoreError> {
        let [earliest, last] = [position.saturating_sub(PACK as u32), position]
            .map(|at| key(NETWORKS, Some(archive), &[at.into()]));
        let missing = || {
            StoreError::Damaged(format!(
                "the network of sound {position} in archive '{archive}' is missing"
            ))
        };
        let (key, value) = self.pages.last_between(&earliest, &last)?.ok_or_else(missing)?;
        let networks: Vec<Network> = decode(&value)?;
        networks
            .into_iter()
            .nth((u64::from(position) - last_number_in(&key)) as usize)
            .ok_or_else(missing)
    }

    /// The packs that start in `from..until`, up to about `most_bytes` of them.
    pub fn packs(
        &self,
        archive: &Name,
        from: u32,
        until: u32,
        most_bytes: usize,
    ) -> Result<Vec<RawPack>, StoreError> {
        let records = |kind: u8| {
            self.pages.between(
                &key(kind, Some(archive), &[from.into()]),
                &key(kind, Some(archive), &[until.max(from).into()]),
            )
        };
        let (mut packs, mut bytes) = (Vec::new(), 0);
        for (profiles, networks) in records(PROFILES).zip(records(NETWORKS)) {
            let (profiles, networks) = (profiles?.1, networks?.1);
            bytes += profiles.len() + networks.len();
            packs.push((profiles, networks));
            if bytes >= most_bytes {
                break;
            }
        }
        Ok(packs)
    }
}
