use std::process::Command;

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use tunefinch_tune::Beats;
use tunefinch_tune::abc::{
    ALPHABET, Limits, Strict, parse_meter, read_book, read_tune, transpose_text, write_tune,
};
use tunefinch_tune::measure::Pulse;

fn start(meter: &str, unit: u32, limits: Limits) -> Strict {
    let pulse = Pulse::try_from(parse_meter(meter).unwrap().unwrap()).unwrap();
    Strict::new(pulse, Beats::WHOLE.scaled(1, unit).unwrap(), limits).unwrap()
}

/// A random walk through the automaton, and the bars that it was asked for.
fn walk(rng: &mut ChaCha8Rng) -> (String, Option<u32>) {
    let meter = ["4/4", "3/4", "6/8", "2/4", "2/2", "9/8", "12/8", "3/2"].choose(rng).unwrap();
    let unit = *[4, 8, 16].choose(rng).unwrap();
    let key = ["C", "D", "Bb", "Em", "Ador"].choose(rng).unwrap();
    let bars =
        *[None, Some(2), Some(5), Some(8), Some(14), Some(16), Some(32)].choose(rng).unwrap();
    let mut state = start(meter, unit, bars.map_or(Limits::USUAL, Limits::exactly));
    let mut text = format!("X:1\nT:Walk\nM:{meter}\nL:1/{unit}\n%%MIDI gchord z\nK:{key}\n");
    let mut alphabet: Vec<char> = ALPHABET.chars().chain("::[[12346---".chars()).collect();
    while !state.is_finished() {
        alphabet.shuffle(rng);
        let (c, next) = alphabet
            .iter()
            .find_map(|&c| Some((c, state.after(c)?)))
            .unwrap_or_else(|| panic!("dead end:\n{text}"));
        text.push(c);
        state = next;
    }
    (text, bars)
}

#[test]
fn whatever_it_accepts_is_read_with_full_bars() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut with_endings = 0;
    for _ in 0..1500 {
        let (text, bars) = walk(&mut rng);
        let entry = read_book(&text).remove(0);
        let tune = entry.tune.unwrap_or_else(|error| panic!("{error}\n{text}"));
        let played = tune.perform().unwrap();
        let bar = tune.meter.unwrap().bar_length();
        assert!(
            entry.warnings.is_empty()
                && played.bars.windows(2).all(|pair| pair[1].0 - pair[0].0 == bar),
            "{text}"
        );
        let full_bars =
            played.bars.iter().filter(|(start, _)| *start >= Beats::ZERO).count() as u32;
        assert!(
            bars.map_or((16..=64).contains(&full_bars), |bars| bars == full_bars),
            "{full_bars} bars:\n{text}"
        );
        assert!([Beats::ZERO, played.first_downbeat()].contains(&(played.end % bar)), "{text}");
        with_endings += usize::from(text.contains("[2") || text.contains(":|2"));
    }
    assert!(with_endings > 100, "{with_endings}");
}

#[test]
#[ignore = "needs abc2midi"]
fn whatever_it_accepts_abc2midi_takes_as_typed_and_as_we_write_it() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let path = format!("{}/walk.abc", env!("CARGO_TARGET_TMPDIR"));
    for _ in 0..1500 {
        let (typed, _) = walk(&mut rng);
        for text in [write_tune(&read_tune(&typed).unwrap(), 1), typed] {
            std::fs::write(&path, &text).unwrap();
            let said =
                String::from_utf8(Command::new("abc2midi").arg(&path).output().unwrap().stdout)
                    .unwrap();
            assert!(
                said.contains("writing MIDI")
                    && !said.contains("Warning")
                    && !said.contains("Error"),
                "{said}\n{text}"
            );
        }
    }
}

#[test]
fn it_refuses_what_would_break_a_tune() {
    let accepts = |text: &str| {
        start("2/4", 8, Limits::exactly(8)).after_all(text).is_some_and(|end| end.is_finished())
    };
    assert!(accepts("|:A|\"D\"d2-d/e/f|(3gfe ^c2|z4|d3:|\n\n"));
    let faults = [
        "d5|d4|d4|d3:|",
        "d3|d4|d4|d3:|",
        "d4|d4|d4|d3||",
        "d4|d4|d4|d4:|",
        "d2-e2|d4|d4|d3:|",
        "\"H\"d4|d4|d4|d3:|",
        "(3de|d4|d4|d3:|",
        "d4|d4|d4|d3-:|",
    ];
    for fault in faults {
        assert!(!accepts(&format!("|:A|{fault}\n\n")), "{fault}");
    }
}

#[test]
fn transposing_text_moves_every_note_and_chord_and_keeps_the_rest() {
    let text =
        "X: 1\nM:4/4\nK:G\n\"G\"G2 \"D/f+\"^c=c [B,d] !trill!\"Fine\"f'/2|\\\n[K:Em]\"e\"_B4|\n";
    assert_eq!(
        transpose_text(text, 2).unwrap(),
        "X: 1\nM:4/4\nK:A\n\"A\"A2 \"E/g+\"^d=d [Ce] !trill!\"Fine\"g'/2|\\\n[K:F#m]\"f#\"=c4|\n"
    );
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for _ in 0..200 {
        let (text, _) = walk(&mut rng);
        let semitones = rng.random_range(-6..=6);
        let [moved, expected] = [
            read_tune(&transpose_text(&text, semitones).unwrap()).unwrap(),
            read_tune(&text).unwrap().transposed(semitones).unwrap(),
        ]
        .map(|tune| tune.perform().unwrap());
        assert_eq!(moved.notes, expected.notes, "{semitones}\n{text}");
        assert!(
            moved
                .chords
                .iter()
                .map(|(_, symbol)| symbol.chord())
                .eq(expected.chords.iter().map(|(_, symbol)| symbol.chord()))
        );
    }
}
