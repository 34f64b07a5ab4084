//! Searching for sounds, and looking through the archive.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::sandbox::{Sandbox, count, number};

fn ids(entries: &[Value]) -> Vec<&str> {
    entries.iter().map(|entry| entry["id"].as_str().unwrap()).collect()
}

#[test]
fn discovered_sounds_are_written_and_their_networks_play_the_same_again() {
    let sandbox = Sandbox::new();
    let job = sandbox.json("discover --seed 1 --evaluations 3001 --count 12 --out found");
    assert_eq!(job["evaluations"], 3001);
    let waves = sandbox.files("found", "wav");
    assert_eq!((waves.len(), sandbox.files("found", "json").len()), (12, 12));

    for wave in &waves[..3] {
        let reader = hound::WavReader::open(wave).unwrap();
        assert!(reader.spec().sample_rate == 44_100 && reader.duration() >= 88_200);
        assert!(
            reader.into_samples::<i16>().map(Result::unwrap).any(|sample| sample.abs() > 29_000)
        );
        sandbox.json(&format!(
            "render {} --out again.wav --force",
            wave.with_extension("json").display()
        ));
        assert!(fs::read(wave).unwrap() == fs::read(sandbox.path("again.wav")).unwrap());
        assert_eq!(sandbox.json("analyze again.wav")["audible"], true);
    }
}

#[test]
fn archive_lists_filters_shows_and_finds_neighbours() {
    let sandbox = Sandbox::new();
    let job = sandbox.json("discover --seed 1 --evaluations 3000");
    sandbox.json("compose --seed 1 --count 2 --fitness thesis");
    let all = sandbox.lines("archive list");
    assert_eq!(all.len() as u64, job["archive_size"].as_u64().unwrap() + 2);
    assert_eq!(ids(&all).into_iter().collect::<BTreeSet<_>>().len(), all.len());

    let in_range =
        |entry: &&Value| entry["pitch_hz"].as_f64().is_some_and(|hz| (100.0..=400.0).contains(&hz));
    let expected: Vec<_> = all.iter().filter(in_range).cloned().collect();
    assert!(!expected.is_empty());
    assert_eq!(sandbox.lines("archive list --pitch 100..400"), expected);
    assert_eq!(sandbox.lines("archive list --kind tune"), all[all.len() - 2..]);
    assert_eq!(sandbox.lines("archive list --job 2"), all[all.len() - 2..]);
    assert_eq!(sandbox.lines("archive list --limit 5"), all[..5]);

    let id = ids(&all)[40];
    let shown = sandbox.json(&format!("archive show {}", &id[..9]));
    assert!(shown["id"] == id && shown["hiddenNodes"].as_array().unwrap().len() == 6);
    let nearest = sandbox.lines(&format!("archive nearest {id} --count 5"));
    let distances: Vec<_> =
        nearest.iter().map(|entry| entry["distance"].as_f64().unwrap()).collect();
    assert!(distances.len() == 5 && distances.is_sorted() && distances[0] >= 4.0, "{distances:?}");
    assert!(
        sandbox
            .error(&format!("archive nearest {}", ids(&all)[all.len() - 1]))
            .contains("is a tune")
    );
}

#[test]
fn paper_method_stops_at_its_count_or_when_novelty_runs_out() {
    let sandbox = Sandbox::new();
    let job = sandbox
        .json("discover --method paper --metrics mfcc,centroid --count 6 --seed 1 --out found");
    assert!(job["found"] == 6 && job["islands"] == 1 && job["archive"] == "paper", "{job}");
    let network: Value =
        serde_json::from_slice(&fs::read(&sandbox.files("found", "json")[0]).unwrap()).unwrap();
    assert!(!network["hiddenNodes"][0].as_object().unwrap().contains_key("sineCoefficient"));
    assert!((number(&network["dt"]) - 0.01).abs() < 1e-8);

    // One neuron cannot oscillate, so there is almost nothing to find.
    let job = sandbox.json(
        "discover --method paper --metrics dominant --hidden 1 --input-neurons 1 --seed 1 \
         --archive still",
    );
    assert!(job["state"] == "done" && count(&job["found"]) < 20, "{job}");
    assert!(sandbox.error("discover --archive paper").contains("other search method"));
}

#[test]
fn largest_networks_can_be_searched_and_stored() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --hidden 64 --input-neurons 16 --evaluations 64 --islands 1 --seed 1");
    let id = sandbox.lines("archive list")[0]["id"].clone();
    assert_eq!(sandbox.json(&format!("archive show {}", id.as_str().unwrap()))["hNs"], 64);
}
