//! Real processes that are killed, frozen, stopped and starved of disk.
#![cfg(unix)]

use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use tunefinch_evolve::{Filter, Kind, Name};

use crate::outside::run;
use crate::sandbox::{Sandbox, count, digest, eventually};

const DISCOVER: &str = "discover --seed 5 --evaluations 40000";
const KILLS: u32 = 50;

fn undisturbed(job: &str) -> String {
    digest(&Sandbox::new().json(job))
}

fn workers_in(status: &Value) -> Vec<&Value> {
    status["nodes"].as_array().unwrap().iter().filter(|node| node["role"] == "worker").collect()
}

#[test]
#[ignore = "takes a minute"]
fn fifty_kills_lose_nothing_and_change_no_digest() {
    let jobs = [
        "discover --seed 9 --evaluations 1200000",
        "compose --seed 9 --fitness thesis --count 200",
    ];
    let sandbox = Sandbox::new();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let worker = || sandbox.spawn(&format!("worker --threads 1 --coordinator {url}"));
    let mut workers = [worker(), worker()];
    for job in jobs {
        sandbox.json(&format!("{job} --detach"));
    }
    // Each call has a new connection, as the last may have died with its coordinator.
    let search = || {
        let (runtime, client) = sandbox.client(&url);
        let job = runtime.block_on(client.wait(1, Duration::ZERO)).unwrap();
        assert!(job.state.is_under_way(), "the search ended before the last kill");
        job
    };
    let listed = |kind| {
        let (runtime, client) = sandbox.client(&url);
        let filter = Filter { kind: Some(kind), ..Filter::default() };
        runtime.block_on(client.list(&Name::default_archive(), &filter, usize::MAX)).unwrap()
    };
    for kill in 0..KILLS {
        let evaluations = search().evaluations;
        // The coordinator forgets a dead worker's leases when it is killed in its turn.
        if kill % 2 == 0 {
            eventually("the search to go on", || search().evaluations > evaluations);
            sleep(Duration::from_millis(rng.random_range(0..100)));
            workers[rng.random_range(0..2)] = worker();
            continue;
        }
        let acknowledged = [Kind::Sound, Kind::Tune].map(|kind| (kind, listed(kind)));
        sleep(Duration::from_millis(rng.random_range(0..100)));
        drop(coordinator);
        coordinator = sandbox.coordinator(url.trim_start_matches("http://")).0;
        for (kind, before) in acknowledged {
            assert!(listed(kind).starts_with(&before), "kill {kill} lost entries");
        }
        assert!(search().evaluations >= evaluations, "kill {kill} lost work");
    }
    for (number, job) in (1..).zip(jobs) {
        assert_eq!(digest(&sandbox.json(&format!("jobs wait {number}"))), undisturbed(job));
    }
    assert_eq!(sandbox.json("archive verify")["tunes"], 200);
}

#[test]
fn job_ends_while_a_worker_stays_frozen() {
    let sandbox = Sandbox::new();
    let _coordinator = sandbox.coordinator("127.0.0.1:0");
    let frozen = sandbox.spawn("worker --threads 2");
    sandbox.json(&format!("{DISCOVER} --detach"));
    sandbox.wait_for_progress(1, 0);
    frozen.signal("STOP");
    let _other = sandbox.spawn("worker --threads 1");
    assert_eq!(digest(&sandbox.json("jobs wait 1")), undisturbed(DISCOVER));
}

#[test]
fn worker_finishes_its_task_and_leaves_on_sigterm() {
    let sandbox = Sandbox::new();
    let _coordinator = sandbox.coordinator("127.0.0.1:0");
    let worker = sandbox.spawn("worker --threads 1");
    sandbox.json("discover --evaluations 400000 --islands 1 --detach");
    eventually("a lease", || {
        workers_in(&sandbox.json("status")).iter().any(|node| node["tasks_in_hand"] == 1)
    });
    worker.signal("TERM");
    assert!(worker.finish().status.success());

    let status = sandbox.json("status");
    assert!(workers_in(&status).is_empty(), "{status}");
    assert!(count(&status["jobs"][0]["evaluations"]) > 0, "{status}");
}

#[test]
fn store_of_a_newer_format_is_refused_untouched() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("home")).unwrap();
    sandbox.write("home/format", "999\n");
    for command in ["archive list", "coordinator --listen 127.0.0.1:0", "discover"] {
        assert!(sandbox.error(command).contains("store format '999'"));
    }
    assert_eq!(std::fs::read_dir(sandbox.path("home")).unwrap().count(), 1);
    assert_eq!(sandbox.read("home/format"), "999\n");
}

/// A small file system over the sandbox's home.
struct SmallDisk<'a>(&'a Sandbox);

impl SmallDisk<'_> {
    fn mount(&self, options: &str) {
        let (mounted, said) = run(Command::new("mount")
            .args(["-t", "tmpfs", "-o", options, "tmpfs"])
            .arg(self.0.path("home")));
        assert!(mounted, "{said}");
    }
}

impl Drop for SmallDisk<'_> {
    fn drop(&mut self) {
        run(Command::new("umount").arg("--lazy").arg(self.0.path("home")));
    }
}

#[test]
#[ignore = "needs root, to mount a small disk"]
fn full_disk_stops_the_coordinator_and_leaves_the_store_whole() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("home")).unwrap();
    let disk = SmallDisk(&sandbox);
    disk.mount("size=1500k");
    let (coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let _worker = sandbox.spawn(&format!("worker --coordinator {url}"));
    sandbox.json(&format!("{DISCOVER} --detach"));
    let mut acknowledged = 0;
    let (runtime, client) = sandbox.client(&url);
    while let Ok(job) = runtime.block_on(client.wait(1, Duration::from_millis(5))) {
        assert!(job.state.is_under_way(), "the disk never filled");
        acknowledged = job.found;
    }
    assert_eq!(coordinator.finish().status.code(), Some(1));
    assert!(sandbox.read("log").contains("the disk is full"), "{}", sandbox.read("log"));

    // A command with its own coordinator says the same.
    disk.mount("remount,size=2500k");
    assert!(count(&sandbox.json("archive verify")["sounds"]) >= acknowledged);
    let (resumed, said) = run(&mut sandbox.command("jobs resume 1"));
    assert!(!resumed && said.contains("the disk is full"), "{said}");

    disk.mount("remount,size=100m");
    assert!(count(&sandbox.json("archive verify")["sounds"]) > 0);
    assert_eq!(digest(&sandbox.json("jobs resume 1")), undisturbed(DISCOVER));
}
