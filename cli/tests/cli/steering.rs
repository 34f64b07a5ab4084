//! Searches that head for a recording, a favourite or movement, and imports.

use serde_json::Value;

use crate::sandbox::{Sandbox, digest, number};

fn write_saw(sandbox: &Sandbox, name: &str, sample_rate: u32, level: f32) {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut writer = hound::WavWriter::create(sandbox.path(name), spec).unwrap();
    for at in 0..sample_rate / 2 {
        let turn =
            (220.0 * f64::from(at) / f64::from(sample_rate)).fract() as f32 * std::f32::consts::TAU;
        writer
            .write_sample(
                level * (1..60u8).map(|k| (turn * f32::from(k)).sin() / f32::from(k)).sum::<f32>(),
            )
            .unwrap();
    }
    writer.finalize().unwrap();
}

#[test]
fn a_match_beats_random_search_and_audio_finds_its_neighbours() {
    let sandbox = Sandbox::new();
    write_saw(&sandbox, "saw.wav", 48_000, 0.3);
    let search = "discover --match saw.wav --seed 1 --evaluations 30000";
    let matched = sandbox.json(&format!("{search} --count 2 --out close"));
    let random = sandbox.json(&format!("{search} --method random --archive r"));
    assert!(
        number(&matched["mfcc_distance"]) < number(&random["mfcc_distance"]),
        "{matched} {random}"
    );
    assert!(sandbox.path(&format!("close/{}.wav", matched["closest"].as_str().unwrap())).exists());

    write_saw(&sandbox, "other.wav", 96_000, 0.05);
    let [near, other] =
        ["saw", "other"].map(|name| sandbox.json(&format!("archive nearest {name}.wav --count 1")));
    assert!((number(&near["distance"]) - number(&other["distance"])).abs() < 0.2);
    write_saw(&sandbox, "silent.wav", 44_100, 0.0);
    assert!(sandbox.error("discover --match silent.wav").contains("silent"));
}

#[test]
fn a_search_round_a_favourite_stays_near_it() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --seed 1 --evaluations 2000");
    let favourite =
        &sandbox.lines("archive list --pitch 100..900 --noisiness 10..99 --limit 1")[0]["id"];
    let id = favourite.as_str().unwrap();
    let job =
        sandbox.json(&format!("discover --like {id} --seed 1 --evaluations 3000 --archive near"));
    let found = sandbox.lines(&format!("archive nearest {id} --archive near --count 1000"));
    assert!(found.len() >= 10 && found.len() as u64 >= job["found"].as_u64().unwrap() - 1);
    assert!(
        found.iter().all(|entry| number(&entry["distance"]) <= 12.01 && !entry["parent"].is_null())
    );
    assert!(found.iter().any(|entry| entry["parent"] == *favourite));
}

#[test]
fn imported_networks_keep_their_ids_and_are_added_once() {
    let sandbox = Sandbox::new();
    sandbox.json("discover --seed 1 --evaluations 2000 --count 25 --out found");
    let networks: Vec<_> = sandbox
        .files("found", "json")
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    sandbox.write("all.json", format!("{{\"total\": 25, \"configs\": [{}]}}", networks.join(",")));
    let import = "archive import all.json all.json --archive copy";
    assert_eq!(
        [sandbox.json(import)["added"].clone(), sandbox.json(import)["added"].clone()],
        [25, 0]
    );
    let copies = sandbox.lines("archive list --archive copy");
    assert_eq!([copies.len(), networks.len()], [25; 2]);
    for (copy, text) in copies.iter().zip(&networks) {
        let original: Value = serde_json::from_str(text).unwrap();
        for key in ["id", "timbre", "pitch_hz"] {
            assert_eq!(copy.get(key).unwrap(), original.get(key).unwrap());
        }
    }
    let sorted = sandbox.lines("archive list --archive copy --sort brightness --reverse");
    assert!(
        sorted.len() == 25
            && sorted
                .is_sorted_by(|a, b| number(&a["brightness_hz"]) >= number(&b["brightness_hz"]))
    );
}

#[test]
fn temporal_and_probed_searches_find_movement_in_archives_of_their_own() {
    let sandbox = Sandbox::new();
    let search = "discover --descriptors temporal --probe --seed 1 --evaluations 1500";
    let job = sandbox.json(&format!("{search} --threads 1"));
    let again = sandbox.json(&format!("{search} --threads 2 --archive again"));
    assert_eq!(digest(&again), digest(&job));
    let found = sandbox.lines("archive list --archive temporal-probed");
    assert!(found.iter().any(|entry| number(&entry["motion"]["depth_db"]) > 3.0));
    assert!(found.iter().any(|entry| number(&entry["responses"]["ramp"][0]) > 1.0));
    assert!(sandbox.error("discover --archive again").contains("another search method"));
}

#[test]
fn the_sound_experiment_writes_its_tables_and_plots() {
    let sandbox = Sandbox::new();
    let table = &sandbox.json("experiment sounds --out exp --count 6 --seeds 1 --seed 1")["table"];
    assert!(number(&table[0]["audible_share"]) < 0.5 && table[4]["audible_share"] == 1.0);
    assert_eq!(number(&table[3]["evaluations"]), number(&table[4]["evaluations"]));
    assert_eq!(
        (sandbox.files("exp", "svg").len(), sandbox.read("exp/sounds.csv").lines().count()),
        (10, 31)
    );
}
