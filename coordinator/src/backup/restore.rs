//! Adds to a store what a backup holds and it lacks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Seek;

use tokio::runtime::Handle;
use tunefinch_evolve::novelty::{FeatureSet, Sound};
use tunefinch_evolve::{ContentHash, Inventory, JobId, JobRecord, Name};

use super::BackupError;
use super::read::{BackedUp, Item, read};
use crate::scheduler::{Finds, Scheduler};
use crate::scheduler_thread::SchedulerThread;
use crate::store::{Store, StoredEntry};
use crate::{Refusal, StoreError};

/// Entries to a commit: few enough that running jobs hardly notice.
const BATCH: usize = 4096;

/// All of a backup that could clash with what the store holds.
#[derive(Default)]
struct Outline {
    jobs: Vec<JobRecord>,
    finds: Finds,
    styles: Vec<(Name, ContentHash)>,
    /// How each archive's sounds were measured.
    features: BTreeMap<Name, FeatureSet>,
}

/// Returns what was added. It blocks, and adds nothing unless the file is whole and nothing in it
/// clashes. If it is cut off after that, running it again completes it.
pub(crate) fn restore(
    mut file: File,
    only: Option<&Name>,
    replace_styles: bool,
    scheduler: &SchedulerThread,
    store: &Store,
) -> Result<Inventory, BackupError> {
    file.rewind().map_err(StoreError::from)?;
    let outline = Outline::read(&file, only, store)?;
    let jobs = outline.jobs.clone();
    let runtime = Handle::current();
    let begin = move |scheduler: &mut Scheduler| outline.restore(scheduler, replace_styles);
    let (ids, mut added) = runtime.block_on(scheduler.durably(begin))??;

    let mut commit = |batch: Vec<BackedUp>| {
        let add = move |scheduler: &mut Scheduler| restore_entries(scheduler, batch, added);
        added = runtime.block_on(scheduler.durably(add))?;
        Ok(())
    };
    let mut batch = Vec::new();
    file.rewind().map_err(StoreError::from)?;
    read(&file, |item| {
        if let Item::Entry(backed_up) = item
            && let Some(&job) = ids.get(&backed_up.job)
        {
            batch.push(BackedUp { job, ..*backed_up });
        }
        if batch.len() == BATCH { commit(std::mem::take(&mut batch)) } else { Ok(()) }
    })?;
    commit(batch)?;

    let complete = move |scheduler: &mut Scheduler| {
        let restored = ids.values().copied().collect();
        for job in jobs {
            scheduler.complete_restore(ids[&job.id], job, &restored);
        }
    };
    runtime.block_on(scheduler.durably(complete))?;
    Ok(added)
}

impl Outline {
    fn read(file: &File, only: Option<&Name>, store: &Store) -> Result<Self, BackupError> {
        let is_wanted = |archive: &Name| only.is_none_or(|only| only == archive);
        let mut outline = Self::default();
        read(file, |item| {
            match item {
                Item::Job(job) if is_wanted(&job.spec.archive) => outline.jobs.push(*job),
                Item::Style { name, listed_as, file } => {
                    // Until it is named, it is only a file that the next sweep would remove.
                    let hash = store.blobs.put(&file).map_err(StoreError::from)?;
                    outline.add_style(name, listed_as, hash);
                }
                Item::Entry(backed_up) if is_wanted(&backed_up.archive) => {
                    let new = || (backed_up.archive.clone(), Vec::new());
                    let (_, ids) = outline.finds.entry(backed_up.job).or_insert_with(new);
                    ids.push(backed_up.entry.id());
                    if let StoredEntry::Sound(sound) = &backed_up.entry {
                        outline.features.entry(backed_up.archive).or_insert(sound.profile.kind());
                    }
                }
                Item::Job(_) | Item::Entry(_) => {}
            }
            Ok(())
        })?;
        match only {
            Some(name) if outline.jobs.is_empty() && outline.finds.is_empty() => {
                Err(Refusal::NoArchive(name.clone()).into())
            }
            _ => Ok(outline),
        }
    }

    /// A style of an earlier format has a new hash, which the job that made it must report.
    fn add_style(&mut self, name: Name, listed_as: ContentHash, hash: ContentHash) {
        for training in self.jobs.iter_mut().filter_map(|job| job.progress.training.as_mut()) {
            if training.blob == listed_as {
                training.blob = hash;
            }
        }
        self.styles.push((name, hash));
    }

    /// Returns each job's id here, and the jobs and styles added.
    fn restore(
        mut self,
        scheduler: &mut Scheduler,
        replace_styles: bool,
    ) -> Result<(BTreeMap<JobId, JobId>, Inventory), Refusal> {
        for (archive, features) in self.features {
            if !scheduler.suits(&archive, features) {
                return Err(Refusal::OtherMethodInBackup(archive));
            }
        }
        let own = |name: &Name| scheduler.catalog().style(name).ok();
        self.styles.retain(|(name, hash)| own(name) != Some(*hash));
        if !replace_styles {
            self.styles.iter().try_for_each(|(name, _)| scheduler.check_style_name(name))?;
        }
        let mut added = Inventory { styles: self.styles.len() as u64, ..Inventory::default() };
        for (name, hash) in self.styles {
            scheduler.name_style(name, hash, true)?;
        }
        let ids = scheduler.restore_jobs(&self.jobs, &self.finds, &mut added);
        Ok((ids, added))
    }
}

/// Returns `added` with these counted in.
fn restore_entries(
    scheduler: &mut Scheduler,
    batch: Vec<BackedUp>,
    mut added: Inventory,
) -> Inventory {
    let mut runs: Vec<(Name, JobId, Vec<Sound>)> = Vec::new();
    for BackedUp { archive, job, starred, entry } in batch {
        if starred {
            scheduler.star(entry.id(), true);
        }
        match (entry, runs.last_mut()) {
            (StoredEntry::Tune(tune), _) => {
                added.tunes += u64::from(scheduler.restore_tune(archive, job, tune));
            }
            (StoredEntry::Sound(sound), Some((own, of, run))) if *own == archive && *of == job => {
                run.push(sound)
            }
            (StoredEntry::Sound(sound), _) => runs.push((archive, job, vec![sound])),
        }
    }
    for (archive, job, sounds) in runs {
        added.sounds += scheduler.restore_sounds(archive, job, sounds);
    }
    added
}
