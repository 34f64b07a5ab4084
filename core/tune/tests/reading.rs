use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tunefinch_tune::abc::{self, Fault, Warning, decode, read_book, read_tune};
use tunefinch_tune::{Meter, Performance, Tune};

fn notes_json(performance: &Performance) -> Value {
    performance
        .notes
        .iter()
        .map(|note| json!([note.onset.to_string(), note.length.to_string(), note.pitch.number()]))
        .collect()
}

fn chords_json(performance: &Performance) -> Value {
    let chords = performance.chords.iter();
    chords.map(|(time, chord)| json!([time.to_string(), chord.to_string()])).collect()
}

fn tune(body: &str) -> Tune {
    read_tune(&format!("X:1\nM:2/4\nL:1/4\nK:C\n{body}\n")).unwrap()
}

fn pitches(tune: &Tune) -> Vec<u8> {
    tune.perform().unwrap().notes.iter().map(|note| note.pitch.number()).collect()
}

#[track_caller]
fn assert_plays_as(body: &str, written_out: &str) {
    assert_eq!(
        tune(body).perform().unwrap().notes,
        tune(written_out).perform().unwrap().notes,
        "{body}"
    );
}

#[test]
fn every_case_reads_note_for_note() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/abc-cases");
    let expected: Value =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for (name, case) in expected.as_object().unwrap() {
        let bytes = fs::read(folder.join(format!("{name}.abc"))).unwrap();
        let tunes: Vec<_> =
            read_book(&decode(&bytes)).into_iter().map(|entry| entry.tune.unwrap()).collect();
        let performances: Vec<_> = tunes.iter().map(|tune| tune.perform().unwrap()).collect();
        let found = json!({
            "notes": notes_json(&performances[0]),
            "later_tunes": performances[1..].iter().map(notes_json).collect::<Vec<_>>(),
            "chords": chords_json(&performances[0]),
            "tunes": tunes.len(),
            "title": tunes[0].title,
            "meter": tunes[0].meter.unwrap().to_string(),
        });
        for (key, value) in case
            .as_object()
            .unwrap()
            .iter()
            .filter(|(key, _)| *key != "alternate_chords_not_played")
        {
            assert_eq!(&found[key], value, "{name}: {key}");
        }
    }
}

#[test]
fn repeats_and_endings_are_played_out() {
    assert_plays_as("|:CD|[1,3 EF:|[2 GA:|[4 Bc|]", "CDEF CDGA CDEF CDBc");
    assert_plays_as("|:CD|1-3 EF:|4 GA|]", "CDEF CDEF CDEF CDGA");
    assert_plays_as("|::CD::|EF|]", "CD CD CD EF");
    assert_plays_as("CD:|:EF:||:GA:|", "CDCD EFEF GAGA");
    assert_plays_as("|:CD|1EF:|2GA|Bc|de:|", "CDEF CDGA Bcde Bcde");
    assert_plays_as("CD|EF|GA|Bc||de:|", "CDEFGABc dede");
    assert_plays_as("CD|EF||GA|Bc:|", "CDEFGABc CDEFGABc");
    assert_plays_as("|:CD||EF:|", "CDEF CDEF");
    assert_plays_as("|:CD|1EF:|GA|]", "CDEF CDGA");
    assert_plays_as("|:CD-|1DE:|2DF|]", "CD2E CD2F");
}

#[test]
fn lengths_combine_as_the_standard_says() {
    assert_plays_as("(3:2:2C2D (3::2E2F", "C4/3D2/3 E4/3F2/3");
    assert_plays_as("(3:2:4C(3D/E/F/G", "C2/3 D2/9E2/9F2/9G");
    assert_plays_as("C>{e}!trill!\"G\"D [C2E]3/2 A///", "C3/2D/ E3 A/8");
    assert_plays_as("Z2|C", "z2|z2|C");
}

#[test]
fn accidentals_follow_ties_and_bars() {
    assert_plays_as("C^F-|FF", "C^F2=F");
    assert_plays_as("^B_C", "c B,");
    assert_plays_as("[K:D clef=treble-8]F [K:clef=treble]F [K:C transpose=2]C", "^F, ^F D");
}

#[test]
fn other_voices_and_overlays_are_left_out() {
    assert_plays_as("CD & EF|GA|", "CD GA");
    assert_plays_as("[V:top]CD|[V:low][K:D][L:1/8]^C,D,|[V:top]EF|", "CD EF");
    assert_plays_as("CD|\nV:2\nGG|\nV:1\nEF|", "CD EF");
}

#[test]
fn words_are_not_notes() {
    assert_plays_as(
        "CD|\nw: a bad face\n+: added\n%%begintext\nabc\n%%endtext\nEF| % cafe",
        "CD EF",
    );
    assert_plays_as("+fermata+C +ff+D ! +EG+ !D.C.!F|", "CD GF");
    let entries = read_book("X:1\nK:C\nCD|\nPlay this part twice\nEF|\n");
    assert_eq!(entries[0].warnings, [Warning::Words(4)]);
    assert_eq!(pitches(entries[0].tune.as_ref().unwrap()), [60, 62, 64, 65]);
    let chords = tune("\"Fine\"C\"D.C.\"D\"Coda\"E\"End\"F\"Bbmaj7\"G").perform().unwrap().chords;
    assert_eq!(chords.iter().map(|(_, chord)| chord.to_string()).collect::<Vec<_>>(), ["Bbmaj7"]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved_or_typed() {
    let clean = "X:1\nT:Café\nM:6/8\nK:G\n\"G\"GAB dB'G|\n\"D\"FGA d3|]\n";
    let utf16: Vec<u8> =
        [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_tune(&decode(&utf16)), read_tune(clean));
    let forms = [
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r\r\n"),
        clean.replace('\n', "\n\n"),
        clean.replace('\n', "  \n\t"),
        clean.replace(' ', "\u{a0}"),
        clean.replace("\"G\"", "“G”").replace('\'', "’"),
        clean.replace("X:1\n", ""),
        clean.replace("K:G", "K: g major"),
        clean.replace('é', "\\'e"),
        format!("{}\u{1a}", clean.trim_end()),
    ];
    for form in forms {
        assert_eq!(read_tune(&form), read_tune(clean), "{form:?}");
    }
}

#[test]
fn music_after_a_blank_line_is_reported() {
    let entries = read_book("X:1\nK:C\nCD|\n\nEF|GA|\n");
    assert_eq!(entries[0].warnings, [Warning::MusicAfterBlankLine(5)]);
    assert_eq!(pitches(entries[0].tune.as_ref().unwrap()), [60, 62]);
}

#[test]
fn a_bad_tune_is_reported_by_line_and_the_rest_are_read() {
    let entries = read_book(
        "X:1\nK:C\nCD\"G|\n\nX:2\nK:H\nC|\n\nX:3\nT:No key\nCD|EF|\n\nX:4\nK:C\n\nX:5\nK:C\nC|\n",
    );
    let errors: Vec<_> =
        entries.iter().map(|entry| entry.tune.as_ref().err().map(ToString::to_string)).collect();
    let expected = [
        "line 3: cannot read the music at '\"G|'",
        "line 6: K:H is not a key such as G, Em or Ador",
        "line 11: the music starts before a K: field gives its key",
        "line 13: the tune has no notes",
    ];
    assert_eq!(
        errors,
        expected.map(|error| Some(error.to_owned())).into_iter().chain([None]).collect::<Vec<_>>()
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let fault = |header: &str, body: &str| {
        read_tune(&format!("X:1\n{header}K:C\n{body}\n")).unwrap_err().fault
    };
    assert!(matches!(fault("P:((A99)99)99\n", "P:A\nC|"), Fault::OverLimit(_)));
    assert!(matches!(
        fault("P:A999\n", &format!("P:A\n|:{}|1-31 C:|", "C".repeat(100))),
        Fault::TooLong(_)
    ));
    assert!(matches!(fault("", "(3(3(3(3(3CCC"), Fault::OverLimit(_)));
    assert!(matches!(fault("", "Z99999|C"), Fault::OverLimit(_)));
    assert!(matches!(fault("", &"C|".repeat(20_000)), Fault::OverLimit(_)));
    for body in ["C0|", "C/0|", "C4000000000|", "(0CC|"] {
        assert_eq!(fault("", body), Fault::Length, "{body}");
    }
    assert_eq!(fault("", "c''''''|"), Fault::Pitch);
}

#[test]
fn book_is_read_one_tune_at_a_time_under_its_header() {
    let text = "M:3/4\n\nX:1\nT:One\nK:G\nGAB|\n\nX:2\nT:Bad\nK:?\n\nT:Three\nK:D\nDEF|";
    let mut entries = abc::Entries::of(text);
    let mut budget = abc::Budget::default();
    let mut entries = std::iter::from_fn(|| entries.next_within(&mut budget).unwrap());
    let waltz = Meter::new(3, 4);

    let first = entries.next().unwrap();
    assert_eq!((first.line, first.title.as_str()), (3, "One"));
    assert_eq!(first.tune.unwrap().meter, waltz);
    assert_eq!(entries.next().unwrap().tune.unwrap_err().line, 10);
    assert_eq!(entries.next().unwrap().tune.unwrap().meter, waltz);
    assert_eq!(entries.next(), None);
}
