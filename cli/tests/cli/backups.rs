//! The archive is the user's work: old stores open, and backups restore it whole.

use std::io::{Read, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, count};

const ARCHIVES: [&str; 3] = ["default", "paper", "temporal-probed"];

/// A home that release 0.1 left, with the listings that it gave and a backup of it.
fn released_home() -> Sandbox {
    let sandbox = Sandbox::new();
    let packed = GzDecoder::new(&include_bytes!("../data/format-1.tar.gz")[..]);
    tar::Archive::new(packed).unpack(sandbox.path("")).unwrap();
    sandbox
}

/// Every entry in full, each style and each finished job.
fn contents(sandbox: &Sandbox, home: &str) -> Vec<Value> {
    let ask = |command: &str| sandbox.lines(&format!("{command} --home {home}"));
    let mut all: Vec<_> =
        ARCHIVES.iter().flat_map(|name| ask(&format!("archive list --archive {name}"))).collect();
    all.extend(ask(&format!("archive show {}", all[0]["id"].as_str().unwrap())));
    all.extend(ask("style show tiny"));
    all.extend(ask("jobs list").into_iter().filter(|job| job["state"] == "done"));
    all
}

/// A later release may print more keys, and a style's file has the size of its new format.
fn assert_holds_what_was_released(sandbox: &Sandbox, home: &str) {
    let found = contents(sandbox, home);
    let listed = sandbox.read("contents.jsonl");
    assert_eq!(found.len(), listed.lines().count());
    for (found, line) in found.iter().zip(listed.lines()) {
        for (key, value) in serde_json::from_str::<Value>(line).unwrap().as_object().unwrap() {
            if key != "bytes" {
                assert_eq!(found.get(key), Some(value), "{key} of {line}");
            }
        }
    }
}

fn rewritten(sandbox: &Sandbox, name: &str, edit: impl FnOnce(String) -> String) {
    let packed = std::fs::read(sandbox.path("backup.jsonl.gz")).unwrap();
    let mut text = String::new();
    GzDecoder::new(&packed[..]).read_to_string(&mut text).unwrap();
    let mut file = GzEncoder::new(Vec::new(), Default::default());
    file.write_all(edit(text).as_bytes()).unwrap();
    sandbox.write(name, file.finish().unwrap());
}

#[test]
fn store_and_backup_of_format_1_open_whole() {
    let sandbox = released_home();
    assert_holds_what_was_released(&sandbox, "home");
    assert_eq!(sandbox.json("archive verify")["ok"], true);
    assert_eq!(sandbox.json("sample --style tiny --count 1")["found"], 1);
    let stopped =
        sandbox.lines("jobs list").into_iter().find(|job| job["state"] == "stopped").unwrap();
    assert_eq!(sandbox.json(&format!("jobs resume {}", stopped["job"]))["state"], "done");

    sandbox.json("archive restore backup.jsonl.gz --home restored");
    assert_holds_what_was_released(&sandbox, "restored");
    let said = sandbox.error(&format!("jobs resume {} --home restored", stopped["job"]));
    assert!(said.contains("holds no checkpoints"), "{said}");
}

#[test]
fn backup_taken_during_a_search_restores_a_whole_store() {
    let sandbox = released_home();
    let jobs_before = sandbox.lines("jobs list").len();
    let search = sandbox.spawn("discover --evaluations 1000000 --archive growing --threads 1");
    sandbox.wait_for_progress(jobs_before + 1, 0);
    let written = sandbox.json("archive backup new.gz");
    drop(search);

    let added = sandbox.json("archive restore new.gz --home restored");
    let checked = sandbox.json("archive verify --home restored");
    for kind in ["sounds", "tunes", "styles", "jobs"] {
        assert_eq!([count(&added[kind]), count(&checked[kind])], [count(&written[kind]); 2]);
    }
    assert_eq!(contents(&sandbox, "restored"), contents(&sandbox, "home"));
    let restored = sandbox.lines("archive list --archive growing --home restored");
    assert!(
        !restored.is_empty()
            && sandbox.lines("archive list --archive growing").starts_with(&restored)
    );

    let nothing = json!({"sounds": 0, "tunes": 0, "styles": 0, "jobs": 0});
    assert_eq!(sandbox.json("archive restore new.gz --home restored"), nothing);
    assert_eq!(sandbox.json("archive restore new.gz"), nothing);
    assert!(sandbox.error("archive backup new.gz").contains("already exists"));
}

#[test]
fn restore_adds_to_a_home_and_replaces_nothing_unasked() {
    let sandbox = released_home();
    sandbox.json("discover --evaluations 300 --seed 77 --home own");
    sandbox.json("style export nottingham --out tiny.style");
    sandbox.json("style import tiny.style --home own");
    let before = sandbox.lines("archive list --home own");
    assert!(!before.is_empty());

    assert!(sandbox.error("archive restore backup.jsonl.gz --home own").contains("--force"));
    assert_eq!(sandbox.lines("archive list --home own"), before);
    let added =
        sandbox.json("archive restore backup.jsonl.gz --home own --force --archive default");
    let after = sandbox.lines("archive list --home own");
    assert!(after.starts_with(&before) && added["styles"] == 1);
    assert_eq!(after.len(), before.len() + sandbox.lines("archive list").len());
    assert_eq!(sandbox.lines("archive list --job 1 --home own"), before);
    assert!(sandbox.error("archive list --archive paper --home own").contains("no archive"));
    assert_eq!(sandbox.json("archive verify --home own")["ok"], true);
}

#[test]
fn backup_whose_tune_was_retitled_is_still_restored_only_once() {
    let sandbox = released_home();
    rewritten(&sandbox, "edited", |text| text.replacen(r#""abc":"T:"#, r#""abc":"T:My "#, 1));
    let added = [(); 2].map(|()| sandbox.json("archive restore edited --home other"));
    assert_eq!([&added[0]["tunes"], &added[1]["tunes"]], [3, 0]);
}

#[test]
fn damaged_backup_is_refused_before_anything_is_added() {
    let sandbox = released_home();
    let whole = std::fs::read(sandbox.path("backup.jsonl.gz")).unwrap();
    sandbox.write("cut", &whole[..whole.len() - 4]);
    sandbox.write("text", "X:1\n");
    sandbox.write("empty", "");
    rewritten(&sandbox, "newer", |text| text.replacen(r#""format":1"#, r#""format":99"#, 1));
    rewritten(&sandbox, "edited", |text| text.replacen(r#""genes":[0."#, r#""genes":[0.1"#, 1));
    rewritten(&sandbox, "endless", |text| text.trim_end().rsplit_once('\n').unwrap().0.to_owned());
    for (file, cause) in [
        ("cut", "damaged"),
        ("text", "not a tunefinch backup"),
        ("empty", "not a tunefinch backup"),
        ("newer", "has format 99"),
        ("edited", "does not match its id"),
        ("endless", "cut short"),
    ] {
        for command in ["verify", "restore"] {
            let said = sandbox.error(&format!("archive {command} {file} --home other"));
            assert!(said.contains(cause), "{file}: {said}");
        }
    }
    assert!(sandbox.lines("jobs list --home other").is_empty());
}

#[test]
fn verify_finds_a_damaged_style() {
    let sandbox = released_home();
    let hash = sandbox.lines("style list")[0]["hash"].clone();
    sandbox.write(&format!("home/blobs/{}", hash.as_str().unwrap()), "rot");
    let output = sandbox.command("archive verify").output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("style 'tiny'"));
}

#[test]
fn favourites_are_listed_and_exported() {
    let sandbox = released_home();
    let starred = sandbox.lines("archive list --starred");
    let other =
        sandbox.lines("archive list --pitched").into_iter().find(|sound| sound["starred"] == false);
    let id = other.unwrap()["id"].as_str().unwrap().to_owned();
    assert_eq!(sandbox.json(&format!("archive star {}", &id[..8]))["id"], id);
    assert_eq!(sandbox.lines("export --starred --out all").len(), starred.len() + 1);
    assert_eq!(sandbox.lines("export --starred --format abc --out tunes").len(), 1);
    assert!(sandbox.path(&format!("all/{id}.wav")).exists());
    sandbox.json(&format!("archive unstar {id}"));
    assert_eq!(sandbox.lines("archive list --starred"), starred);
}

#[test]
fn later_backup_completes_the_job_of_an_earlier_one_in_either_order() {
    let sandbox = released_home();
    let stopped = sandbox.lines("jobs list").into_iter().find(|job| job["state"] == "stopped");
    sandbox.json(&format!("jobs resume {}", stopped.unwrap()["job"]));
    sandbox.json("archive backup later.gz");
    for (home, files) in [
        ("forward", ["backup.jsonl.gz", "later.gz"]),
        ("backward", ["later.gz", "backup.jsonl.gz"]),
    ] {
        for file in files {
            sandbox.json(&format!("archive restore {file} --home {home}"));
        }
        for command in ["jobs list", "archive verify", "archive list --archive stopped"] {
            assert_eq!(
                sandbox.lines(&format!("{command} --home {home}")),
                sandbox.lines(command),
                "{home}"
            );
        }
    }
}

#[test]
fn merged_homes_that_found_the_same_sounds_show_each_once() {
    let sandbox = Sandbox::new();
    for home in ["home", "twin"] {
        sandbox.json(&format!("discover --evaluations 500 --seed 1 --home {home}"));
    }
    let nearest = format!(
        "archive nearest {}",
        sandbox.json("archive list --limit 1")["id"].as_str().unwrap()
    );
    let before = ["archive list", &nearest].map(|command| sandbox.lines(command));
    assert!(before.iter().all(|lines| lines.len() > 1));
    sandbox.json("archive backup twin.gz --home twin");
    assert_eq!(sandbox.json("archive restore twin.gz")["jobs"], 1);
    assert_eq!(["archive list", &nearest].map(|command| sandbox.lines(command)), before);
}

#[test]
fn restore_does_not_replace_the_built_in_style_unasked() {
    let sandbox = released_home();
    rewritten(&sandbox, "renamed", |text| {
        text.replace(r#"{"style":{"name":"tiny""#, r#"{"style":{"name":"nottingham""#)
    });
    assert!(sandbox.error("archive restore renamed --home other").contains("--force"));
}
