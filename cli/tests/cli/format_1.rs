//! A home, a backup and a style file of format 1 give what release 0.1 gave from them.
//!
//! `data/make-fixture` made the fixture, and recorded the transcripts that these tests replay.

use std::collections::BTreeSet;
use std::time::Instant;

use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::Value;

use crate::golden::rounds_as_recorded;
use crate::sandbox::Sandbox;

/// A line of a transcript.
#[derive(Deserialize)]
struct Exchange {
    command: String,
    #[serde(default)]
    printed: Vec<Value>,
    /// The last line on standard error, if the command failed.
    error: Option<String>,
}

fn fixture() -> Sandbox {
    let sandbox = Sandbox::new();
    let packed = GzDecoder::new(&include_bytes!("../data/format-1-full.tar.gz")[..]);
    tar::Archive::new(packed).unpack(sandbox.path("")).unwrap();
    sandbox
}

/// Whether a value follows the machine, the clock or the format of a style's file.
fn may_differ(key: &str, command: &str) -> bool {
    match key {
        "backend" => true,
        "characters_per_second" => command.starts_with("jobs resume"),
        "hash" | "bytes" => command.starts_with("style"),
        _ => false,
    }
}

/// A later release may print more keys.
fn assert_prints_the_same(found: &[Value], expected: &[Value], command: &str) {
    assert_eq!(found.len(), expected.len(), "the number of lines from `{command}`");
    for (line, (found, expected)) in found.iter().zip(expected).enumerate() {
        // Only a search for sounds still has the algorithm that it was stopped under.
        let cannot_go_on = expected["state"] == "stopped" && expected["kind"] != "discover";
        assert!(!cannot_go_on || found["state"] == "failed", "line {line} from `{command}`");
        for (key, value) in expected.as_object().unwrap() {
            let is_state = key == "state" || key == "reason";
            if !(may_differ(key, command) || cannot_go_on && is_state) {
                assert_eq!(found.get(key), Some(value), "{key} in line {line} from `{command}`");
            }
        }
    }
}

fn replay(sandbox: &Sandbox, transcript: &str) {
    let text = sandbox.read(&format!("printed/{transcript}.jsonl"));
    assert!(!text.is_empty());
    for line in text.lines() {
        let Exchange { command, printed, error } = serde_json::from_str(line).unwrap();
        if let Some(error) = error {
            let output = sandbox.command(&command).output().unwrap();
            let said = String::from_utf8(output.stderr).unwrap();
            assert_eq!(output.status.code(), Some(1), "{command}: {said}");
            assert_eq!(said.lines().last(), Some(error.as_str()), "{command}");
        } else {
            let mut lines = sandbox.lines(&command);
            // A later release may have more built-in styles.
            lines.retain(|line| line["built_in"] != true || line["name"] == "nottingham");
            assert_prints_the_same(&lines, &printed, &command);
        }
    }
}

/// A standing coordinator saves opening the store for each sound.
fn assert_holds_every_network(sandbox: &Sandbox) {
    let _coordinator = sandbox.coordinator("127.0.0.1:0");
    replay(sandbox, "networks");
}

#[test]
fn home_opens_with_every_job_entry_star_and_style() {
    let sandbox = fixture();
    replay(&sandbox, "contents");
    assert_holds_every_network(&sandbox);
}

#[test]
fn kills_throughout_the_migration_lose_nothing() {
    let start = Instant::now();
    fixture().lines("jobs list");
    let took = start.elapsed();
    let undisturbed = backup_of(&fixture());

    for twentieths in 1..20 {
        let sandbox = fixture();
        for _ in 0..2 {
            let _killed_when_dropped = sandbox.spawn("jobs list");
            std::thread::sleep(took * twentieths / 20);
        }
        assert!(backup_of(&sandbox) == undisturbed, "killed at {twentieths} twentieths");
    }
}

/// A backup holds all but the checkpoints, which `verify` reads.
fn backup_of(sandbox: &Sandbox) -> Vec<u8> {
    assert_eq!(sandbox.json("archive verify")["ok"], true);
    sandbox.json("archive backup now.gz");
    std::fs::read(sandbox.path("now.gz")).unwrap()
}

#[test]
fn styles_are_upgraded_once_and_then_sample_and_compose_in_their_own_meters_and_keys() {
    let sandbox = fixture();
    for style in ["tiny", "fine-tuned", "thesis"] {
        let before = sandbox.json(&format!("style show {style}"));
        let mut hashes = BTreeSet::new();
        for command in ["sample", "compose --effort quick", "compose --effort quick --init random"]
        {
            let job = sandbox.json(&format!("{command} --style {style} --count 2 --seed 21"));
            let tunes = sandbox.lines(&format!("archive list --job {}", job["job"]));
            assert_eq!(tunes.len(), 2);
            for tune in tunes {
                assert!(before["meters"][tune["meter"].as_str().unwrap()].is_u64(), "{tune}");
                assert!(before["keys"][tune["key"].as_str().unwrap()].is_u64(), "{tune}");
            }
            let listed = sandbox.lines("style list").into_iter().find(|own| own["name"] == style);
            hashes.insert(listed.unwrap()["hash"].to_string());
        }
        assert_eq!(hashes.len(), 1);
        let after = sandbox.json(&format!("style show {style}"));
        for kept in ["meters", "keys", "tunes", "characteristics", "recipe"] {
            assert_eq!(after[kept], before[kept], "{style}");
        }
    }
    assert_eq!(sandbox.json("archive verify")["ok"], true);
}

#[test]
fn unfinished_searches_resume_to_the_same_digests() {
    if rounds_as_recorded() {
        replay(&fixture(), "resumed-searches");
    }
}

#[test]
fn unfinished_composing_sampling_and_training_keep_their_entries_and_say_that_they_cannot_go_on() {
    let sandbox = fixture();
    let held = sandbox.json("archive verify");
    for job in [55, 54, 52, 51, 50, 49, 48, 40, 57, 56] {
        let said = sandbox.error(&format!("jobs resume {job}"));
        assert!(said.contains("another algorithm"), "{job}: {said}");
    }
    assert_eq!(sandbox.json("archive verify"), held);
}

#[test]
fn backup_restores_whole_into_an_empty_home() {
    let sandbox = fixture();
    replay(&sandbox, "restored");
    std::fs::remove_dir_all(sandbox.path("home")).unwrap();
    std::fs::rename(sandbox.path("restored"), sandbox.path("home")).unwrap();
    assert_holds_every_network(&sandbox);
}

#[test]
fn backup_adds_nothing_to_the_home_that_it_came_from() {
    replay(&fixture(), "restored-again");
}

#[test]
fn style_file_imports_and_composes() {
    let sandbox = fixture();
    sandbox.json("style import tiny.style --home new");
    assert_eq!(sandbox.json("style show tiny --home new"), sandbox.json("style show tiny"));
    assert_eq!(
        sandbox.json("compose --style tiny --count 2 --effort quick --home new")["found"],
        2
    );
}
