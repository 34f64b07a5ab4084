//! What the coordinator keeps on disk: records in sled, and large values as files.

mod blobs;
mod error;
mod keys;
mod pages;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use serde::de::DeserializeOwned;
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{EntryId, JobId, Name};
use tunefinch_proto::codec::{self, encode};
use tunefinch_proto::{ArchiveSize, ProfilePack};
use tunefinch_sound::ctrnn::Network;

pub use blobs::Blobs;
pub use error::StoreError;

use self::keys::{
    CHECKPOINT, FAVOURITE, JOB, NETWORKS, PROFILES, STYLE, TUNE, check_position, key,
    last_number_in, name_in,
};
use self::pages::{Pages, Record};
use crate::Catalog;
use crate::home::write_durably;
use crate::scheduler::{Change, Checkpoints, JobRecord};

/// sled opens a folder of another version as empty, so we keep a marker of our own.
const FORMAT: &str = "1";
/// Sounds to a record: enough to be cheap to write, few enough that one is cheap to read.
const PACK: usize = 32;

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, StoreError> {
    codec::decode(bytes).map_err(|error| StoreError::Damaged(error.to_string()))
}

/// Clones share one database. Only one thread may write.
#[derive(Clone)]
pub struct Store {
    pages: Pages,
    pub blobs: Blobs,
}

/// A whole entry.
pub enum Stored {
    Sound(Sound),
    Tune(ComposedTune),
}

impl Stored {
    pub fn id(&self) -> EntryId {
        match self {
            Self::Sound(sound) => sound.profile.id,
            Self::Tune(tune) => tune.id,
        }
    }

    pub fn is_well_formed(&self) -> bool {
        match self {
            Self::Sound(sound) => sound.is_well_formed(),
            Self::Tune(tune) => tune.is_well_formed(),
        }
    }
}

/// A pack's profiles and networks, as they are stored.
pub type RawPack = (Vec<u8>, Vec<u8>);

impl Store {
    /// Whether `home` has a store yet. It only reads, so a store of another format is left as it is.
    pub fn check_format(home: &Path) -> Result<bool, StoreError> {
        match fs::read_to_string(home.join("format")) {
            Ok(found) if found.trim() == FORMAT => Ok(true),
            Ok(found) => Err(StoreError::Format {
                home: home.to_owned(),
                found: found.trim().chars().take(20).collect(),
            }),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(false)
            }
            Err(error) => Err(error.into()),
        }
    }

    pub fn open(home: &Path) -> Result<Self, StoreError> {
        if !Self::check_format(home)? {
            write_durably(&home.join("format"), format!("{FORMAT}\n").as_bytes())?;
        }
        Ok(Self {
            blobs: Blobs::open(home.join("blobs"))?,
            pages: Pages::open(&home.join("store"))?,
        })
    }

    pub fn load(&self) -> Result<(Catalog, Vec<JobRecord>), StoreError> {
        let mut catalog = Catalog::default();
        for record in self.pages.with_prefix(&[PROFILES]) {
            let (key, value) = record?;
            let (shelf, ProfilePack { job, profiles }) =
                (catalog.shelf_mut(&name_in(&key)?), decode(&value)?);
            check_position(&key, shelf.sounds().len())?;
            profiles.into_iter().for_each(|profile| shelf.push_sound(job, profile));
        }
        for record in self.pages.with_prefix(&[TUNE]) {
            let (key, value) = record?;
            let (shelf, (job, tune)): (_, (JobId, ComposedTune)) =
                (catalog.shelf_mut(&name_in(&key)?), decode(&value)?);
            check_position(&key, shelf.tunes().len() as u32)?;
            shelf.push_tune(job, tune);
        }
        for record in self.pages.with_prefix(&[STYLE]) {
            let (key, value) = record?;
            catalog.styles.insert(name_in(&key)?, decode(&value)?);
        }
        for record in self.pages.with_prefix(&[FAVOURITE]) {
            catalog.stars.insert(decode(&record?.1)?);
        }
        let jobs = self.pages.with_prefix(&[JOB]).map(|record| decode(&record?.1));
        Ok((catalog, jobs.collect::<Result<_, _>>()?))
    }

    pub fn job(&self, id: JobId) -> Result<Option<JobRecord>, StoreError> {
        self.pages
            .with_prefix(&key(JOB, None, &[id]))
            .next()
            .map(|record| decode(&record?.1))
            .transpose()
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
                Change::Star { id, starred } => drop(
                    writes.insert(key(FAVOURITE, None, &[id.bits()]), starred.then(|| encode(&id))),
                ),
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
        let (mut packs, mut bytes) = (Vec::new(), 0);
        for pack in self.raw_packs(archive, from..until.max(from)) {
            let (profiles, networks) = pack?.1;
            bytes += profiles.len() + networks.len();
            packs.push((profiles, networks));
            if bytes >= most_bytes {
                break;
            }
        }
        Ok(packs)
    }

    fn numbered(
        &self,
        kind: u8,
        archive: &Name,
        positions: &Range<u32>,
    ) -> impl Iterator<Item = Result<Record, StoreError>> + use<> {
        let [start, end] =
            [positions.start, positions.end].map(|at| key(kind, Some(archive), &[at.into()]));
        self.pages.between(&start, &end)
    }

    /// Each with its key.
    fn raw_packs(
        &self,
        archive: &Name,
        starts: Range<u32>,
    ) -> impl Iterator<Item = Result<(Vec<u8>, RawPack), StoreError>> + use<> {
        let [profiles, networks] =
            [PROFILES, NETWORKS].map(|kind| self.numbered(kind, archive, &starts));
        profiles.zip(networks).map(|(profiles, networks)| {
            let (key, profiles) = profiles?;
            Ok((key, (profiles, networks?.1)))
        })
    }

    /// Reads the entries that `size` counts back from the disk, in order, each with its job.
    pub fn read_entries<E: From<StoreError>>(
        &self,
        size: &ArchiveSize,
        mut visit: impl FnMut(JobId, Stored) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut sounds, mut tunes) = (0, 0);
        for pack in self.raw_packs(&size.name, 0..size.sounds) {
            let (key, (profiles, networks)) = pack?;
            check_position(&key, sounds)?;
            let (ProfilePack { job, profiles }, networks) =
                (decode(&profiles)?, decode::<Vec<Network>>(&networks)?);
            for (profile, network) in profiles.into_iter().zip(networks) {
                visit(job, Stored::Sound(Sound { profile, network }))?;
                sounds += 1;
            }
        }
        for record in self.numbered(TUNE, &size.name, &(0..size.tunes)) {
            let (key, value) = record?;
            check_position(&key, tunes)?;
            let (job, tune) = decode(&value)?;
            visit(job, Stored::Tune(tune))?;
            tunes += 1;
        }
        if (sounds, tunes) != (size.sounds, size.tunes) {
            Err(StoreError::Damaged(format!("archive '{}' lacks its last entries", size.name)))?;
        }
        Ok(())
    }
}
