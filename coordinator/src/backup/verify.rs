//! Reads a store back, and checks it against its own ids, hashes and digests.

use std::collections::BTreeMap;

use tunefinch_evolve::{Algorithm, ContentHash, JobId, JobRecord, Progress, Verdict};
use tunefinch_proto::records::decode_options;

use super::Snapshot;
use crate::StoreError;
use crate::store::{Store, StoredEntry};

const MAX_FAULTS: usize = 100;

pub(crate) fn verify(snapshot: &Snapshot, store: &Store) -> Verdict {
    let mut verdict = Verdict::default();
    let mut recounts = BTreeMap::<JobId, Progress>::new();
    let Verdict { checked, faults } = &mut verdict;
    for size in &snapshot.archives {
        let read = store.read_entries::<StoreError>(size, |job, entry| {
            let (count, text) = match &entry {
                StoredEntry::Sound(_) => (&mut checked.sounds, ""),
                StoredEntry::Tune(tune) => (&mut checked.tunes, tune.abc.as_str()),
            };
            *count += 1;
            recounts.entry(job).or_default().admit(entry.id(), text);
            if !entry.is_well_formed() {
                faults.push(format!(
                    "entry {} of archive '{}' is malformed",
                    entry.id(),
                    size.name
                ));
            }
            Ok(())
        });
        if let Err(error) = read {
            faults.push(error.to_string());
        }
    }
    for (name, hash) in &snapshot.styles {
        checked.styles += 1;
        if let Err(fault) = check_blob(store, *hash) {
            faults.push(format!("style '{name}': {fault}"));
        }
    }
    for job in &snapshot.jobs {
        checked.jobs += 1;
        let recount = recounts.remove(&job.id).unwrap_or_default();
        if let Err(fault) = check_job(job, snapshot.algorithms.get(&job.id), &recount, store) {
            faults.push(format!("job {}: {fault}", job.id));
        }
    }
    faults.extend(recounts.keys().map(|job| format!("job {job} has entries but no record")));
    faults.truncate(MAX_FAULTS);
    verdict
}

fn check_blob(store: &Store, hash: ContentHash) -> Result<(), String> {
    let bytes = store.blobs.get(hash).map_err(|error| format!("blobs/{hash}: {error}"))?;
    if ContentHash::of(&bytes) == hash { Ok(()) } else { Err(format!("blobs/{hash} is damaged")) }
}

fn check_job(
    job: &JobRecord,
    algorithm: Option<&Algorithm>,
    recount: &Progress,
    store: &Store,
) -> Result<(), String> {
    if recount.found != job.progress.found {
        return Err(format!(
            "it found {} entries, and {} are there",
            job.progress.found, recount.found
        ));
    }
    // A job that makes a style has a digest without entries.
    if recount.digest != job.progress.digest && job.spec.plan.style_made().is_none() {
        return Err("its entries do not give its digest".into());
    }
    decode_options(&job.spec.options).map_err(|error| format!("its options: {error}"))?;
    for (island, checkpoint) in store.checkpoints(job.id).map_err(|error| error.to_string())? {
        if let Some(algorithm) = algorithm
            && !(algorithm.is_well_formed)(&checkpoint.island, &checkpoint.emigrants)
        {
            return Err(format!("the checkpoint of island {island} is malformed"));
        }
    }
    // The next epoch may have replaced its weights since the snapshot.
    let is_replaced = |hash: ContentHash| {
        store
            .job(job.id)
            .is_ok_and(|now| now.is_some_and(|now| !now.blobs_needed().contains(&hash)))
    };
    let check = |hash| {
        check_blob(store, hash).or_else(|fault| if is_replaced(hash) { Ok(()) } else { Err(fault) })
    };
    job.blobs_needed().into_iter().try_for_each(check)
}
