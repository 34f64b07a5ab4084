//! Every kind of job, through lost, late and repeated messages, stops and restarts.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tunefinch_coordinator::BUILT_IN_STYLES;
use tunefinch_coordinator::store::Store;
use tunefinch_evolve::jobs::{Init, JobRequest};
use tunefinch_evolve::{ContentHash, EntryId, JobId, JobState, Lease, Node, Outcome, Role, Task};

use crate::cluster::{Cluster, compose_request, discover_request, in_archive, sample_request};
use crate::nodes::{node, run_task};
use crate::scales::Scales;

/// This search must keep its archive, or the second would rightly see less of it.
const FIRST_SEARCH: JobId = 1;
const NODES: [Role; 8] = {
    use Role::{Sampler, Trainer, Worker};
    [Worker, Worker, Worker, Worker, Sampler, Sampler, Trainer, Trainer]
};

#[derive(Clone, Copy)]
enum Event {
    Lease,
    Finish,
    Heartbeat,
    Sync,
    LeaseIsLost,
    ResultComesTwice,
    TaskFails,
    NodeDies,
    CoordinatorDies,
    LongSilence,
    UserStopsJob,
}

const USUAL: [(Event, u32); 4] =
    [(Event::Lease, 8), (Event::Finish, 7), (Event::Heartbeat, 1), (Event::Sync, 3)];
const FAULTS: [(Event, u32); 7] = [
    (Event::LeaseIsLost, 7),
    (Event::ResultComesTwice, 7),
    (Event::TaskFails, 1),
    (Event::NodeDies, 1),
    (Event::CoordinatorDies, 1),
    (Event::LongSilence, 1),
    (Event::UserStopsJob, 1),
];

struct Run {
    task: Task,
    outcome: Outcome,
    blobs: Vec<Vec<u8>>,
}

/// Every task seen so far. Since tasks are pure, each need be run only once.
#[derive(Default)]
struct Runs(BTreeMap<(JobId, u64), Run>);

impl Runs {
    fn outcome(&mut self, task: &Task, store: &Store) -> Outcome {
        let run = self.0.entry((task.job, task.number)).or_insert_with(|| {
            let outcome = run_task(task, store);
            let blobs = outcome.blobs().into_iter().map(|blob| store.blobs.get(blob).unwrap());
            Run { task: task.clone(), blobs: blobs.collect(), outcome }
        });
        assert!(
            run.task == *task,
            "task {} of job {} depends on the schedule",
            task.number,
            task.job
        );
        for blob in &run.blobs {
            store.blobs.put(blob).unwrap();
        }
        run.outcome.clone()
    }
}

struct Simulation<'a> {
    cluster: Cluster,
    jobs: Vec<JobId>,
    rng: ChaCha8Rng,
    runs: &'a mut Runs,
    in_flight: Vec<(Node, Lease)>,
    acknowledged: Vec<Vec<EntryId>>,
}

impl<'a> Simulation<'a> {
    /// Two searches share an archive, and the second is in a group with a seeded composing job.
    fn new(seed: u64, runs: &'a mut Runs) -> Self {
        let mut cluster = Cluster::new();
        let jobs = vec![
            cluster.submit(discover_request(1, 2)),
            cluster.submit(discover_request(2, 1)),
            cluster.submit(JobRequest { album_sounds: Some(2), ..compose_request(3, Init::Lstm) }),
            cluster.submit(in_archive("random", compose_request(4, Init::Random))),
            cluster.submit(in_archive("sampled", sample_request(5))),
            cluster.submit(cluster.train_request("tiny")),
            cluster.submit_planned(Scales { tunes: 9, widest_leap: 3 }.submission(6)),
        ];
        let rng = ChaCha8Rng::seed_from_u64(seed);
        Self { cluster, jobs, rng, runs, in_flight: Vec::new(), acknowledged: Vec::new() }
    }

    /// Returns each job's digest. `fault_rate` is from 0 to 1.
    fn run(mut self, fault_rate: f64) -> Vec<ContentHash> {
        for _ in 0..1_000_000 {
            let scheduler = &self.cluster.scheduler;
            if scheduler.records().all(|job| scheduler.state(job) == JobState::Done) {
                self.cluster.restart();
                self.check_store();
                return self.cluster.scheduler.records().map(|job| job.progress.digest).collect();
            }
            self.cluster.now += Duration::from_millis(self.rng.random_range(0..300));
            let events = if self.rng.random_bool(fault_rate) { &FAULTS[..] } else { &USUAL };
            let (event, _) = events.choose_weighted(&mut self.rng, |(_, weight)| *weight).unwrap();
            self.apply(*event);
        }
        panic!("the jobs did not end");
    }

    fn apply(&mut self, event: Event) {
        let id = self.rng.random_range(0..NODES.len());
        let node = node(id as u64, NODES[id]);
        let scheduler = &mut self.cluster.scheduler;
        match event {
            Event::Lease => {
                if let Some(lease) = scheduler.lease(&node, self.cluster.now) {
                    self.in_flight.push((node, lease));
                }
            }
            Event::LeaseIsLost => {
                scheduler.lease(&node, self.cluster.now);
            }
            Event::Finish | Event::ResultComesTwice | Event::TaskFails => self.finish(event),
            Event::Heartbeat => {
                let held = self.in_flight.iter().filter(|(holder, _)| *holder == node);
                let leases: Vec<_> = held.map(|(_, lease)| lease.id).collect();
                scheduler.heartbeat(&node, &leases, self.cluster.now);
            }
            Event::Sync => self.sync(),
            Event::NodeDies => self.in_flight.retain(|(holder, _)| *holder != node),
            Event::CoordinatorDies => {
                // It may have made a commit that it had not yet synced.
                scheduler.commit();
                self.cluster.restart();
                self.check_store();
                self.cluster.resume_interrupted();
            }
            Event::LongSilence => {
                self.cluster.now += Duration::from_secs(self.rng.random_range(0..15));
            }
            Event::UserStopsJob => {
                scheduler.cancel(*self.jobs[1..].choose(&mut self.rng).unwrap()).unwrap();
            }
        }
    }

    fn finish(&mut self, event: Event) {
        if self.in_flight.is_empty() {
            return;
        }
        let picked = self.rng.random_range(0..self.in_flight.len());
        let (_, lease) = match event {
            Event::ResultComesTwice => self.in_flight[picked].clone(),
            _ => self.in_flight.swap_remove(picked),
        };
        let result = match event {
            Event::TaskFails if lease.task.job != FIRST_SEARCH => Err("a fault".into()),
            _ => Ok(self.runs.outcome(&lease.task, &self.cluster.store)),
        };
        self.cluster.finish(&lease, result).unwrap();
    }

    /// The user then resumes whatever has stopped or failed.
    fn sync(&mut self) {
        self.cluster.sync();
        self.acknowledged = self.cluster.entries();
        for &job in &self.jobs {
            self.cluster.resume(job).unwrap();
        }
    }

    fn check_store(&self) {
        assert!(self.cluster.entries() == self.acknowledged, "acknowledged entries were lost");
        let scheduler = &self.cluster.scheduler;
        for blob in scheduler.blobs_in_use() {
            let is_built_in = blob == BUILT_IN_STYLES[0].hash;
            assert!(is_built_in || self.cluster.store.blobs.contains(blob), "a blob was lost");
        }
    }
}

fn check_schedules(seeds: Range<u64>) {
    let mut runs = Runs::default();
    let undisturbed = Simulation::new(0, &mut runs).run(0.0);
    assert_eq!(undisturbed.len(), 7);
    assert!(!undisturbed.contains(&ContentHash::default()));
    for seed in seeds {
        let fault_rate = 0.02 * (1 + seed % 10) as f64;
        assert_eq!(Simulation::new(seed, &mut runs).run(fault_rate), undisturbed, "seed {seed}");
    }
}

#[test]
fn every_fault_schedule_ends_with_the_undisturbed_digests() {
    check_schedules(1..51);
}

#[test]
#[ignore = "syncs a store some 100,000 times"]
fn so_do_a_thousand_more() {
    check_schedules(51..1051);
}
