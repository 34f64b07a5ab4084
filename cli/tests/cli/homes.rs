//! A folder becomes a home only if that harms nothing, and stays one only while it is there.

use std::fs;

use crate::sandbox::{Sandbox, Tree, eventually};

fn tree_of(files: &[(&str, &str)]) -> Tree {
    files.iter().map(|&(name, text)| (name.into(), text.into())).collect()
}

#[test]
fn ordinary_folder_is_refused_and_left_as_it_is() {
    let alone = ["address", "blobs/photo.jpg", "store/receipt.txt", "format", "acknowledged"];
    let beside_notes = tree_of(&[("format", "1"), ("notes.txt", "mine")]);
    for own in alone.map(|name| tree_of(&[(name, "mine")])).into_iter().chain([beside_notes]) {
        let sandbox = Sandbox::new();
        sandbox.write_tree("home", &own);
        for command in ["archive list", "coordinator --listen 127.0.0.1:0", "archive verify"] {
            sandbox.error(command);
            assert!(sandbox.tree("home") == own, "{:?}: {command}", own.keys());
        }
    }
}

#[test]
fn new_volume_with_a_token_counts_as_empty() {
    let sandbox = Sandbox::new();
    sandbox.write_tree("home", &tree_of(&[("lost+found/a", ""), ("token", "0123456789abcdef")]));
    assert!(sandbox.lines("jobs list").is_empty());
    assert_eq!(sandbox.token(), "0123456789abcdef");
}

#[test]
fn mistyped_home_is_not_made_and_replaces_no_backup() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --evaluations 300");
    sandbox.json("archive backup mine.gz");
    let good = fs::read(sandbox.path("mine.gz")).unwrap();
    for command in [
        "archive backup mine.gz --force",
        "archive salvage rest.gz",
        "archive verify",
        "archive compact --force",
        "jobs remove 1 --force",
    ] {
        assert!(sandbox.error(&format!("{command} --home hmoe")).contains("no tunefinch home"));
        assert!(!sandbox.path("hmoe").exists());
    }

    sandbox.lines("jobs list --home hmoe");
    let said = sandbox.error("archive backup mine.gz --force --home hmoe");
    assert!(said.contains("nothing to back up"), "{said}");
    assert!(sandbox.error("archive salvage mine.gz").contains("replaces no file"));
    assert!(fs::read(sandbox.path("mine.gz")).unwrap() == good);
}

#[test]
fn store_that_is_cut_under_a_coordinator_fails_its_check_and_takes_no_more_work() {
    use tunefinch_evolve::jobs::Album;

    let sandbox = Sandbox::new();
    let (coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let (runtime, client) = sandbox.client(&url);
    runtime.block_on(client.submit(Album::default().sounds())).unwrap();
    assert_eq!(sandbox.json("archive verify")["jobs"], 1);

    let file = fs::File::options().write(true).open(sandbox.path("home/store/db")).unwrap();
    file.set_len(100).unwrap();
    assert!(!sandbox.command("archive verify").output().unwrap().status.success());
    assert!(runtime.block_on(client.submit(Album::default().sounds())).is_err());
    assert_eq!(coordinator.finish().status.code(), Some(1));
    assert!(sandbox.read("log").contains("cut short"), "{}", sandbox.read("log"));
}

#[test]
fn advice_names_the_home_that_it_is_about() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --evaluations 300 --home other");
    sandbox.write("other/format", "");
    let said = sandbox.error("archive list --home other");
    assert!(said.contains("`tunefinch archive salvage FILE --home=other`"), "{said}");
}

#[cfg(unix)]
#[test]
fn coordinator_whose_home_is_deleted_acknowledges_nothing_more_and_stops() {
    use tunefinch_evolve::jobs::Album;

    for deleted in ["home", "home/store"] {
        let sandbox = Sandbox::new();
        let (coordinator, url) = sandbox.coordinator("127.0.0.1:0");
        let (runtime, client) = sandbox.client(&url);
        fs::remove_dir_all(sandbox.path(deleted)).unwrap();

        assert!(runtime.block_on(client.submit(Album::default().sounds())).is_err());
        assert_eq!(coordinator.finish().status.code(), Some(1));
        assert!(sandbox.read("log").contains("deleted or moved"), "{}", sandbox.read("log"));
    }
}

#[cfg(unix)]
#[test]
fn interrupted_backup_leaves_no_file() {
    let sandbox = Sandbox::new();
    let (coordinator, _) = sandbox.coordinator("127.0.0.1:0");
    fs::create_dir(sandbox.path("backups")).unwrap();
    coordinator.signal("STOP");
    for signal in ["INT", "TERM"] {
        let backup = sandbox.spawn("archive backup backups/mine.gz");
        eventually("the temporary file", || !sandbox.tree("backups").is_empty());
        backup.signal(signal);
        assert_eq!(backup.finish().status.code(), Some(130));
        assert!(sandbox.tree("backups").is_empty());
    }
}
