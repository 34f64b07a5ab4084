//! Reads a store back, and checks it against its own ids, hashes and digests.

use std::collections::BTreeMap;

use tunefinch_evolve::{Algorithm, ContentHash, JobId, JobRecord, Tally, Verdict};
use tunefinch_proto::records::decode_options;

use super::Snapshot;
use crate::StoreError;
use crate::store::Store;

const MAX_FAULTS: usize = 100;

pub(crate) fn verify(snapshot: &Snapshot, store: &Store) -> Verdict {
    let mut verdict = Verdict::default();
    let mut recounts = BTreeMap::<JobId, Tally>::new();
    let Verdict { checked, faults } = &mut verdict;
    for size in &snapshot.archives {
        let read = store.read_entries::<StoreError>(size, |job, entry| {
            entry.count_in(checked);
            recounts.entry(job).or_default().add(entry.id(), entry.text());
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
        if let Err(fault) = store.blobs.get(*hash) {
            faults.push(format!("style '{name}': {fault}"));
        }
    }
    for job in &snapshot.jobs {
        checked.jobs += 1;
        let recount = recounts.remove(&job.id).unwrap_or_default();
        if let Err(fault) = check_job(job, snapshot.algorithms.get(&job.id), recount, store) {
            faults.push(format!("job {}: {fault}", job.id));
        }
    }
    faults.truncate(MAX_FAULTS);
    verdict
}

fn check_job(
    job: &JobRecord,
    algorithm: Option<&Algorithm>,
    recount: Tally,
    store: &Store,
) -> Result<(), String> {
    let stored = job.stored();
    if recount.count != stored.count {
        return Err(format!("it has {} entries, and {} are there", stored.count, recount.count));
    }
    // A job that makes a style has a digest without entries.
    if recount.digest != stored.digest && job.spec.plan.style_made().is_none() {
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
    let check = |hash| match store.blobs.get(hash) {
        Err(fault) if !is_replaced(hash) => Err(fault.to_string()),
        _ => Ok(()),
    };
    job.blobs_needed().into_iter().try_for_each(check)
}
