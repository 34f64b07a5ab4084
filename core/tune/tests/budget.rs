//! What a whole input may cost, and what keeps one tune cheap to read and to use.

use std::cell::Cell;

use tunefinch_tune::abc::{
    Budget, Entries, Fault, MAX_WARNINGS, OverBudget, decode, read_book, read_tune, transpose_text,
};
use tunefinch_tune::style::{Harmoniser, Style};
use tunefinch_tune::{CalledOff, TooLong, midi};

const REEL: &str = "P:A\n|:\"G\"B2dB G2B2|\"C\"c2e2 g4|\"G\"dedB G2D2|\"D\"F2A2 d4:|";

fn tune(header: &str, body: &str) -> String {
    format!("X:1\nM:4/4\nL:1/8\n{header}K:C\n{body}\n\n")
}

/// How many tunes the books hold, if they are within one budget.
fn count_tunes<'a>(books: impl IntoIterator<Item = &'a str>) -> Result<usize, OverBudget> {
    let mut budget = Budget::default();
    let mut tunes = 0;
    for book in books {
        let mut entries = Entries::of(book);
        while entries.next_within(&mut budget)?.is_some() {
            tunes += 1;
        }
    }
    Ok(tunes)
}

/// Each stands for far more than was typed, whether or not it can be read in the end.
fn costly_tunes() -> Vec<(&'static str, String)> {
    let endings = format!("P:A\nC8|\nP:B\n{}", "[2 C".repeat(3000));
    vec![
        ("rests", tune("", &format!("C8|{}", "Z1000|".repeat(49)))),
        ("too many rests", tune("", &"Z1000|".repeat(60))),
        ("part order", tune("P:A999\n", REEL)),
        ("too long a part order", tune("P:A999\n", &format!("P:A\n{}", "C".repeat(300)))),
        ("repeats", tune("", &format!("|:{}[1-31 C:|", "CDEFGABc|".repeat(100)))),
        ("a part that is never played", tune("P:A\n", &endings)),
        ("long notes", tune("", "\"C\"C8192|")),
        ("a long chord symbol", tune("P:A999\n", &format!("P:A\n\"C{}\"C", "7".repeat(999)))),
        ("part orders", tune(&"P:A999\n".repeat(50), "C")),
    ]
}

#[test]
fn one_costly_tune_never_stops_a_book_but_many_do_however_they_are_divided() {
    for (what, text) in costly_tunes() {
        assert_eq!(count_tunes([text.as_str()]), Ok(1), "{what}");
        assert_eq!(count_tunes([text.repeat(1000).as_str()]), Err(OverBudget::Expansion), "{what}");
        assert_eq!(count_tunes([text.as_str(); 1000]), Err(OverBudget::Expansion), "{what}");
    }
}

#[test]
fn comments_and_spaces_buy_no_more_music() {
    let padded = tune("P:A999\n", &format!("%{}\n{REEL}{}|", "x".repeat(9999), " y".repeat(5000)));
    assert_eq!(count_tunes([padded.as_str(); 100]), Err(OverBudget::Expansion));
}

#[test]
fn a_long_header_is_paid_for_by_each_tune_that_inherits_it() {
    for field in ["R", "Q"] {
        let book = format!("{field}:{}\n\n{}", "x".repeat(100_000), tune("", "C").repeat(1000));
        assert_eq!(count_tunes([book.as_str()]), Err(OverBudget::Expansion));
    }
}

#[test]
fn thirty_thousand_ordinary_tunes_are_within_the_budget_but_endless_tiny_ones_are_not() {
    let ordinary = tune("", &REEL.repeat(6).replace("P:A\n", "")).repeat(30_000);
    assert_eq!(count_tunes([ordinary.as_str()]), Ok(30_000));
    assert_eq!(count_tunes(["X:\n".repeat(200_001).as_str()]), Err(OverBudget::Tunes));
    assert_eq!(count_tunes(vec![""; 200_001]), Err(OverBudget::Books));
}

#[test]
fn reading_ends_within_a_tune_once_it_is_called_off() {
    let text = tune("", &"CDEF|\n".repeat(100));
    let lines = Cell::new(0);
    let mut entries = Entries::of(&text).until(|| lines.replace(lines.get() + 1) >= 10);
    let entry = entries.next_within(&mut Budget::default()).unwrap().unwrap();
    assert_eq!(entry.tune.unwrap().perform().unwrap().notes.len(), 6 * 4);
}

#[test]
fn one_tune_is_limited_in_its_labels_its_warnings_its_symbols_and_its_accompaniment() {
    let labels = read_tune(&tune("", &format!("C\n{}", "P:A\n".repeat(100_000))));
    assert!(matches!(labels.unwrap_err().fault, Fault::OverLimit(_)));

    let wordy = read_book(&tune("", &format!("C|\n{}", "hi jo\n".repeat(5000))));
    assert_eq!(wordy[0].warnings.len(), MAX_WARNINGS);

    let symbol = read_tune(&tune("P:A999\n", &format!("P:A\n\"C{}\"C", "7".repeat(9999))));
    assert_eq!(symbol.unwrap_err().fault, Fault::TooLong(TooLong));

    let drone = read_tune(&tune("", &format!("\"C\"{}", "C8192|".repeat(100)))).unwrap();
    assert_eq!(midi::write(&drone), Err(TooLong));
}

#[test]
fn the_rest_of_a_line_is_passed_over_after_many_brackets_that_are_never_closed() {
    let moved = |unclosed| transpose_text(&format!("K:C\n{}C", "{".repeat(unclosed)), 2).unwrap();
    assert!(moved(16).ends_with('D'));
    assert!(moved(17).ends_with('C'));
}

#[test]
fn a_large_file_that_is_not_utf8_only_near_its_end_is_still_decoded() {
    let bytes = [&*vec![b' '; 5 << 20], b"T:Le caf\xe9 de la gare"].concat();
    assert!(decode(&bytes).ends_with("Le café de la gare"));
}

#[test]
fn learning_a_style_and_its_chords_can_be_called_off() {
    let mut tunes = vec![read_tune(&tune("", REEL)).unwrap(); 300];
    let asked = Cell::new(0);
    let after = |questions| {
        asked.set(0);
        let asked = &asked;
        move || asked.replace(asked.get() + 1) >= questions
    };
    // These fall in each stage: reading the tunes, the perceptron's passes, and adding chords.
    for questions in [100, 1000, 2000] {
        let stopped = Style::harmonise_book(&mut tunes, &Harmoniser::default(), after(questions));
        assert_eq!((stopped, asked.get()), (Err(CalledOff), questions + 1));
    }
    for questions in [100, 400, 700] {
        let stopped = Style::learn(&tunes, Harmoniser::default(), after(questions));
        assert_eq!((stopped, asked.get()), (Err(CalledOff), questions + 1));
    }
}
