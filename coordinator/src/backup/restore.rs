//! Adds to a store what a backup holds and it lacks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Seek;

use tokio::runtime::Handle;
use tunefinch_evolve::novelty::FeatureSet;
use tunefinch_evolve::{ContentHash, JobId, Name};
use tunefinch_proto::Inventory;

use super::BackupError;
use super::format::{BackedUp, Item, read};
use crate::keeper::Keeper;
use crate::scheduler::{JobRecord, Scheduler};
use crate::store::{Store, Stored};
use crate::{Refusal, StoreError};

/// Entries to a commit: few enough that running jobs hardly notice.
const BATCH: usize = 4096;

/// All that could clash with what the store holds.
#[derive(Default)]
struct Outline {
    jobs: Vec<JobRecord>,
    styles: Vec<(Name, ContentHash)>,
    /// How each archive's sounds were measured.
    kinds: BTreeMap<Name, FeatureSet>,
}

/// Returns what was added. It blocks, and adds nothing unless the file is whole and nothing in it
/// clashes. If it is cut off after that, running it again completes it.
pub(crate) fn restore(
    mut file: File,
    only: Option<&Name>,
    replace_styles: bool,
    keeper: &Keeper,
    store: &Store,
) -> Result<Inventory, BackupError> {
    let is_wanted = |archive: &Name| only.is_none_or(|only| only == archive);
    let mut outline = Outline::default();
    file.rewind().map_err(StoreError::from)?;
    read(&file, |item| {
        match item {
            Item::Job(job) if is_wanted(&job.spec.archive) => outline.jobs.push(*job),
            Item::Style(name, hash, bytes) => {
                // Until it is named, it is only a file that the next sweep would remove.
                store.blobs.put(&bytes).map_err(StoreError::from)?;
                outline.styles.push((name, hash));
            }
            Item::Entry(backed_up) if is_wanted(&backed_up.archive) => {
                if let Stored::Sound(sound) = &backed_up.entry {
                    outline.kinds.entry(backed_up.archive).or_insert(sound.profile.kind());
                }
            }
            Item::Job(_) | Item::Entry(_) => {}
        }
        Ok(())
    })?;
    if let Some(name) = only.filter(|_| outline.jobs.is_empty()) {
        return Err(Refusal::NoArchive(name.clone()).into());
    }
    let runtime = Handle::current();
    let jobs = outline.jobs.clone();
    let (ids, mut added) = runtime
        .block_on(keeper.durably(move |scheduler| outline.adopt(scheduler, replace_styles)))??;

    let mut commit = |batch: Vec<BackedUp>| {
        added = runtime
            .block_on(keeper.durably(move |scheduler| adopt_entries(scheduler, batch, added)))?;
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
        jobs.into_iter().for_each(|job| scheduler.complete_adoption(ids[&job.id], job))
    };
    runtime.block_on(keeper.durably(complete))?;
    Ok(added)
}

impl Outline {
    /// Returns each job's id here, and the jobs and styles added.
    fn adopt(
        mut self,
        scheduler: &mut Scheduler,
        replace_styles: bool,
    ) -> Result<(BTreeMap<JobId, JobId>, Inventory), Refusal> {
        if let Some((archive, _)) =
            self.kinds.iter().find(|(archive, kind)| !scheduler.suits(archive, **kind))
        {
            return Err(Refusal::OtherMethodInBackup(archive.clone()));
        }
        let own = |name: &Name| scheduler.catalog().style(name).ok();
        self.styles.retain(|(name, hash)| own(name) != Some(*hash));
        if let Some((name, _)) =
            self.styles.iter().find(|(name, _)| own(name).is_some() && !replace_styles)
        {
            return Err(Refusal::StyleExists(name.clone()));
        }
        let styles = self.styles.len() as u64;
        self.styles
            .into_iter()
            .try_for_each(|(name, hash)| scheduler.name_style(name, Some(hash), true))?;
        let (ids, jobs) = scheduler.adopt_jobs(&self.jobs);
        Ok((ids, Inventory { styles, jobs, ..Inventory::default() }))
    }
}

/// Returns `added` with these counted in.
fn adopt_entries(
    scheduler: &mut Scheduler,
    batch: Vec<BackedUp>,
    mut added: Inventory,
) -> Inventory {
    let mut runs: Vec<(JobId, Vec<_>)> = Vec::new();
    for BackedUp { job, starred, entry, .. } in batch {
        if starred {
            scheduler.star(entry.id(), true);
        }
        match (entry, runs.last_mut()) {
            (Stored::Tune(tune), _) => added.tunes += u64::from(scheduler.adopt_tune(job, tune)),
            (Stored::Sound(sound), Some((of, run))) if *of == job => run.push(sound),
            (Stored::Sound(sound), _) => runs.push((job, vec![sound])),
        }
    }
    for (job, sounds) in runs {
        added.sounds += scheduler.adopt_sounds(job, sounds);
    }
    added
}
