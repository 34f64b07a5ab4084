//! One seed gives one digest, however the work is shared out or interrupted.

use std::sync::LazyLock;

use crate::sandbox::{Sandbox, count, digest, eventually, json_lines};

const DISCOVER: &str = "discover --seed 5 --evaluations 24000";
const COMPOSE: &str = "compose --seed 5 --fitness thesis --count 3";

static UNDISTURBED: LazyLock<[String; 2]> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    [DISCOVER, COMPOSE].map(|job| digest(&sandbox.json(&format!("{job} --threads 1"))))
});

#[test]
fn one_seed_gives_one_digest_on_any_threads_or_workers() {
    let embedded = Sandbox::new();
    assert_eq!(
        [DISCOVER, COMPOSE].map(|job| digest(&embedded.json(&format!("{job} --threads 2")))),
        *UNDISTURBED
    );
    assert_ne!(
        digest(&embedded.json(&format!("{DISCOVER} --seed 6 --archive other"))),
        UNDISTURBED[0]
    );

    let cluster = Sandbox::new();
    let (_coordinator, url) = cluster.coordinator("127.0.0.1:0");
    let remote = format!("--coordinator {url} --token-file home/token --home elsewhere");
    let _workers =
        [1, 1, 2].map(|threads| cluster.spawn(&format!("worker {remote} --threads {threads}")));
    assert_eq!(
        [DISCOVER, COMPOSE].map(|job| digest(&cluster.json(&format!("{job} {remote}")))),
        *UNDISTURBED
    );
    assert!(!cluster.path("elsewhere").exists());
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_committed_work_and_the_job_resumes() {
    let sandbox = Sandbox::new();
    let search = sandbox.spawn(&format!("{DISCOVER} --threads 1 --count 3 --out found"));
    let committed = sandbox.wait_for_progress(1, 0);
    search.signal("INT");
    let output = search.finish();
    assert_eq!(output.status.code(), Some(130));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("tunefinch jobs resume 1 --out=found")
    );

    let stopped = sandbox.json("jobs list");
    assert!(
        stopped["state"] == "stopped" && count(&stopped["evaluations"]) >= committed,
        "{stopped}"
    );
    assert_eq!(sandbox.lines("archive list").len() as u64, stopped["found"]);
    assert!(sandbox.error("jobs wait 1").contains("jobs resume 1"));
    sandbox.json("discover --evaluations 500");

    assert_eq!(digest(&sandbox.json("jobs resume 1 --out found")), UNDISTURBED[0]);
    assert_eq!(sandbox.files("found", "wav").len(), 3);
}

#[test]
fn ctrl_c_while_waiting_for_an_interrupted_album_names_the_album_and_stops_both_jobs() {
    let sandbox = Sandbox::new();
    let album = sandbox.spawn("album --tracks 99 --evaluations 10000000 --threads 1");
    sandbox.wait_for(2, "job", 0);
    drop(album);
    std::fs::remove_file(sandbox.path("home/address")).unwrap();
    let before = count(&sandbox.lines("jobs list")[0]["evaluations"]);

    let waiting = sandbox.spawn("jobs wait 2 --out mine --threads 1");
    sandbox.wait_for_progress(1, before);
    waiting.signal("INT");
    let said = String::from_utf8(waiting.finish().stderr).unwrap();
    assert!(said.contains("tunefinch jobs resume 2 --out=mine"), "{said}");
    let jobs = sandbox.lines("jobs list");
    assert!(jobs[0]["state"] == "stopped" && jobs[1]["state"] != "interrupted", "{jobs:?}");
}

#[test]
fn job_goes_on_when_its_killed_coordinator_starts_again() {
    let sandbox = Sandbox::new();
    let (coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let _worker = sandbox.spawn("worker --threads 1");
    assert_eq!(sandbox.json(&format!("{DISCOVER} --detach"))["job"], 1);
    let committed = sandbox.wait_for_progress(1, 0);
    drop(coordinator);

    let after_crash = sandbox.json("jobs list");
    assert!(
        after_crash["state"] == "interrupted" && count(&after_crash["evaluations"]) >= committed,
        "{after_crash}"
    );
    let _coordinator = sandbox.coordinator(url.trim_start_matches("http://"));
    sandbox.wait_for_progress(1, count(&after_crash["evaluations"]));
    assert_eq!(digest(&sandbox.json("jobs wait 1")), UNDISTURBED[0]);
}

#[test]
fn command_takes_over_when_the_one_that_served_its_home_dies() {
    let sandbox = Sandbox::new();
    let host = sandbox.spawn("discover --archive other --evaluations 100000000 --threads 1");
    sandbox.wait_for_progress(1, 0);
    let guest = sandbox.spawn(DISCOVER);
    sandbox.wait_for_progress(2, 0);
    drop(host);
    assert_eq!(digest(&json_lines(guest.finish())[0]), UNDISTURBED[0]);
}

#[test]
fn coordinator_needs_its_token_and_has_its_home_to_itself() {
    let sandbox = Sandbox::new();
    let (_coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    sandbox.write("wrong", "0123456789abcdef0123456789abcdef");
    for command in ["jobs list", "archive list", "worker"] {
        assert!(
            sandbox
                .error(&format!("{command} --coordinator {url} --token-file wrong"))
                .contains("refused the token")
        );
    }
    sandbox.write("copied", format!("\u{feff}{}\r\n", sandbox.read("home/token").trim()));
    assert!(
        sandbox.lines(&format!("jobs list --coordinator {url} --token-file copied")).is_empty()
    );
    assert!(sandbox.error("coordinator --listen 127.0.0.1:0").contains("already serves"));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&sandbox.path("home/token").metadata().unwrap())
            & 0o777,
        0o600
    );
}

#[test]
fn worker_follows_its_home_to_a_new_port() {
    let sandbox = Sandbox::new();
    let (first, _) = sandbox.coordinator("127.0.0.1:0");
    let _worker = sandbox.spawn("worker --threads 1 --name faithful");
    let is_heard = || sandbox.command("health --node faithful").output().unwrap().status.success();
    eventually("the worker", is_heard);
    drop(first);
    let _second = sandbox.coordinator("127.0.0.1:0");
    eventually("the worker to follow", is_heard);
}
