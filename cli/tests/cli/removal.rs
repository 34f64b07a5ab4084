//! Things can be forgotten, and their space given back, at no risk to the rest.

use std::fs;
use std::time::Instant;

use serde_json::Value;

use crate::sandbox::{Sandbox, Tree, count, digest, eventually};

fn backup_of(sandbox: &Sandbox) -> Vec<u8> {
    assert_eq!(sandbox.json("archive verify")["ok"], true);
    sandbox.json("archive backup now.gz --force");
    fs::read(sandbox.path("now.gz")).unwrap()
}

/// A style, nine searches in the archive `old`, and a small one in the default archive.
fn full_home() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.train_tiny("mine");
    for seed in 1..=9 {
        sandbox.json(&format!("discover --evaluations 10000 --seed {seed} --archive old"));
    }
    sandbox.json("discover --evaluations 5000 --seed 10");
    let first = sandbox.json("archive list --archive old --limit 1");
    sandbox.json(&format!("archive star {}", first["id"].as_str().unwrap()));
    sandbox
}

fn copy_of(home: &Tree) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_tree("home", home);
    sandbox
}

#[test]
fn nothing_goes_without_force_and_then_the_space_comes_back() {
    let sandbox = full_home();
    let bytes = || sandbox.tree("home").values().map(Vec::len).sum::<usize>();
    let before = (backup_of(&sandbox), bytes());
    for (command, what) in [
        ("archive remove --archive old", "8 jobs (3, 4, 5, 6, 7, 8, 9, 10), keeping 1 favourite"),
        ("archive remove --job 11", "sounds"),
        ("jobs remove 1", "1 job (1)"),
        ("archive compact", "2 files that no style or job uses"),
    ] {
        let said = sandbox.error(command);
        assert!(said.contains(what) && said.contains("--force"), "{said}");
    }
    assert!(backup_of(&sandbox) == before.0);

    sandbox.json("archive remove --archive old --force");
    let rest = backup_of(&sandbox);
    sandbox.json("archive compact --force");
    assert!(bytes() <= before.1 / 5, "{} of {}", bytes(), before.1);
    assert!(backup_of(&sandbox) == rest);
    assert_eq!(sandbox.json("archive list --archive old")["starred"], true);
}

#[test]
fn kills_throughout_a_removal_and_a_compaction_lose_nothing_else() {
    let mut sandbox = full_home();
    for command in ["archive remove --job 2,3,4,5 --force", "archive compact --force"] {
        let home = sandbox.tree("home");
        let before = backup_of(&sandbox);
        sandbox = copy_of(&home);
        let start = Instant::now();
        sandbox.json(command);
        let took = start.elapsed();
        let after = backup_of(&sandbox);
        for tenths in 1..10 {
            let killed = copy_of(&home);
            let running = killed.spawn(command);
            std::thread::sleep(took * tenths / 10);
            drop(running);
            let left = backup_of(&killed);
            assert!(left == before || left == after, "{command}, killed at {tenths} tenths");
        }
    }
}

#[test]
fn backup_brings_back_what_was_removed_and_carries_what_is_left() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --evaluations 1000 --seed 1");
    sandbox.json("compose --count 3 --effort quick --init random --seed 1");
    sandbox.json("discover --evaluations 1000 --seed 2");
    let ids = |entries: Vec<Value>| {
        let mut ids: Vec<_> = entries.iter().map(|entry| entry["id"].to_string()).collect();
        ids.sort();
        ids
    };
    let all = ids(sandbox.lines("archive list"));
    let totals = sandbox.json("archive verify");
    sandbox.json("archive backup whole.gz");
    let removed = sandbox.json("archive remove --job 1,2 --force");
    assert!(sandbox.error("jobs wait 2").contains("have been removed"));
    sandbox.json("jobs remove 3 --force");

    sandbox.json("archive backup rest.gz");
    sandbox.json("archive restore rest.gz --home other");
    for command in ["archive list", "jobs list", "archive verify"] {
        assert_eq!(sandbox.lines(&format!("{command} --home other")), sandbox.lines(command));
    }
    assert_eq!(sandbox.json("archive restore rest.gz --home other")["sounds"], 0);

    let added = sandbox.json("archive restore whole.gz");
    assert!(count(&added["sounds"]) == count(&removed["sounds"]) && added["tunes"] == 3);
    assert_eq!(ids(sandbox.lines("archive list")), all);
    assert_eq!(sandbox.json("archive verify"), totals);
    assert_eq!(sandbox.json("jobs wait 2")["removed"], 0);
    assert_eq!(sandbox.json("jobs wait 3")["state"], "done");
    for home in ["home", "other"] {
        sandbox.json(&format!("archive restore rest.gz --home {home}"));
        assert_eq!(sandbox.json(&format!("discover --evaluations 9 --home {home}"))["job"], 4);
    }
}

#[test]
fn job_says_so_when_a_removal_or_a_merge_may_have_changed_its_files() {
    let sandbox = Sandbox::new();
    for (seed, home) in [(1, "home"), (2, "home"), (3, "merged")] {
        sandbox.json(&format!("discover --evaluations 300 --seed {seed} --home {home}"));
    }
    sandbox.json("archive backup b.gz");
    for home in ["copy", "merged"] {
        sandbox.json(&format!("archive restore b.gz --home {home}"));
    }
    sandbox.json("archive remove --job 1 --force");
    for (job, home, has_changed) in [(2, "home", true), (2, "copy", false), (3, "merged", true)] {
        let line = format!("jobs wait {job} --home {home} --out {home}-sounds");
        let said = String::from_utf8(sandbox.command(&line).output().unwrap().stderr).unwrap();
        assert_eq!(said.contains("may differ"), has_changed, "{home}: {said}");
    }
}

#[test]
fn standing_cluster_gives_the_digests_of_a_fresh_one_through_removals_and_compaction() {
    let steps = |sandbox: &Sandbox| {
        for seed in [1, 2] {
            sandbox.json(&format!("discover --evaluations 3000 --seed {seed}"));
        }
        sandbox.json("archive remove --job 1 --force");
        digest(&sandbox.json("discover --evaluations 3000 --seed 3"))
    };
    let long = "discover --evaluations 60000 --seed 4 --archive long";
    let embedded = Sandbox::new();
    let expected = [steps(&embedded), digest(&embedded.json(long))];

    let sandbox = Sandbox::new();
    let _coordinator = sandbox.coordinator("127.0.0.1:0");
    let _worker = sandbox.spawn("worker --threads 1");
    let after_removal = steps(&sandbox);
    sandbox.json(&format!("{long} --detach"));
    sandbox.wait_for_progress(4, 0);
    sandbox.json("archive remove --archive default --force");
    sandbox.json("archive compact --force");
    assert_eq!([after_removal, digest(&sandbox.json("jobs wait 4"))], expected);
    assert_eq!(sandbox.json("archive verify")["jobs"], 1);
}

#[cfg(unix)]
#[test]
fn experiment_leaves_no_archive_or_job_even_if_it_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.json("experiment sounds --count 3 --seeds 1 --out done");
    let stopped = sandbox.spawn("experiment sounds --count 1000 --out stopped");
    eventually("an archive", || {
        sandbox.path("home/address").exists() && sandbox.json("status")["archives"][0].is_object()
    });
    stopped.signal("INT");
    assert_eq!(stopped.finish().status.code(), Some(130));
    let held = sandbox.json("archive verify");
    assert_eq!([&held["sounds"], &held["jobs"]], [0, 0]);
}

#[test]
#[ignore = "takes a minute"]
fn standing_coordinator_sweeps_as_it_runs() {
    let sandbox = Sandbox::new();
    sandbox.train_tiny("mine");
    let _coordinator = sandbox.coordinator("127.0.0.1:0");
    let style = sandbox.lines("style list")[0]["hash"].as_str().unwrap().to_owned();
    for name in sandbox.tree("home/blobs").keys() {
        let file = fs::File::options().write(true).open(sandbox.path("home/blobs").join(name));
        file.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let blobs = || fs::read_dir(sandbox.path("home/blobs")).unwrap().count();
    assert!(blobs() > 1);
    eventually("a sweep", || blobs() == 1);
    assert!(sandbox.path("home/blobs").join(style).exists());
}
