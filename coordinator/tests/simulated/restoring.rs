//! How the scheduler takes in the jobs of a backup.

use std::sync::Arc;

use tunefinch_coordinator::Refusal;
use tunefinch_evolve::jobs::{Init, JobRequest};
use tunefinch_evolve::novelty::FeatureSet;
use tunefinch_evolve::{Candidates, ContentHash, Inventory, Name};

use crate::cluster::{Cluster, compose_request, discover_request};
use crate::nodes::run_task;

#[test]
fn job_being_restored_counts_only_what_has_arrived_and_keeps_its_archive_to_its_method() {
    let mut source = Cluster::new();
    let job = source.submit(discover_request(1, 1));
    let lease = source.lease(1).unwrap();
    let Candidates::Sounds(sounds) = run_task(&lease.task, &source.store).candidates else {
        panic!("not sounds")
    };
    source.complete(&lease);
    let record = source.record(job);

    let mut cluster = Cluster::new();
    cluster.scheduler.restore_jobs(
        std::slice::from_ref(&record),
        &[].into(),
        &mut Inventory::default(),
    );
    assert!(!cluster.scheduler.suits(&Name::default_archive(), FeatureSet::Paper));
    cluster.scheduler.restore_sounds(Name::default_archive(), job, sounds[..2].to_vec());
    assert_eq!(cluster.record(job).progress.found, 2);
    cluster.scheduler.restore_sounds(Name::default_archive(), job, sounds);
    cluster.scheduler.complete_restore(job, record.clone(), &[job].into());
    assert_eq!(cluster.record(job).progress, record.progress);
    assert_eq!(cluster.record(job).provenance, record.provenance);
    assert_eq!(cluster.resume(job), Err(Refusal::NoCheckpoints(job)));
}

#[test]
fn finished_job_is_known_again_unless_both_its_style_and_its_digest_differ() {
    let other = ContentHash::of(b"other");
    for (has_other_style, has_other_digest, is_new) in
        [(false, false, false), (true, false, false), (false, true, false), (true, true, true)]
    {
        let mut cluster = Cluster::new();
        let job =
            cluster.submit(JobRequest { idempotency_key: 1, ..compose_request(1, Init::Random) });
        cluster.run_tasks(10_000);
        let mut backed_up = cluster.record(job);
        if has_other_style {
            Arc::make_mut(&mut backed_up.spec).styles.insert(Name::built_in_style(), other);
        }
        if has_other_digest {
            backed_up.progress.digest = other;
        }

        let mut added = Inventory::default();
        cluster.scheduler.restore_jobs(&[backed_up], &[].into(), &mut added);
        assert_eq!(added.jobs == 1, is_new, "{has_other_style} {has_other_digest}");
    }
}
