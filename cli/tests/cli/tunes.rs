//! The thesis's EA, and analysing tunebooks.

use std::collections::BTreeSet;

use tunefinch_tune::style::Style;

use crate::sandbox::{Sandbox, count, json_lines};

#[test]
fn thesis_tunes_are_different_and_inside_all_eight_ranges() {
    let sandbox = Sandbox::new();
    sandbox.json("compose --fitness thesis --count 6 --seed 2 --out tunes.abc");
    let style: Style =
        tunefinch_proto::style_file::read(tunefinch_coordinator::BUILT_IN_STYLE).unwrap();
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
    let stored = sandbox.lines("archive list");
    assert_eq!(stored.iter().map(|tune| count(&tune["bars"])).collect::<Vec<_>>(), [32; 6]);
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
