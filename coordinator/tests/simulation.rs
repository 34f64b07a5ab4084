//! Drives the real scheduler through lost, late and repeated messages, and restarts.

mod support;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use support::{Disk, compose_request, discover_request, node, run_task};
use tunefinch_coordinator::scheduler::Scheduler;
use tunefinch_evolve::{ContentHash, EntryId, JobId, Name, Outcome, Task};
use tunefinch_proto::{JobState, Lease};

const SCHEDULES: u64 = 1000;
const JOBS: [JobId; 3] = [1, 2, 3];

/// Every task seen so far. Since tasks are pure, each need be run only once.
#[derive(Default)]
struct Outcomes(BTreeMap<(JobId, u64), (Task, Outcome)>);

impl Outcomes {
    fn of(&mut self, task: &Task, disk: &Disk) -> Outcome {
        let (first_seen, outcome) = self
            .0
            .entry((task.job, task.number))
            .or_insert_with(|| (task.clone(), run_task(task, disk)));
        assert!(
            first_seen == task,
            "task {} of job {} depends on the schedule",
            task.number,
            task.job
        );
        outcome.clone()
    }
}

fn entries(scheduler: &Scheduler) -> (Vec<EntryId>, Vec<EntryId>) {
    let Some(shelf) = scheduler.catalog().shelf(&Name::default_archive()) else {
        return Default::default();
    };
    (
        shelf.sounds().profiles().iter().map(|profile| profile.id).collect(),
        shelf.tunes().iter().map(|(_, tune)| tune.id).collect(),
    )
}

/// Runs two searches on one archive and a composing job. `fault_rate` is from 0 to 1.
fn simulate(seed: u64, fault_rate: f64, outcomes: &mut Outcomes) -> [ContentHash; 3] {
    let (mut rng, mut now, mut disk, mut run) =
        (ChaCha8Rng::seed_from_u64(seed), Instant::now(), Disk::default(), 0);
    let mut scheduler = disk.restart(run);
    for request in [discover_request(1, 3), discover_request(2, 2), compose_request(3)] {
        scheduler.submit(request, 0).unwrap();
    }
    disk.write(scheduler.commit());
    let (mut in_flight, mut acknowledged) = (Vec::<(u64, Lease)>::new(), entries(&scheduler));

    for _ in 0..1_000_000 {
        let states = JOBS.map(|job| scheduler.report(job).unwrap().state);
        if states.iter().all(|state| *state == JobState::Done) {
            return JOBS.map(|job| scheduler.report(job).unwrap().digest);
        }
        now += Duration::from_millis(rng.random_range(0..300));
        let (worker, is_faulty) = (rng.random_range(0..5), rng.random_bool(fault_rate));
        let picked = (!in_flight.is_empty()).then(|| rng.random_range(0..in_flight.len()));
        match (rng.random_range(0..20), picked) {
            // A faulty lease is one whose reply was lost.
            (0..7, _) => in_flight.extend(
                scheduler
                    .lease(&node(worker), now)
                    .filter(|_| !is_faulty)
                    .map(|lease| (worker, lease)),
            ),
            // A faulty result is one that will arrive again.
            (7..14, Some(picked)) => {
                let (_, lease) = if is_faulty {
                    in_flight[picked].clone()
                } else {
                    in_flight.swap_remove(picked)
                };
                let outcome = outcomes.of(&lease.task, &disk);
                scheduler
                    .finish(lease.id, lease.task.job, lease.task.number, Ok(outcome), now)
                    .unwrap();
            }
            (14, _) if is_faulty => in_flight.retain(|&(holder, _)| holder != worker),
            (14, _) => {
                let leases: Vec<_> = in_flight
                    .iter()
                    .filter(|(holder, _)| *holder == worker)
                    .map(|(_, lease)| lease.id)
                    .collect();
                scheduler.heartbeat(&node(worker), &leases, now);
            }
            (15, _) if is_faulty => {
                // The coordinator dies, perhaps with a commit made but not synced.
                scheduler.commit();
                run += 1;
                scheduler = disk.restart(run);
                assert!(entries(&scheduler) == acknowledged, "acknowledged entries were lost");
                JOBS.into_iter()
                    .for_each(|job| scheduler.resume(job, disk.checkpoints(job)).unwrap());
            }
            (16, _) if is_faulty => now += Duration::from_secs(rng.random_range(0..15)),
            (17, Some(picked)) if is_faulty => {
                let (_, lease) = in_flight.swap_remove(picked);
                // The first search keeps its archive, or the second would rightly see less of it.
                if lease.task.job != 1 {
                    scheduler
                        .finish(
                            lease.id,
                            lease.task.job,
                            lease.task.number,
                            Err("a fault".into()),
                            now,
                        )
                        .unwrap();
                }
            }
            _ => {
                disk.write(scheduler.commit());
                acknowledged = entries(&scheduler);
                JOBS.into_iter()
                    .filter(|&job| matches!(states[job as usize - 1], JobState::Failed(_)))
                    .for_each(|job| scheduler.resume(job, disk.checkpoints(job)).unwrap());
            }
        }
    }
    panic!("schedule {seed} did not end");
}

#[test]
fn every_fault_schedule_ends_with_the_undisturbed_digests() {
    let mut outcomes = Outcomes::default();
    let undisturbed = simulate(0, 0.0, &mut outcomes);
    assert!(!undisturbed.contains(&ContentHash::default()));
    for seed in 1..=SCHEDULES {
        assert_eq!(
            simulate(seed, 0.02 * (1 + seed % 10) as f64, &mut outcomes),
            undisturbed,
            "schedule {seed}"
        );
    }
}
