//! Composed tunes keep to what the musician asked for.

use std::collections::BTreeSet;

use tunefinch_tune::abc::{read_book, read_tune};
use tunefinch_tune::measure::{Characteristic, Characteristics, Grid};
use tunefinch_tune::{Beats, PlayedNote, Tune};

use crate::sandbox::{Sandbox, count, number};

/// It has a rest, a thirty-second and no chords, none of which a plan can hold.
const PART_A: &str = "D|GAB d2B|c2A z2D|GAB d2g|f2d e2d|GAB d2B|c2A F/4G/4A3/2B|cBA DEF|G3 G2:|";
const PART_B: &str = "|:d|g2d B2d|e2c A2f|g2d Bcd|e2f g2a|bag fed|efg dBG|cBA DEF|G3 G2:|";

fn mine(body: &str) -> String {
    format!("X:1\nT:Mine\nM:6/8\nL:1/8\nK:G\n{body}\n")
}

/// Three tunes from seeds and three from random drafts.
#[track_caller]
fn compose(sandbox: &Sandbox, options: &str) -> Vec<Tune> {
    let book = |init: &str| {
        sandbox.json(&format!("compose --count 3 --seed 1 --effort quick --init {init} {options}"))
            ["abc"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let tunes: Vec<_> = read_book(&[book("lstm"), book("random")].join("\n"))
        .into_iter()
        .map(|entry| entry.tune.unwrap())
        .collect();
    assert_eq!(tunes.len(), 6, "{options}");
    tunes
}

fn notes(tune: &Tune) -> Vec<PlayedNote> {
    tune.perform().unwrap().notes
}

#[test]
fn slip_jigs_keep_the_beat_and_follow_many_plans() {
    let tunes = compose(&Sandbox::new(), "--type slip-jig --key G");
    let grids: Vec<_> = tunes.iter().map(|tune| Grid::of(tune).unwrap()).collect();
    for grid in &grids {
        let beats: Vec<_> = grid.onsets.iter().step_by(grid.pulse.bar() / 3).collect();
        assert!(10 * beats.iter().filter(|&&&onset| onset != 0).count() >= 9 * beats.len());
    }
    let progressions: BTreeSet<_> = grids.iter().map(|grid| format!("{:?}", grid.chords)).collect();
    // One seed gives the same three plans with a trainer and without.
    assert_eq!(progressions.len(), 3);
}

#[test]
fn type_key_and_meter_are_as_asked_and_tunes_end_at_home() {
    let sandbox = Sandbox::new();
    let cases = [
        ("reel", "A", "4/4"),
        ("jig", "Edor", "6/8"),
        ("waltz", "Bb", "3/4"),
        ("hornpipe", "Gm", "4/4"),
        ("polka", "Dmix", "2/4"),
        ("slip-jig", "Bm", "9/8"),
    ];
    for (kind, key, meter) in cases {
        for tune in compose(&sandbox, &format!("--type {kind} --key {key}")) {
            assert_eq!(
                (
                    tune.rhythm.clone().unwrap(),
                    tune.key.to_string(),
                    tune.meter.unwrap().to_string()
                ),
                (kind.replace('-', " "), key.into(), meter.into())
            );
            assert_eq!(notes(&tune).last().unwrap().pitch.number() % 12, tune.key.tonic.class());
            assert!(
                !tune.key.mode.is_church()
                    || Characteristics::of(&tune).unwrap()[Characteristic::KeyDissonant] == 0.0,
                "{tune:?}"
            );
        }
    }
    for meter in ["2/2", "12/8", "3/2"] {
        for tune in compose(&sandbox, &format!("--meter {meter}")) {
            assert_eq!(tune.meter.unwrap().to_string(), meter);
            assert!(Characteristics::of(&tune).is_ok(), "{tune:?}");
        }
    }
}

#[test]
fn parts_are_alike_just_where_the_form_says() {
    let sandbox = Sandbox::new();
    for form in ["AABB", "AB", "AABA", "ABAC", "AABBCC"] {
        for tune in compose(&sandbox, &format!("--form {form}")) {
            let grid = Grid::of(&tune).unwrap();
            assert_eq!(grid.bars(), 8 * form.len());
            let body =
                |part: usize| &grid.onsets[8 * part * grid.pulse.bar()..][..6 * grid.pulse.bar()];
            for (a, b) in (0..form.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                assert_eq!(
                    body(a) == body(b),
                    form.as_bytes()[a] == form.as_bytes()[b],
                    "{form}: parts {b} and {a}"
                );
            }
        }
    }
}

#[test]
fn every_note_is_in_range() {
    let sandbox = Sandbox::new();
    for (options, low, high) in [("D4..B5", 62, 83), ("C,..G --key C", 48, 67), ("67..74", 67, 74)]
    {
        for tune in compose(&sandbox, &format!("--range {options}")) {
            assert!(
                notes(&tune).iter().all(|note| (low..=high).contains(&note.pitch.number())),
                "{options}"
            );
        }
    }
}

#[test]
fn chords_go_round_and_the_melody_fits_them() {
    for tune in compose(&Sandbox::new(), "--chords Em|C|G,D7|Em --meter 4/4") {
        let played = tune.perform().unwrap();
        for half_bar in 0..64 {
            let chord =
                played.chord_at(played.first_downbeat() + Beats::QUARTER * (2 * half_bar)).unwrap();
            assert_eq!(
                chord.to_string(),
                ["Em", "Em", "C", "C", "G", "D7", "Em", "Em"][half_bar as usize % 8]
            );
        }
        assert!(
            tune.key.to_string() == "Em"
                && Characteristics::of(&tune).unwrap()[Characteristic::ProgressionDissonant] < 0.45
        );
    }
}

#[test]
fn targets_are_met() {
    for tune in compose(
        &Sandbox::new(),
        "--target energetic=1.5..1.7 --target center=60..64 --target key_dissonant=0.02..",
    ) {
        let values = Characteristics::of(&tune).unwrap();
        assert!(
            (1.5..=1.7).contains(&values[Characteristic::Energetic])
                && (60.0..=64.0).contains(&values[Characteristic::Center])
                && values[Characteristic::KeyDissonant] >= 0.02
        );
    }
}

#[test]
fn kept_parts_stay_note_for_note_and_the_rest_is_new() {
    let sandbox = Sandbox::new();
    sandbox.write("half.abc", mine(PART_A));
    sandbox.write("whole.abc", mine(&format!("{PART_A}{PART_B}")));
    let whole = notes(&read_tune(&sandbox.read("whole.abc")).unwrap());
    let parts = |notes: &[PlayedNote]| {
        notes.iter().partition::<Vec<PlayedNote>, _>(|note| note.onset < Beats::QUARTER * 48)
    };
    let (own_a, own_b) = parts(&whole);
    for (file, keep) in [("half", "A"), ("whole", "A"), ("whole", "B")] {
        for tune in
            compose(&sandbox, &format!("--from {file}.abc --keep {keep} --archive {file}{keep}"))
        {
            let (a, b) = parts(&notes(&tune));
            assert!(
                (a == own_a) == (keep == "A") && (b == own_b) == (keep == "B"),
                "{file} {keep}: {tune:?}"
            );
            assert!(
                Grid::of(&tune).unwrap().bars() == 32
                    && a.len() > 30
                    && b.len() > 30
                    && tune.has_chords()
            );
        }
    }
}

#[test]
fn a_new_part_is_no_copy_of_a_short_kept_one_and_a_variation_keeps_a_tied_last_note() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "short.abc",
        mine(&format!("{PART_A}{PART_B}").replace("|:", "").replace(":|", "||")),
    );
    for tune in compose(&sandbox, "--from short.abc --keep A") {
        let onsets = Grid::of(&tune).unwrap().onsets;
        assert_ne!(onsets[..48], onsets[96..144]);
    }
    sandbox.write(
        "tied.abc",
        mine(&format!("{}G3 B3-|B6|]", "GAB d2B|c2A FED|GBd g2e|dcB ABc|cBA DEF|edc BAG|")),
    );
    for tune in compose(&sandbox, "--vary tied.abc") {
        assert_eq!(notes(&tune).last().unwrap().pitch.number(), 71);
    }
}

#[test]
fn variations_keep_the_shape_and_about_half_the_notes() {
    let sandbox = Sandbox::new();
    sandbox.write("whole.abc", mine(&format!("{PART_A}{PART_B}")));
    let own = notes(&read_tune(&sandbox.read("whole.abc")).unwrap());
    for tune in compose(&sandbox, "--vary whole.abc") {
        let varied = notes(&tune);
        let kept = own
            .iter()
            .filter(|note| {
                varied.iter().any(|other| (other.onset, other.pitch) == (note.onset, note.pitch))
            })
            .count();
        assert!(
            (own.len() * 2 / 5..own.len() * 19 / 20).contains(&kept),
            "{kept} of {}",
            own.len()
        );
        assert!(
            varied[..4] == own[..4] && varied.last() == own.last() && tune.key.to_string() == "G"
        );
    }
}

#[test]
fn a_request_that_cannot_be_met_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("half.abc", mine(PART_A));
    sandbox.write("odd.abc", mine("GAB d2B|c2|GAB d2B|"));
    let cases = [
        ("--type waltz --meter 6/8", "a waltz cannot be in 6/8"),
        ("--range C5..C4", "must rise"),
        ("--range 60..67 --target range=12..20", "wider than the range"),
        ("--target rhythmic=2..3", "lies between 0 and 1"),
        ("--target swing=1..2", "NAME is one of"),
        ("--form A1", "a form is"),
        ("--chords Gmaj7", "not a chord such as"),
        ("--from half.abc --keep B", "no part B"),
        ("--from half.abc --keep A --key D", "your own tune settles"),
        ("--from half.abc --keep A --range 70..80", "outside that range"),
        ("--vary odd.abc", "played bar 2"),
    ];
    for (options, cause) in cases {
        let said = sandbox.error(&format!("compose {options}"));
        assert!(said.contains(cause), "{options}: {said}");
    }
    let output = sandbox
        .command("compose --count 1 --init random --range 60..64 --target energetic=9..10")
        .output()
        .unwrap();
    assert!(
        !output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("cannot be met")
    );
}

#[test]
fn a_batch_is_original_and_holds_no_twins() {
    let sandbox = Sandbox::new();
    let job = sandbox.json("compose --count 30 --seed 1 --max-copied 9 --effort quick");
    let tunes = job["tunes"].as_array().unwrap();
    assert_eq!(tunes.len(), 30);
    for tune in tunes {
        assert!((4..=9).contains(&count(&tune["copied_run"])), "{tune}");
    }
    let figures = |tune: Tune| {
        let moves: Vec<_> = notes(&tune)
            .windows(2)
            .map(|pair| {
                (
                    pair[1].onset - pair[0].onset,
                    pair[1].pitch.number().wrapping_sub(pair[0].pitch.number()),
                )
            })
            .collect();
        moves.windows(5).map(<[_]>::to_vec).collect::<BTreeSet<_>>()
    };
    let all: Vec<_> = read_book(job["abc"].as_str().unwrap())
        .into_iter()
        .map(|entry| figures(entry.tune.unwrap()))
        .collect();
    assert_eq!(all.len(), 30);
    for (index, a) in all.iter().enumerate() {
        for b in &all[..index] {
            assert!(3 * a.intersection(b).count() < a.union(b).count(), "tune {index}");
        }
    }
}

#[test]
fn harmonize_adds_chords_and_changes_nothing_else() {
    let sandbox = Sandbox::new();
    let plain = format!(
        "My book\r\n\r\n{}w: la la\n\n\
         X:2\nM:3/4\nK:Ador\n~A2 (3Bcd {{f}}e2|!trill!G6|A6|]\n\n\
         X:3\nK:C\n\"F\"C8|\n",
        mine(PART_A)
    );
    sandbox.write("plain.abc", &plain);
    assert_eq!(sandbox.json("harmonize plain.abc --out full.abc")["harmonized"], 2);
    let full = sandbox.read("full.abc");
    assert_eq!(full.split('"').step_by(2).collect::<String>(), plain.replace("\"F\"", ""));
    assert!(
        full.contains("D|\"G\"GAB")
            && full.contains("\"Am\"~A2")
            && full.contains("!trill!G6|\"Am\"A6")
            && full.contains("\"F\"C8"),
        "{full}"
    );
    assert_eq!(sandbox.json("train plain.abc --name plain --epochs 1")["tunes_used"], 2);
}

#[test]
fn a_stored_tune_exports_as_abc_midi_and_audio() {
    let sandbox = Sandbox::new();
    let job = sandbox.json("compose --count 1 --seed 1 --effort quick");
    let id = job["tunes"][0]["id"].as_str().unwrap();
    for format in ["abc", "midi", "wav", "json"] {
        sandbox.json(&format!("export {id} --format {format} --out out"));
    }
    assert_eq!(sandbox.read(&format!("out/{id}.abc")), job["abc"]);
    assert!(std::fs::read(sandbox.path(&format!("out/{id}.mid"))).unwrap().starts_with(b"MThd"));
    assert!(
        hound::WavReader::open(sandbox.path(&format!("out/{id}.wav"))).unwrap().duration()
            > 20 * 44_100
    );
    assert!(number(&sandbox.json(&format!("analyze out/{id}.wav"))["rms"]) > 0.05);
}

#[test]
fn the_tune_experiment_writes_its_tables_and_scores_its_survey() {
    let sandbox = Sandbox::new();
    sandbox.json("compose --count 12 --seed 1 --effort quick --out book.abc");
    let result = sandbox.json(
        "experiment tunes book.abc --out exp --epochs 1 --cells 8,16 --count 2 --survey-tunes 1 \
         --seed 1",
    );
    assert_eq!(
        (result["table"].as_array().unwrap().len(), sandbox.files("exp", "svg").len()),
        (7, 3)
    );
    assert_eq!(
        (
            sandbox.read("exp/table1.csv").lines().count(),
            sandbox.read("exp/cells.csv").lines().count()
        ),
        (9, 3)
    );
    assert_eq!(
        sandbox.files("exp/survey", "wav").len(),
        sandbox.read("exp/survey/ratings.csv").lines().count() - 1
    );
    assert!(sandbox.error("experiment tunes --out exp --score").contains("filled in"));

    let key = sandbox.read("exp/survey-key.csv");
    let human = key.lines().find_map(|row| row.strip_suffix(",Human-composed")).unwrap();
    sandbox.write("exp/survey/first.csv", format!("track,rating,guess\n{human},5,human\n"));
    sandbox.write(
        "exp/survey/second.csv",
        format!("\u{feff}My ratings;;\r\nTrack;Guess;Rating\r\n0{human};Computer;3,0\r\n;;\r\n"),
    );
    let table = sandbox.json("experiment tunes --out exp --score");
    let row = table["table"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["technique"] == "Human-composed")
        .unwrap();
    assert!(row["average"] == 4.0 && row["sd"] == 1.0 && row["percent_human"] == 50.0, "{row}");
    sandbox.write("exp/survey/third.csv", "track,rating,guess\n1,6,human\n");
    assert!(sandbox.error("experiment tunes --out exp --score").contains("third.csv, line 2"));
}

#[test]
fn a_seed_that_is_used_again_gives_further_tunes() {
    let sandbox = Sandbox::new();
    for size in [8, 16, 24, 32, 40] {
        assert_eq!(sandbox.json("sample --count 8 --seed 1")["archive_size"], size);
    }
}
