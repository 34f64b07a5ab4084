//! How tasks are handed out, and their results committed.

use std::collections::BTreeSet;
use std::time::Duration;

use tunefinch_coordinator::Refusal;
use tunefinch_coordinator::scheduler::LEASE_TTL;
use tunefinch_evolve::jobs::Init;
use tunefinch_evolve::novelty::Method;
use tunefinch_evolve::{BadOutcome, Candidates, JobState, Name, Opaque, Outcome, Role};

use crate::cluster::{Cluster, compose_request, discover_request, in_archive};
use crate::nodes::{node, run_task};

#[test]
fn results_commit_in_task_order() {
    let mut cluster = Cluster::new();
    let job = cluster.submit(discover_request(1, 2));
    let first = cluster.lease(1).unwrap();
    let second = cluster.lease(2).unwrap();
    assert!(cluster.lease(3).is_none(), "an island has one open task");

    cluster.complete(&second);
    assert_eq!(cluster.record(job).progress.evaluations, 0);
    cluster.complete(&first);
    assert_eq!(cluster.record(job).progress.evaluations, 2 * first.task.evaluations());
}

#[test]
fn there_is_no_barrier_between_rounds() {
    let mut cluster = Cluster::new();
    cluster.submit(discover_request(1, 2));
    let first = cluster.lease(1).unwrap();
    cluster.lease(2).unwrap();
    cluster.complete(&first);
    assert_eq!(cluster.lease(1).unwrap().task.number, 2);
}

#[test]
fn expired_lease_passes_to_another_worker_unless_renewed() {
    let mut cluster = Cluster::new();
    cluster.submit(discover_request(1, 1));
    let first = cluster.lease(1).unwrap();
    let holder = node(1, Role::Worker);

    cluster.now += LEASE_TTL / 2;
    assert_eq!(cluster.scheduler.heartbeat(&holder, &[first.id], cluster.now), []);
    cluster.now += LEASE_TTL / 2;
    assert!(cluster.lease(2).is_none());
    cluster.now += LEASE_TTL / 2;
    let second = cluster.lease(2).unwrap();

    assert_eq!(second.task, first.task);
    assert_eq!(cluster.scheduler.heartbeat(&holder, &[first.id], cluster.now), [first.id]);
}

#[test]
fn slow_task_goes_to_an_idle_worker_too_and_a_repeat_changes_nothing() {
    let mut cluster = Cluster::new();
    let job = cluster.submit(discover_request(1, 1));
    cluster.run_tasks(1);
    let slow = cluster.lease(1).unwrap();
    cluster.now += Duration::from_secs(2);
    assert!(cluster.lease(1).is_none(), "not to the node that is already slow");
    let copy = cluster.lease(2).unwrap();
    assert_eq!(copy.task, slow.task);

    cluster.complete(&copy);
    let record = cluster.record(job);
    cluster.complete(&slow);
    assert_eq!(cluster.record(job), record);
}

#[test]
fn task_that_keeps_failing_stops_its_job_resumably() {
    let mut cluster = Cluster::new();
    let job = cluster.submit(discover_request(1, 1));
    for _ in 0..3 {
        let lease = cluster.lease(1).unwrap();
        cluster.finish(&lease, Err("out of cheese".into())).unwrap();
    }
    assert_eq!(cluster.state(job), JobState::Failed("out of cheese".into()));
    assert!(cluster.lease(1).is_none());

    cluster.resume(job).unwrap();
    cluster.run_tasks(100);
    assert_eq!(cluster.state(job), JobState::Done);
}

#[test]
fn result_that_its_task_could_not_have_given_is_refused_and_the_task_is_lent_again() {
    let spoilers: [(fn(&mut Outcome), _); 6] = [
        (|outcome| outcome.evaluations -= 1, BadOutcome::Evaluations),
        (|outcome| outcome.candidates = Candidates::Tunes(Vec::new()), BadOutcome::Product),
        (|outcome| outcome.island.0.truncate(100), BadOutcome::Malformed),
        (|outcome| outcome.island = Opaque::default(), BadOutcome::Malformed),
        (|outcome| outcome.emigrants = Opaque::of(&"cells"), BadOutcome::Malformed),
        (
            |outcome| {
                let Candidates::Sounds(sounds) = &mut outcome.candidates else { panic!() };
                sounds[0].profile.descriptors.timbre[3] = f32::NAN;
            },
            BadOutcome::Malformed,
        ),
    ];
    for (spoil, fault) in spoilers {
        let mut cluster = Cluster::new();
        let job = cluster.submit(discover_request(1, 1));
        let lease = cluster.lease(1).unwrap();
        let mut outcome = run_task(&lease.task, &cluster.store);
        spoil(&mut outcome);

        assert_eq!(cluster.finish(&lease, Ok(outcome)), Err(Refusal::BadResult(fault)));
        cluster.sync();
        assert_eq!(cluster.record(job).progress.cursor, 0);
        assert_eq!(cluster.lease(2).unwrap().task, lease.task);
    }
}

#[test]
fn one_search_writes_to_an_archive_while_other_jobs_share_the_nodes() {
    let mut cluster = Cluster::new();
    let first = cluster.submit(discover_request(1, 4));
    let second = cluster.submit(discover_request(2, 4));
    let elsewhere = cluster.submit(in_archive("other", discover_request(3, 4)));
    let tunes = cluster.submit(compose_request(4, Init::Random));

    let served: Vec<_> = (0..6).map(|node| cluster.lease(node).unwrap().task.job).collect();
    assert_eq!(served, [first, elsewhere, tunes, first, elsewhere, tunes]);
    assert!(matches!(cluster.state(second), JobState::Waiting(reason) if reason.contains("job 1")));
    cluster.scheduler.cancel(first).unwrap();
    assert_eq!(cluster.lease(7).unwrap().task.job, second);
}

#[test]
fn stopped_search_is_blind_to_what_others_added_meanwhile() {
    let mut undisturbed = Cluster::new();
    undisturbed.submit(discover_request(1, 2));
    undisturbed.run_tasks(100);

    let mut cluster = Cluster::new();
    let job = cluster.submit(discover_request(1, 2));
    cluster.run_tasks(5);
    cluster.scheduler.cancel(job).unwrap();
    let other = cluster.submit(discover_request(2, 2));
    cluster.run_tasks(100);
    assert!(cluster.record(other).progress.found > 0);
    cluster.resume(job).unwrap();
    cluster.run_tasks(100);

    assert_eq!(cluster.state(job), JobState::Done);
    assert_eq!(cluster.record(job).progress, undisturbed.record(job).progress);
}

#[test]
fn no_two_admitted_sounds_are_alike() {
    let mut cluster = Cluster::new();
    cluster.submit(discover_request(1, 4));
    cluster.run_tasks(100);
    let archive = cluster.scheduler.catalog().archive(&Name::default_archive()).unwrap();
    let profiles = archive.sounds().profiles();
    assert!(profiles.len() > 100);
    for (index, profile) in profiles.iter().enumerate() {
        for other in &profiles[..index] {
            let distance = Method::Improved.distance(&profile.features(), &other.features());
            assert!(distance.distances()[0] > 0.9999);
        }
    }
}

#[test]
fn composing_again_repeats_nothing_in_the_archive() {
    let mut cluster = Cluster::new();
    for _ in 0..2 {
        cluster.submit(compose_request(1, Init::Random));
        cluster.run_tasks(10_000);
    }
    assert_eq!(BTreeSet::from_iter(cluster.entries().concat()).len(), 8);
}
