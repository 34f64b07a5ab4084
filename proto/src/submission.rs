//! Between a job as clients know it, and the same job as the scheduler does.

use tunefinch_evolve::jobs::{JobReport, JobRequest};
use tunefinch_evolve::{Given, JobSnapshot, JobSpec, SpecError, Submission};

use crate::Invalid;
use crate::records::{decode_options, encode_options};

/// Checks and plans `request`. `spare_seed` is used if it has none.
pub fn submission(request: &JobRequest, spare_seed: u64) -> Result<Submission, SpecError> {
    let algorithm = request.work.algorithm();
    let spec = JobSpec {
        seed: request.seed.unwrap_or(spare_seed),
        archive: request.archive(),
        kind: algorithm.kind.into(),
        version: algorithm.version,
        options: encode_options(&request.work),
        plan: request.work.plan(request.islands)?,
        styles: Default::default(),
    };
    let idempotency_key = request.idempotency_key;
    let given = Given {
        seed: request.seed.is_some(),
        archive: request.archive.is_some(),
        key: idempotency_key != 0,
    };
    Ok(Submission { spec, idempotency_key, given, joins: request.album_sounds })
}

/// The job with its options spelt out. They are not checked against today's limits.
pub fn report(snapshot: JobSnapshot) -> Result<JobReport, Invalid> {
    let work = decode_options(&snapshot.record.spec.options)?;
    Ok(JobReport::new(snapshot, work))
}
