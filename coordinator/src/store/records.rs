//! Reads and writes the store's records.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use prost::Message;
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{ArchiveSize, EntryId, JobId, JobRecord, Name};
use tunefinch_proto::{Invalid, records, wire};
use tunefinch_sound::ctrnn::Network;

use super::keys::{
    CHECKPOINT, FAVOURITE, JOB, NETWORKS, PROFILES, STYLE, TUNE, check_position, key,
    last_number_in, name_in,
};
use super::pages::{Pages, Record};
use super::{Blobs, StoreError};
use crate::Catalog;
use crate::scheduler::{Change, Checkpoints};

/// Sounds to a record: enough to be cheap to write, few enough that one is cheap to read.
const PACK: usize = 32;

/// The records of one commit, by key. `None` removes every record whose key starts so.
type Writes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

fn decode<R: Message + Default>(bytes: &[u8]) -> Result<R, StoreError> {
    Ok(R::decode(bytes).map_err(Invalid::from)?)
}

/// Clones share one database. Only one thread may write.
#[derive(Clone)]
pub struct Store {
    pages: Pages,
    pub blobs: Blobs,
}

/// A whole entry.
#[derive(Clone, Debug, PartialEq)]
pub enum StoredEntry {
    Sound(Sound),
    Tune(ComposedTune),
}

impl StoredEntry {
    /// The hash of its network or melody, as it was stored.
    pub fn id(&self) -> EntryId {
        match self {
            Self::Sound(sound) => sound.profile.id,
            Self::Tune(tune) => tune.id,
        }
    }

    /// Whether its numbers are finite, and a sound's id is that of its network.
    pub fn is_well_formed(&self) -> bool {
        match self {
            Self::Sound(sound) => sound.is_well_formed(),
            Self::Tune(tune) => tune.is_well_formed(),
        }
    }
}

impl Store {
    pub(super) fn new(pages: Pages, blobs: Blobs) -> Self {
        Self { pages, blobs }
    }

    /// All but the networks and the checkpoints, which are read when they are needed.
    pub fn load(&self) -> Result<(Catalog, Vec<JobRecord>), StoreError> {
        let mut catalog = Catalog::default();
        for record in self.pages.with_prefix(&[PROFILES]) {
            let (key, value) = record?;
            let archive = catalog.archive_mut(&name_in(&key)?);
            check_position(&key, archive.sounds().len())?;
            let records::ProfilePack { job, profiles } = decode(&value)?;
            for profile in profiles {
                archive.load_sound(job, profile.try_into()?);
            }
        }
        for size in catalog.sizes() {
            catalog.archive_mut(&size.name).index_ids();
        }
        for record in self.pages.with_prefix(&[TUNE]) {
            let (key, value) = record?;
            let archive = catalog.archive_mut(&name_in(&key)?);
            check_position(&key, archive.tunes().len() as u32)?;
            let records::TuneEntry { job, tune } = decode(&value)?;
            archive.push_tune(job, tune.try_into()?);
        }
        for record in self.pages.with_prefix(&[STYLE]) {
            let (key, value) = record?;
            let records::StyleName { blob } = decode(&value)?;
            catalog.styles.insert(name_in(&key)?, blob.parse().map_err(Invalid::from)?);
        }
        for record in self.pages.with_prefix(&[FAVOURITE]) {
            let records::Star { id } = decode(&record?.1)?;
            catalog.stars.insert(EntryId::from_bits(id));
        }
        Ok((catalog, self.jobs_under(&[JOB]).collect::<Result<_, _>>()?))
    }

    /// A job as it was last committed.
    pub fn job(&self, id: JobId) -> Result<Option<JobRecord>, StoreError> {
        self.jobs_under(&key(JOB, None, &[id])).next().transpose()
    }

    fn jobs_under(&self, prefix: &[u8]) -> impl Iterator<Item = Result<JobRecord, StoreError>> {
        let records = self.pages.with_prefix(prefix);
        records.map(|record| Ok(decode::<records::Job>(&record?.1)?.try_into()?))
    }

    /// What the next task of each of a job's islands starts from.
    pub fn checkpoints(&self, job: JobId) -> Result<Checkpoints, StoreError> {
        let mut checkpoints = Checkpoints::new();
        for record in self.pages.with_prefix(&key(CHECKPOINT, None, &[job])) {
            let (key, value) = record?;
            let checkpoint: records::Checkpoint = decode(&value)?;
            checkpoints.insert(last_number_in(&key), Arc::new(checkpoint.into()));
        }
        Ok(checkpoints)
    }

    /// Writes all of `changes` or none, and returns once they would survive a power loss.
    pub fn write(&self, changes: Vec<Change>) -> Result<(), StoreError> {
        let mut writes = Writes::new();
        let mut dropped_blobs = Vec::new();
        for change in changes {
            match change {
                Change::Job(job) => {
                    put(&mut writes, key(JOB, None, &[job.id]), records::Job::from(&*job));
                }
                Change::Checkpoint { job, island, checkpoint } => {
                    let record = records::Checkpoint::from(&*checkpoint);
                    put(&mut writes, key(CHECKPOINT, None, &[job, island]), record);
                }
                Change::DropBlob(hash) => dropped_blobs.push(hash),
                Change::DropCheckpoints(job) => {
                    let prefix = key(CHECKPOINT, None, &[job]);
                    writes.retain(|key, _| !key.starts_with(&prefix));
                    writes.insert(prefix, None);
                }
                Change::Sounds { archive, first, job, sounds } => {
                    put_sounds(&mut writes, &archive, first, job, &sounds);
                }
                Change::Tune { archive, position, job, tune } => {
                    let record = records::TuneEntry { job, tune: (*tune).into() };
                    put(&mut writes, key(TUNE, Some(&archive), &[position.into()]), record);
                }
                Change::Style { name, hash } => {
                    let record = hash.map(|hash| records::StyleName { blob: hash.to_string() });
                    let value = record.map(|record| record.encode_to_vec());
                    writes.insert(key(STYLE, Some(&name), &[]), value);
                }
                Change::Star { id, starred } => {
                    let value = starred.then(|| records::Star { id: id.bits() }.encode_to_vec());
                    writes.insert(key(FAVOURITE, None, &[id.bits()]), value);
                }
            }
        }
        self.pages.write(writes)?;
        for hash in dropped_blobs {
            self.blobs.remove(hash);
        }
        Ok(())
    }

    /// The network of the sound at `position`.
    pub fn network(&self, archive: &Name, position: u32) -> Result<Network, StoreError> {
        let [earliest, last] = [position.saturating_sub(PACK as u32), position]
            .map(|at| key(NETWORKS, Some(archive), &[at.into()]));
        let missing = || {
            StoreError::Damaged(format!(
                "the network of sound {position} in archive '{archive}' is missing"
            ))
        };
        let (key, value) = self.pages.last_between(&earliest, &last)?.ok_or_else(missing)?;
        let records::NetworkPack { networks } = decode(&value)?;
        let index = u64::from(position) - last_number_in(&key);
        Ok(networks.into_iter().nth(index as usize).ok_or_else(missing)?.try_into()?)
    }

    /// The packs that start in `from..until`, as they are stored, up to about `most_bytes` of them.
    pub fn packs(
        &self,
        archive: &Name,
        from: u32,
        until: u32,
        most_bytes: usize,
    ) -> Result<Vec<wire::SoundPack>, StoreError> {
        let mut packs = Vec::new();
        let mut bytes = 0;
        for pack in self.keyed_packs(archive, from..until.max(from)) {
            let (_, pack) = pack?;
            bytes += pack.profiles.len() + pack.networks.len();
            packs.push(pack);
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

    fn keyed_packs(
        &self,
        archive: &Name,
        starts: Range<u32>,
    ) -> impl Iterator<Item = Result<(Vec<u8>, wire::SoundPack), StoreError>> + use<> {
        let [profiles, networks] =
            [PROFILES, NETWORKS].map(|kind| self.numbered(kind, archive, &starts));
        profiles.zip(networks).map(|(profiles, networks)| {
            let (key, profiles) = profiles?;
            Ok((key, wire::SoundPack { profiles, networks: networks?.1 }))
        })
    }

    /// Reads the entries that `size` counts back from the disk, in order, each with its job.
    pub fn read_entries<E: From<StoreError>>(
        &self,
        size: &ArchiveSize,
        mut visit: impl FnMut(JobId, StoredEntry) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut sounds = 0;
        for pack in self.keyed_packs(&size.name, 0..size.sounds) {
            let (key, pack) = pack?;
            check_position(&key, sounds)?;
            let profiles: records::ProfilePack = decode(&pack.profiles)?;
            let job = profiles.job;
            for sound in profiles.into_sounds(decode(&pack.networks)?).map_err(StoreError::from)? {
                visit(job, StoredEntry::Sound(sound))?;
                sounds += 1;
            }
        }
        let mut tunes = 0;
        for record in self.numbered(TUNE, &size.name, &(0..size.tunes)) {
            let (key, value) = record?;
            check_position(&key, tunes)?;
            let records::TuneEntry { job, tune } = decode(&value)?;
            visit(job, StoredEntry::Tune(tune.try_into().map_err(StoreError::from)?))?;
            tunes += 1;
        }
        if sounds != size.sounds || tunes != size.tunes {
            let reason = format!("archive '{}' lacks its last entries", size.name);
            return Err(StoreError::Damaged(reason).into());
        }
        Ok(())
    }
}

fn put(writes: &mut Writes, key: Vec<u8>, record: impl Message) {
    writes.insert(key, Some(record.encode_to_vec()));
}

fn put_sounds(writes: &mut Writes, archive: &Name, first: u32, job: JobId, sounds: &[Sound]) {
    for (pack, first) in sounds.chunks(PACK).zip((u64::from(first)..).step_by(PACK)) {
        let profiles = pack.iter().map(|sound| (&sound.profile).into()).collect();
        let networks = pack.iter().map(|sound| (&sound.network).into()).collect();
        put(writes, key(PROFILES, Some(archive), &[first]), records::ProfilePack { job, profiles });
        put(writes, key(NETWORKS, Some(archive), &[first]), records::NetworkPack { networks });
    }
}
