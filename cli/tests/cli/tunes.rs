//! Evolving tunes, by either EA, and analysing tunebooks.

use std::collections::BTreeSet;

use serde_json::Value;
use tunefinch_tune::abc::read_tune;
use tunefinch_tune::style::Style;

use crate::sandbox::{Sandbox, count, digest, json_lines, number};

#[test]
fn thesis_tunes_are_different_and_inside_all_eight_ranges() {
    let sandbox = Sandbox::new();
    sandbox.json("compose --fitness thesis --count 6 --seed 2 --out tunes.abc");
    let style: Style =
        tunefinch_proto::style_file::read(&tunefinch_coordinator::BUILT_IN_STYLES[0].file())
            .unwrap();
    let tunes = sandbox.lines("analyze tunes.abc");
    assert_eq!(
        tunes.iter().map(|tune| tune["notes"].to_string()).collect::<BTreeSet<_>>().len(),
        6
    );
    for tune in &tunes {
        let values = tune["characteristics"].as_object().unwrap().values();
        assert_eq!(values.len(), 8);
        for (value, spread) in values.zip(&style.targets.spreads) {
            assert!((value.as_f64().unwrap() - spread.mean).abs() <= spread.deviation, "{tune}");
        }
    }
    let notes: usize = tunes.iter().map(|tune| tune["notes"].as_array().unwrap().len()).sum();
    assert!((4 * 32 * 6..6 * 32 * 6).contains(&notes), "{notes}");
    let stored = sandbox.lines("archive list");
    assert_eq!(stored.iter().map(|tune| count(&tune["bars"])).collect::<Vec<_>>(), [32; 6]);
}

#[test]
fn evolution_improves_each_tune_and_one_seed_gives_one_digest_on_any_threads() {
    let sandbox = Sandbox::new();
    let job = sandbox.json("compose --count 2 --seed 1 --threads 2");
    assert!(count(&job["evaluations"]) >= 2 * 500 && job.get("best_so_far").is_none(), "{job}");
    for tune in sandbox.lines("archive list") {
        assert!(number(&tune["fitness"]) < 0.95 * number(&tune["seed_fitness"]), "{tune}");
    }
    assert_eq!(
        digest(&Sandbox::new().json("compose --count 2 --seed 1 --threads 1")),
        digest(&job)
    );
}

#[test]
fn a_long_job_shows_how_far_it_is_and_its_best_tune_so_far() {
    let sandbox = Sandbox::new();
    let _composing = sandbox.spawn("compose --count 1 --effort deep --seed 1");
    sandbox.wait_for_progress(1, 0);
    let job = sandbox.json("jobs list");
    assert!(job["found"] == 0 && (0.01..0.9).contains(&number(&job["share_done"])), "{job}");
    let best = &job["best_so_far"];
    assert!(number(&best["fitness"]) < number(&best["seed_fitness"]));
    assert!(read_tune(best["abc"].as_str().unwrap()).unwrap().has_chords());
}

#[test]
fn each_built_in_style_writes_playable_tunes_of_its_own() {
    let mut digests = BTreeSet::new();
    for style in ["nottingham", "oneill", "ryan", "aird"] {
        let sandbox = Sandbox::new();
        let line =
            format!("compose --style {style} --count 12 --effort quick --seed 1 --out new.abc");
        digests.insert(digest(&sandbox.json(&line)));
        for tune in sandbox.lines("analyze new.abc") {
            let is_on_a_fiddle = |note: &Value| (55..=86).contains(&count(&note[2]));
            assert!(tune["notes"].as_array().unwrap().iter().all(is_on_a_fiddle), "{tune}");
            assert!(tune["characteristics"].is_object(), "{tune}");
        }
    }
    assert_eq!(digests.len(), 4);
}

#[test]
fn one_bad_tune_is_reported_and_the_rest_are_analysed() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "book.abc",
        "X:1\nT:Bad\nK:Q\nC|\n\n\
         X:2\nT:Good\nM:2/4\nL:1/4\nK:C\n\"C\"CE/G/|\n\n\
         X:3\nT:Bare\nM:2/4\nK:C\nC8|\n",
    );
    let output = sandbox.command("analyze book.abc --json").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("book.abc, line 3: K:Q"));
    let tunes = json_lines(output);
    assert_eq!(tunes[1]["notes"].to_string(), r#"[["0","1",60],["1","1/2",64],["3/2","1/2",67]]"#);
    assert_eq!(tunes[1]["characteristics"]["range"], 7.0);
    assert_eq!(tunes[2].get("characteristics"), Some(&serde_json::Value::Null));
    assert_eq!(tunes[2]["reason"], "it has no chord symbols");
    assert_eq!(sandbox.json("analyze book.abc --summary")["characteristics"]["range"]["mean"], 7.0);
}
