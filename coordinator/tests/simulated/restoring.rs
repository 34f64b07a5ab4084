//! How the scheduler takes in the jobs of a backup.

use tunefinch_coordinator::Refusal;
use tunefinch_evolve::jobs::JobRequest;
use tunefinch_evolve::novelty::FeatureSet;
use tunefinch_evolve::{Candidates, Inventory, Name};

use crate::cluster::{Cluster, discover_request};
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
    cluster.scheduler.restore_jobs(std::slice::from_ref(&record), &mut Inventory::default());
    assert!(!cluster.scheduler.suits(&Name::default_archive(), FeatureSet::Paper));
    cluster.scheduler.restore_sounds(job, sounds[..2].to_vec());
    assert_eq!(cluster.record(job).progress.found, 2);
    cluster.scheduler.restore_sounds(job, sounds);
    cluster.scheduler.complete_restore(job, record.clone());
    assert_eq!(cluster.record(job).progress, record.progress);
    assert_eq!(cluster.record(job).provenance, record.provenance);
    assert_eq!(cluster.resume(job), Err(Refusal::NoCheckpoints(job)));
}

#[test]
fn finished_jobs_with_one_key_and_request_are_the_same_only_if_they_found_the_same() {
    let keyed = JobRequest { idempotency_key: 1, ..discover_request(1, 1) };
    let run_after = |earlier: Option<JobRequest>| {
        let mut cluster = Cluster::new();
        if let Some(earlier) = earlier {
            cluster.submit(earlier);
        }
        let job = cluster.submit(keyed.clone());
        cluster.run_tasks(100);
        (cluster.record(job), cluster)
    };
    let (same, mut cluster) = run_after(None);
    let (on_another_archive, _) = run_after(Some(discover_request(2, 1)));

    let mut added = Inventory::default();
    cluster.scheduler.restore_jobs(&[same], &mut added);
    assert_eq!(added.jobs, 0);
    cluster.scheduler.restore_jobs(&[on_another_archive], &mut added);
    assert_eq!(added.jobs, 1);
}
