//! Turns the scheduler's changes into one commit.

use prost::Message;
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{ContentHash, JobId, Name};
use tunefinch_proto::records::{self, NetworkPack, ProfilePack};

use super::contents::Contents;
use super::keys::{
    ANCESTOR, CHECKPOINT, COUNTERS, FAVOURITE, JOB, NETWORKS, PROFILES, STYLE, TUNE, key,
};
use super::pages::{Pages, Writes};
use super::reading::{PACK, lacks, pack_holding};
use super::{Store, StoreError};
use crate::scheduler::Change;

impl Store {
    /// Writes all of `changes` or none, and returns once they would survive a power loss.
    pub fn write(&self, changes: Vec<Change>) -> Result<(), StoreError> {
        let pages = self.pages()?;
        let mut batch = Batch { pages: &pages, writes: Writes::new(), dropped_blobs: Vec::new() };
        for change in changes {
            self.noting_damage(batch.add(change, &mut self.contents()))?;
        }
        let commits = self.noting_damage(pages.write(batch.writes))?;
        self.check_in_place()?;
        let acknowledged = self.contents().acknowledged(commits);
        self.ledger().write(acknowledged)?;
        for hash in batch.dropped_blobs {
            self.blobs.remove(hash);
        }
        Ok(())
    }
}

struct Batch<'a> {
    pages: &'a Pages,
    writes: Writes,
    dropped_blobs: Vec<ContentHash>,
}

impl Batch<'_> {
    fn add(&mut self, change: Change, contents: &mut Contents) -> Result<(), StoreError> {
        match change {
            Change::Job(job) => {
                contents.jobs.insert(job.id);
                self.put(key(JOB, None, &[job.id]), records::Job::from(&*job));
            }
            Change::DropJob(id) => {
                contents.jobs.remove(&id);
                self.remove(key(JOB, None, &[id]));
            }
            Change::Checkpoint { job, island, checkpoint } => {
                let record = records::Checkpoint::from(&*checkpoint);
                self.put(key(CHECKPOINT, None, &[job, island]), record);
            }
            Change::DropCheckpoints(job) => {
                let prefix = key(CHECKPOINT, None, &[job]);
                self.writes.retain(|key, _| !key.starts_with(&prefix));
                self.remove(prefix);
            }
            Change::DropBlob(hash) => self.dropped_blobs.push(hash),
            Change::Sounds { archive, job, sounds } => {
                let numbers = contents.sounds.entry(archive.clone()).or_default();
                let first = numbers.next();
                numbers.extend(first, sounds.len());
                self.put_sounds(&archive, first, job, &sounds);
            }
            Change::Tune { archive, job, tune } => {
                let numbers = contents.tunes.entry(archive.clone()).or_default();
                let number = numbers.next();
                numbers.extend(number, 1);
                let record = records::TuneEntry { job, tune: (*tune).into() };
                self.put(key(TUNE, Some(&archive), &[number]), record);
            }
            Change::DropEntries { archive, sounds, tunes } => {
                for number in contents.tunes.entry(archive.clone()).or_default().remove(&tunes) {
                    self.remove(key(TUNE, Some(&archive), &[number]));
                }
                let numbers = contents.sounds.entry(archive.clone()).or_default().remove(&sounds);
                self.remove_sounds(&archive, &numbers)?;
            }
            Change::Style { name, hash: Some(hash) } => {
                let record = records::StyleName { blob: hash.to_string() };
                self.put(key(STYLE, Some(&name), &[]), record);
                contents.styles.insert(name, hash);
            }
            Change::Style { name, hash: None } => {
                self.remove(key(STYLE, Some(&name), &[]));
                contents.styles.remove(&name);
            }
            Change::Star { id, starred } => {
                let id = id.bits();
                self.set(key(FAVOURITE, None, &[id]), starred.then_some(records::Star { id }));
            }
            Change::Ancestor { id, job, is_marked } => {
                let id = id.bits();
                let record = is_marked.then_some(records::Ancestor { id, job });
                self.set(key(ANCESTOR, None, &[id, job]), record);
            }
            Change::Counters(counters) => self.put(key(COUNTERS, None, &[]), counters),
        }
        Ok(())
    }

    fn set(&mut self, key: Vec<u8>, record: Option<impl Message>) {
        self.writes.insert(key, record.map(|record| record.encode_to_vec()));
    }

    fn put(&mut self, key: Vec<u8>, record: impl Message) {
        self.set(key, Some(record));
    }

    fn remove(&mut self, key: Vec<u8>) {
        self.writes.insert(key, None);
    }

    fn put_pack(&mut self, archive: &Name, first: u64, sounds: ProfilePack, networks: NetworkPack) {
        self.put(key(PROFILES, Some(archive), &[first]), sounds);
        self.put(key(NETWORKS, Some(archive), &[first]), networks);
    }

    fn put_sounds(&mut self, archive: &Name, first: u64, job: JobId, sounds: &[Sound]) {
        for (pack, first) in sounds.chunks(PACK).zip((first..).step_by(PACK)) {
            let profiles = pack.iter().map(|sound| (&sound.profile).into()).collect();
            let networks = pack.iter().map(|sound| (&sound.network).into()).collect();
            self.put_pack(archive, first, ProfilePack { job, profiles }, NetworkPack { networks });
        }
    }

    /// `numbers` ascend. Each run of sounds that stays in a pack becomes a pack of its own.
    fn remove_sounds(&mut self, archive: &Name, mut numbers: &[u64]) -> Result<(), StoreError> {
        while let Some(&number) = numbers.first() {
            let (first, ProfilePack { job, profiles }) =
                pack_holding(self.pages, PROFILES, archive, number)?;
            let end = first + profiles.len() as u64;
            let (going, later) = numbers.split_at(numbers.partition_point(|&other| other < end));
            numbers = later;
            for kind in [PROFILES, NETWORKS] {
                self.remove(key(kind, Some(archive), &[first]));
            }
            if going.len() == profiles.len() {
                continue;
            }
            let (_, NetworkPack { networks }) = pack_holding(self.pages, NETWORKS, archive, first)?;
            if going.is_empty() || networks.len() != profiles.len() {
                return Err(lacks(archive));
            }
            let mut start = 0;
            for gap in going.iter().chain([&end]).map(|number| (number - first) as usize) {
                if start < gap {
                    let profiles = ProfilePack { job, profiles: profiles[start..gap].to_vec() };
                    let networks = NetworkPack { networks: networks[start..gap].to_vec() };
                    self.put_pack(archive, first + start as u64, profiles, networks);
                }
                start = gap + 1;
            }
        }
        Ok(())
    }
}
