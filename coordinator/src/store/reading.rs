//! Reads the store's records.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use prost::Message;
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{ArchiveSize, EntryId, Inventory, JobId, JobRecord, Name};
use tunefinch_proto::{Invalid, records, wire};
use tunefinch_sound::ctrnn::Network;

use super::contents::Contents;
use super::keys::{
    ANCESTOR, CHECKPOINT, COUNTERS, FAVOURITE, JOB, NETWORKS, PROFILES, STYLE, TUNE, key,
    last_number_in, name_in,
};
use super::pages::{Pages, Record};
use super::{Store, StoreError};
use crate::Catalog;
use crate::scheduler::Checkpoints;

/// Sounds to a record: enough to be cheap to write, few enough that one is cheap to read.
pub(super) const PACK: usize = 32;

pub(super) fn decode<R: Message + Default>(bytes: &[u8]) -> Result<R, StoreError> {
    Ok(R::decode(bytes).map_err(Invalid::from)?)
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

    /// What its job's digest covers besides its id.
    pub fn text(&self) -> &str {
        match self {
            Self::Sound(_) => "",
            Self::Tune(tune) => &tune.abc,
        }
    }

    /// Adds one to the sounds or the tunes of `inventory`.
    pub fn count_in(&self, inventory: &mut Inventory) {
        match self {
            Self::Sound(_) => inventory.sounds += 1,
            Self::Tune(_) => inventory.tunes += 1,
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

/// All of a store but the networks and the checkpoints, which are read when they are needed.
#[derive(Default)]
pub(super) struct Loaded {
    pub catalog: Catalog,
    pub jobs: Vec<JobRecord>,
    pub contents: Contents,
}

impl Loaded {
    /// Fails unless each job has as many entries as its record says.
    pub fn from(pages: &Pages) -> Result<Self, StoreError> {
        let mut loaded = Self::default();
        let found = loaded.load_entries(pages)?;
        loaded.load_marks(pages)?;
        for record in pages.with_prefix(&[JOB]) {
            let job = read_job(&record?.1)?;
            if job.stored().count != found.get(&job.id).copied().unwrap_or(0) {
                return Err(StoreError::Damaged(format!("job {} lacks some entries", job.id)));
            }
            loaded.contents.jobs.insert(job.id);
            loaded.jobs.push(job);
        }
        Ok(loaded)
    }

    /// Returns how many each job has.
    fn load_entries(&mut self, pages: &Pages) -> Result<BTreeMap<JobId, u64>, StoreError> {
        let Self { catalog, contents, .. } = self;
        let mut found = BTreeMap::new();
        for record in pages.with_prefix(&[PROFILES]) {
            let (key, value) = record?;
            let name = name_in(&key)?;
            let records::ProfilePack { job, profiles } = decode(&value)?;
            *found.entry(job).or_default() += profiles.len() as u64;
            let archive = catalog.archive_mut(&name);
            contents.sounds.entry(name).or_default().extend(last_number_in(&key), profiles.len());
            for profile in profiles {
                archive.load_sound(job, profile.try_into()?);
            }
        }
        for size in catalog.sizes() {
            catalog.archive_mut(&size.name).index_ids();
        }
        for record in pages.with_prefix(&[TUNE]) {
            let (key, value) = record?;
            let name = name_in(&key)?;
            let (job, tune) = read_tune(&value)?;
            *found.entry(job).or_default() += 1;
            catalog.archive_mut(&name).push_tune(job, tune);
            contents.tunes.entry(name).or_default().extend(last_number_in(&key), 1);
        }
        Ok(found)
    }

    fn load_marks(&mut self, pages: &Pages) -> Result<(), StoreError> {
        let catalog = &mut self.catalog;
        for record in pages.with_prefix(&[STYLE]) {
            let (key, value) = record?;
            let records::StyleName { blob } = decode(&value)?;
            catalog.styles.insert(name_in(&key)?, blob.parse().map_err(Invalid::from)?);
        }
        self.contents.styles = catalog.styles.clone();
        for record in pages.with_prefix(&[FAVOURITE]) {
            let records::Star { id } = decode(&record?.1)?;
            catalog.stars.insert(EntryId::from_bits(id));
        }
        for record in pages.with_prefix(&[ANCESTOR]) {
            let records::Ancestor { id, job } = decode(&record?.1)?;
            catalog.ancestors.insert((EntryId::from_bits(id), job));
        }
        for record in pages.with_prefix(&[COUNTERS]) {
            catalog.counters = decode(&record?.1)?;
            catalog.removals_at_load = catalog.counters.removals;
        }
        Ok(())
    }
}

pub(super) fn read_job(value: &[u8]) -> Result<JobRecord, StoreError> {
    Ok(decode::<records::Job>(value)?.try_into()?)
}

pub(super) fn read_tune(value: &[u8]) -> Result<(JobId, ComposedTune), StoreError> {
    let records::TuneEntry { job, tune } = decode(value)?;
    Ok((job, tune.try_into()?))
}

pub(super) fn read_sounds(
    profiles: &[u8],
    networks: &[u8],
) -> Result<(JobId, Vec<Sound>), StoreError> {
    let profiles: records::ProfilePack = decode(profiles)?;
    Ok((profiles.job, profiles.into_sounds(decode(networks)?)?))
}

/// The pack of that kind which holds the sound of that `number`, and the number of its first.
pub(super) fn pack_holding<R: Message + Default>(
    pages: &Pages,
    kind: u8,
    archive: &Name,
    number: u64,
) -> Result<(u64, R), StoreError> {
    let [earliest, last] =
        [number.saturating_sub(PACK as u64), number].map(|at| key(kind, Some(archive), &[at]));
    let (key, value) = pages.last_between(&earliest, &last)?.ok_or_else(|| lacks(archive))?;
    Ok((last_number_in(&key), decode(&value)?))
}

pub(super) fn lacks(archive: &Name) -> StoreError {
    StoreError::Damaged(format!("archive '{archive}' lacks some entries"))
}

fn numbered(
    pages: &Pages,
    kind: u8,
    archive: &Name,
    numbers: &Range<u64>,
) -> impl Iterator<Item = Result<Record, StoreError>> + use<> {
    let [start, end] = [numbers.start, numbers.end].map(|at| key(kind, Some(archive), &[at]));
    pages.between(&start, &end)
}

impl Store {
    /// The catalog and the jobs, read from the disk again.
    pub fn load(&self) -> Result<(Catalog, Vec<JobRecord>), StoreError> {
        let Loaded { catalog, jobs, .. } = Loaded::from(&self.pages()?)?;
        Ok((catalog, jobs))
    }

    /// A job as it was last committed.
    pub fn job(&self, id: JobId) -> Result<Option<JobRecord>, StoreError> {
        let record = self.pages()?.with_prefix(&key(JOB, None, &[id])).next();
        record.map(|record| read_job(&self.noting_damage(record)?.1)).transpose()
    }

    /// What the next task of each of a job's islands starts from.
    pub fn checkpoints(&self, job: JobId) -> Result<Checkpoints, StoreError> {
        let mut checkpoints = Checkpoints::new();
        for record in self.pages()?.with_prefix(&key(CHECKPOINT, None, &[job])) {
            let (key, value) = self.noting_damage(record)?;
            let checkpoint: records::Checkpoint = decode(&value)?;
            checkpoints.insert(last_number_in(&key), Arc::new(checkpoint.into()));
        }
        Ok(checkpoints)
    }

    /// The network of the sound at `position`.
    pub fn network(&self, archive: &Name, position: u32) -> Result<Network, StoreError> {
        let number = self.sound_numbers(archive, position..position + 1).start;
        let (first, records::NetworkPack { networks }) =
            self.noting_damage(pack_holding(&self.pages()?, NETWORKS, archive, number))?;
        let network = networks.into_iter().nth((number - first) as usize);
        Ok(network.ok_or_else(|| lacks(archive))?.try_into()?)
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
        for pack in self.each_pack(archive, from..until)? {
            let pack = pack?;
            bytes += pack.profiles.len() + pack.networks.len();
            packs.push(pack);
            if bytes >= most_bytes {
                break;
            }
        }
        Ok(packs)
    }

    fn sound_numbers(&self, archive: &Name, positions: Range<u32>) -> Range<u64> {
        self.contents().sounds.get(archive).map_or(0..0, |numbers| numbers.spanning(positions))
    }

    fn each_pack(
        &self,
        archive: &Name,
        starts: Range<u32>,
    ) -> Result<impl Iterator<Item = Result<wire::SoundPack, StoreError>>, StoreError> {
        let pages = self.pages()?;
        let numbers = self.sound_numbers(archive, starts);
        let mut networks = numbered(&pages, NETWORKS, archive, &numbers);
        let mut pair = move |profiles: Result<Record, StoreError>| {
            let (key, profiles) = profiles?;
            match networks.next().transpose()? {
                Some((other, networks)) if other[1..] == key[1..] => {
                    Ok(wire::SoundPack { profiles, networks })
                }
                _ => Err(lacks(archive)),
            }
        };
        let profiles = numbered(&pages, PROFILES, archive, &numbers);
        Ok(profiles.map(move |profiles| self.noting_damage(pair(profiles))))
    }

    /// Reads the entries that `size` counts back from the disk, in order, each with its job.
    pub fn read_entries<E: From<StoreError>>(
        &self,
        size: &ArchiveSize,
        mut visit: impl FnMut(JobId, StoredEntry) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut entries = 0;
        for pack in self.each_pack(&size.name, 0..size.sounds)? {
            let pack = pack?;
            let (job, sounds) = read_sounds(&pack.profiles, &pack.networks)?;
            for sound in sounds {
                visit(job, StoredEntry::Sound(sound))?;
                entries += 1;
            }
        }
        let tunes = self.contents().tunes.get(&size.name).map(|all| all.spanning(0..size.tunes));
        for record in numbered(&self.pages()?, TUNE, &size.name, &tunes.unwrap_or_default()) {
            let (job, tune) = read_tune(&self.noting_damage(record)?.1)?;
            visit(job, StoredEntry::Tune(tune))?;
            entries += 1;
        }
        if entries != size.sounds + size.tunes {
            self.noting_damage(Err(lacks(&size.name)))?;
        }
        Ok(())
    }
}
