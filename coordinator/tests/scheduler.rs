mod support;

use std::time::{Duration, Instant};

use support::{Disk, compose_request, discover_request, node, run_task};
use tunefinch_coordinator::Refusal;
use tunefinch_coordinator::scheduler::{LEASE_TTL, Scheduler};
use tunefinch_evolve::novelty::{Method, Metric};
use tunefinch_evolve::{Harvest, JobId, Name, Work};
use tunefinch_proto::{JobRequest, JobState, Lease};

struct Bench {
    scheduler: Scheduler,
    disk: Disk,
    now: Instant,
}

impl Bench {
    fn new() -> Self {
        let disk = Disk::default();
        Self { scheduler: disk.restart(1), disk, now: Instant::now() }
    }

    fn submit(&mut self, request: JobRequest) -> JobId {
        self.scheduler.submit(request, 0).unwrap()
    }

    fn lease(&mut self, id: u64) -> Option<Lease> {
        self.scheduler.lease(&node(id), self.now)
    }

    fn complete(&mut self, lease: &Lease) {
        let outcome = run_task(&lease.task, &self.disk);
        self.scheduler
            .finish(lease.id, lease.task.job, lease.task.number, Ok(outcome), self.now)
            .unwrap();
        self.disk.write(self.scheduler.commit());
    }

    fn run_tasks(&mut self, most: usize) {
        for _ in 0..most {
            let Some(lease) = self.lease(1) else { return };
            self.complete(&lease);
        }
    }

    fn state(&self, job: JobId) -> JobState {
        self.scheduler.report(job).unwrap().state
    }
}

#[test]
fn results_commit_in_task_order() {
    let mut bench = Bench::new();
    let job = bench.submit(discover_request(1, 2));
    let (first, second) = (bench.lease(1).unwrap(), bench.lease(2).unwrap());
    assert!(bench.lease(3).is_none(), "an island has one open task");

    bench.complete(&second);
    assert_eq!(bench.scheduler.report(job).unwrap().evaluations, 0);
    bench.complete(&first);
    assert_eq!(bench.scheduler.report(job).unwrap().evaluations, 2 * first.task.evaluations());
}

#[test]
fn there_is_no_barrier_between_rounds() {
    let mut bench = Bench::new();
    bench.submit(discover_request(1, 2));
    let (first, _held) = (bench.lease(1).unwrap(), bench.lease(2).unwrap());
    bench.complete(&first);
    assert_eq!(bench.lease(1).unwrap().task.number, 2);
}

#[test]
fn expired_lease_passes_to_another_worker_unless_renewed() {
    let mut bench = Bench::new();
    bench.submit(discover_request(1, 1));
    let first = bench.lease(1).unwrap();

    bench.now += LEASE_TTL / 2;
    assert_eq!(bench.scheduler.heartbeat(&node(1), &[first.id], bench.now), []);
    bench.now += LEASE_TTL / 2;
    assert!(bench.lease(2).is_none());
    bench.now += LEASE_TTL / 2;
    let second = bench.lease(2).unwrap();

    assert_eq!(second.task, first.task);
    assert_eq!(bench.scheduler.heartbeat(&node(1), &[first.id], bench.now), [first.id]);
}

#[test]
fn slow_task_goes_to_an_idle_worker_too_and_a_repeat_changes_nothing() {
    let mut bench = Bench::new();
    let job = bench.submit(discover_request(1, 1));
    bench.run_tasks(1);
    let slow = bench.lease(1).unwrap();
    bench.now += Duration::from_secs(2);
    assert!(bench.lease(1).is_none(), "not to the node that is already slow");
    let copy = bench.lease(2).unwrap();
    assert_eq!(copy.task, slow.task);

    bench.complete(&copy);
    let report = bench.scheduler.report(job).unwrap();
    bench.complete(&slow);
    assert_eq!(bench.scheduler.report(job).unwrap(), report);
}

#[test]
fn task_that_keeps_failing_stops_its_job_resumably() {
    let mut bench = Bench::new();
    let job = bench.submit(discover_request(1, 1));
    for _ in 0..3 {
        let lease = bench.lease(1).unwrap();
        bench.scheduler.finish(lease.id, job, 0, Err("out of cheese".into()), bench.now).unwrap();
    }
    assert_eq!(bench.state(job), JobState::Failed("out of cheese".into()));
    assert!(bench.lease(1).is_none());

    bench.scheduler.resume(job, bench.disk.checkpoints(job)).unwrap();
    bench.run_tasks(100);
    assert_eq!(bench.state(job), JobState::Done);
}

#[test]
fn result_that_is_not_finite_is_refused() {
    let mut bench = Bench::new();
    let job = bench.submit(discover_request(1, 1));
    let lease = bench.lease(1).unwrap();
    let mut outcome = run_task(&lease.task, &bench.disk);
    let Harvest::Sounds(sounds) = &mut outcome.harvest else { panic!("not sounds") };
    sounds[0].profile.descriptors.timbre[3] = f32::NAN;

    assert!(matches!(
        bench.scheduler.finish(lease.id, job, 0, Ok(outcome), bench.now),
        Err(Refusal::BadResult(_))
    ));
    bench.scheduler.commit();
    assert_eq!(bench.scheduler.report(job).unwrap().found, 0);
    assert_eq!(bench.lease(2).unwrap().task, lease.task);
}

#[test]
fn one_search_writes_to_an_archive_while_other_jobs_share_the_nodes() {
    let mut bench = Bench::new();
    let first = bench.submit(discover_request(1, 4));
    let second = bench.submit(discover_request(2, 4));
    let elsewhere = bench
        .submit(JobRequest { archive: Some("other".parse().unwrap()), ..discover_request(3, 4) });
    let tunes = bench.submit(compose_request(4));

    let served: Vec<_> = (0..6).map(|node| bench.lease(node).unwrap().task.job).collect();
    assert_eq!(served, [first, elsewhere, tunes, first, elsewhere, tunes]);
    assert!(matches!(bench.state(second), JobState::Waiting(reason) if reason.contains("job 1")));
    bench.scheduler.cancel(first).unwrap();
    assert_eq!(bench.lease(7).unwrap().task.job, second);
}

#[test]
fn stopped_search_is_blind_to_what_others_added_meanwhile() {
    let mut undisturbed = Bench::new();
    undisturbed.submit(discover_request(1, 2));
    undisturbed.run_tasks(100);

    let mut bench = Bench::new();
    let job = bench.submit(discover_request(1, 2));
    bench.run_tasks(5);
    bench.scheduler.cancel(job).unwrap();
    let other = bench.submit(discover_request(2, 2));
    bench.run_tasks(100);
    assert!(bench.scheduler.report(other).unwrap().found > 0);
    bench.scheduler.resume(job, bench.disk.checkpoints(job)).unwrap();
    bench.run_tasks(100);

    assert_eq!(bench.scheduler.report(job), undisturbed.scheduler.report(job));
}

#[test]
fn no_two_admitted_sounds_are_alike() {
    let mut bench = Bench::new();
    bench.submit(discover_request(1, 4));
    bench.run_tasks(100);
    let profiles =
        bench.scheduler.catalog().shelf(&Name::default_archive()).unwrap().sounds().profiles();
    assert!(profiles.len() > 100);
    for (index, profile) in profiles.iter().enumerate() {
        let distance = |other: &tunefinch_evolve::novelty::Profile| {
            Method::Improved.distance(&profile.features(), &other.features()).distances()[0]
        };
        assert!(profiles[..index].iter().all(|other| distance(other) > 0.9999));
    }
}

#[test]
fn composing_again_repeats_nothing_in_the_archive() {
    let mut bench = Bench::new();
    for _ in 0..2 {
        bench.submit(compose_request(1));
        bench.run_tasks(10_000);
    }
    let tunes = bench.scheduler.catalog().shelf(&Name::default_archive()).unwrap().tunes();
    assert_eq!(
        tunes.iter().map(|(_, tune)| tune.id).collect::<std::collections::BTreeSet<_>>().len(),
        8
    );
}

#[test]
fn requests_are_checked_and_a_repeated_one_makes_one_job() {
    let mut bench = Bench::new();
    let keyed = JobRequest { idempotency_key: 7, ..discover_request(1, 1) };
    assert_eq!(bench.submit(keyed.clone()), bench.submit(keyed));

    let mut paper = JobRequest { archive: Some(Name::default_archive()), ..discover_request(1, 1) };
    if let Work::Discover(discover) = &mut paper.work {
        discover.method = Method::Paper(Metric::ALL.to_vec());
    }
    assert!(matches!(bench.scheduler.submit(paper, 0), Err(Refusal::OtherMethod(_))));
    assert!(matches!(bench.scheduler.submit(discover_request(1, 0), 0), Err(Refusal::Spec(_))));
    let refusals =
        (0..300).filter_map(|seed| bench.scheduler.submit(discover_request(seed, 1), 0).err());
    assert_eq!(refusals.last(), Some(Refusal::TooManyJobs(256)));
}

#[test]
fn job_being_restored_counts_only_what_has_arrived_and_keeps_its_archive_to_its_method() {
    let mut source = Bench::new();
    let job = source.submit(discover_request(1, 1));
    let lease = source.lease(1).unwrap();
    let Harvest::Sounds(sounds) = run_task(&lease.task, &source.disk).harvest else {
        panic!("not sounds")
    };
    source.complete(&lease);
    let record = source.scheduler.records().next().unwrap().clone();

    let mut bench = Bench::new();
    bench.scheduler.adopt_jobs(std::slice::from_ref(&record));
    assert!(
        !bench
            .scheduler
            .suits(&Name::default_archive(), Method::Paper(Metric::ALL.to_vec()).kind())
    );
    bench.scheduler.adopt_sounds(job, sounds[..2].to_vec());
    assert_eq!(bench.scheduler.report(job).unwrap().found, 2);
    bench.scheduler.adopt_sounds(job, sounds);
    bench.scheduler.complete_adoption(job, record.clone());
    assert_eq!(bench.scheduler.records().next().unwrap().progress, record.progress);
}
