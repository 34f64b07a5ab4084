use midly::{MidiMessage, Smf, TrackEventKind};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tunefinch_tune::abc::{parse_key, read_book, read_tune, write_book, write_tune};
use tunefinch_tune::measure::{Characteristic, Characteristics, Grid, Pulse};
use tunefinch_tune::melody::Melody;
use tunefinch_tune::{BarLine, Beats, Chord, Element, Key, Meter, Pitch, Tune, midi};

const KEYS: [&str; 10] = ["C", "G", "Bb", "F#", "Cb", "Em", "G#m", "Ador", "Dmix", "Ebm"];

fn random_tune(rng: &mut ChaCha8Rng) -> Tune {
    let meter = ["4/4", "6/8", "3/4", "7/8", "none"].choose(rng).unwrap();
    let mut abc = format!("X:1\nM:{meter}\nL:1/8\nK:{}\nC", KEYS.choose(rng).unwrap());
    for _ in 0..40 {
        let groups: [&[&str]; 6] = [
            &[
                "", "", "", "", "", "", "", "|", "|", "|", "|:", ":|", "::", "||", "|1", ":|2",
                "[K:Eb]", "[M:2/4]", "z",
            ],
            &["", "", "", "", "", "\"Am\"", "\"Bb7/D\"", "(3", "(5"],
            &["", "", "", "", "^", "_", "=", "^^"],
            &["C", "D", "E", "F", "G,", "B", "c", "e", "f", "b'"],
            &["", "", "2", "3", "/", "3/2"],
            &["", "", "", "-"],
        ];
        abc.extend(groups.map(|group| *group.choose(rng).unwrap()));
    }
    read_tune(&abc).unwrap_or_else(|_| random_tune(rng))
}

/// A few bars, arranged so that some repeat, with or without different endings.
fn random_grid(rng: &mut ChaCha8Rng) -> Grid {
    let &(count, unit) = [(4, 4), (3, 4), (6, 8), (2, 4), (9, 8), (3, 2)].choose(rng).unwrap();
    let pulse = Pulse::try_from(Meter::new(count, unit).unwrap()).unwrap();
    let lead = rng.random_range(0..5);
    let mut steps = |count: usize| -> Vec<u8> {
        (0..count)
            .map(|step| {
                if rng.random_bool(if step == 0 { 0.9 } else { 0.35 }) {
                    rng.random_range(68..76)
                } else {
                    0
                }
            })
            .collect()
    };
    let mut pickup = steps(lead);
    let mut part = steps(8 * pulse.bar());
    if let Some(first) = pickup.first_mut() {
        *first = 70;
    }
    part[0] = 72;
    part.splice(part.len() - lead.., pickup.clone());
    let ending = steps(pulse.bar());
    let rest = steps(4 * pulse.bar());
    let mut onsets = [&part[..], &part, &rest, &rest].concat();
    if rng.random() {
        onsets.splice(15 * pulse.bar()..16 * pulse.bar(), ending);
    }
    onsets.truncate(onsets.len() - lead);
    let harmony: Vec<u8> = (0..8).map(|_| rng.random_range(0..48)).collect();
    let chords = (0..onsets.len())
        .map(|step| {
            Chord::from(harmony[step / pulse.span() % (4 * pulse.bar() / pulse.span()) % 8])
        })
        .collect();
    Grid { pulse, pickup, onsets, chords }
}

#[test]
fn writing_then_reading_gives_the_same_tune() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..2000 {
        let tune = random_tune(&mut rng);
        let abc = write_tune(&tune, 1);
        let again = read_tune(&abc).unwrap_or_else(|error| panic!("{error}\n{abc}"));
        assert_eq!(again.perform(), tune.perform(), "{abc}");
    }
}

#[test]
fn transposing_keeps_intervals_and_moves_chords() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..500 {
        let tune = random_tune(&mut rng);
        let semitones = rng.random_range(-12..=12);
        let moved = read_tune(&write_tune(&tune.transposed(semitones).unwrap(), 1))
            .unwrap()
            .perform()
            .unwrap();
        let original = tune.perform().unwrap();
        assert!(
            original
                .notes
                .iter()
                .map(|note| note.pitch.transposed(semitones).unwrap())
                .eq(moved.notes.iter().map(|note| note.pitch))
        );
        assert!(
            original
                .chords
                .iter()
                .map(|(_, symbol)| symbol.chord().transposed(semitones))
                .eq(moved.chords.iter().map(|(_, symbol)| symbol.chord()))
        );
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let junk: Vec<char> = "|:[]()!+{}\"\\%-<>^_=/,'0129 \nXKMLPVQTZzé’&.".chars().collect();
    let mut read = 0;
    for _ in 0..5000 {
        let mut text: Vec<char> = write_tune(&random_tune(&mut rng), 1).chars().collect();
        for _ in 0..rng.random_range(1..6) {
            let at = rng.random_range(0..text.len());
            text[at] = *junk.choose(&mut rng).unwrap();
        }
        for tune in
            read_book(&String::from_iter(text)).into_iter().filter_map(|entry| entry.tune.ok())
        {
            let _ = Characteristics::of(&tune);
            assert!(Smf::parse(&midi::write(&tune).unwrap()).is_ok());
            assert!(write_tune(&tune, 1).starts_with("X:1\n"));
            read += 1;
        }
    }
    assert!(read > 500, "only {read} damaged tunes were readable");
}

/// The grid in `key`, as one tied sixteenth after another and with no repeats.
fn written_out(grid: &Grid, key: Key) -> Tune {
    let mut tune = Tune::new(key, Some(grid.pulse.meter()));
    let steps = [grid.pickup.as_slice(), &grid.onsets].concat();
    let shift = -key.shift_to_white();
    for step in 0..steps.len() {
        if let Some(step) = step.checked_sub(grid.pickup.len()) {
            if step % grid.pulse.bar() == 0 && !tune.elements.is_empty() {
                tune.elements.push(Element::Bar(BarLine::Single));
            }
            tune.elements.push(Element::Chord(grid.chords[step].transposed(shift).symbol_in(key)));
        }
        let sounding = steps[..=step].iter().rfind(|&&onset| onset != 0).unwrap();
        let pitch = Pitch::new(i32::from(*sounding) + shift).unwrap();
        let tied = steps.get(step + 1) == Some(&0);
        tune.elements.push(Element::Note { pitch, length: Beats::SIXTEENTH, tied });
    }
    tune
}

#[test]
fn notating_a_melody_keeps_it_and_finds_its_repeats() {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    let mut with_endings = 0;
    for _ in 0..1000 {
        let grid = random_grid(&mut rng);
        let key = parse_key(KEYS.choose(&mut rng).unwrap()).unwrap();
        let Melody { plan, figures } = Melody::of(&written_out(&grid, key)).unwrap();
        let abc = write_tune(&plan.notate(&figures), 1);
        // A last bar may have been cut short, to leave room for the pickup.
        let read = Grid::of(&read_tune(&abc).unwrap()).unwrap();
        let (kept, cut) = grid.onsets.split_at(read.onsets.len());
        assert!(cut.len() <= grid.pickup.len() && cut.iter().all(|&onset| onset == 0), "{abc}");
        assert_eq!((&read.pickup, &read.onsets[..]), (&grid.pickup, kept), "{abc}");
        assert_eq!(read.chords, grid.chords[..kept.len()], "{abc}");
        with_endings += usize::from(abc.contains("[2 "));
    }
    assert!(with_endings > 300, "{with_endings}");
}

#[test]
fn tonal_themes_match_a_plain_count_of_runs() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    for _ in 0..30 {
        let grid = random_grid(&mut rng);
        let grid = Grid { onsets: grid.onsets.repeat(2), chords: grid.chords.repeat(2), ..grid };
        let pitches: Vec<u8> = grid.onsets.iter().copied().filter(|&pitch| pitch != 0).collect();
        let mut counts = std::collections::HashMap::new();
        for run in (2..=grid.pulse.bar() + 1).flat_map(|length| pitches.windows(length)) {
            *counts.entry(run).or_insert(0) += 1;
        }
        let repeated: u32 = counts
            .iter()
            .filter(|&(run, &count)| count > 1 && run.iter().any(|&pitch| pitch != run[0]))
            .map(|(_, count)| count)
            .sum();
        let measured = tunefinch_tune::measure::Measurer::default().measure(&grid).unwrap();
        assert_eq!(
            measured[Characteristic::TonallyThematic],
            f64::from(repeated) / pitches.len() as f64
        );
    }
}

#[test]
fn midi_holds_the_melody_on_its_bar_lines_with_a_band() {
    let tune = read_tune("X:1\nM:3/4\nL:1/4\nK:G\nD|\"G\"G2B|\"D7\"A3|]").unwrap();
    let bytes = midi::write(&tune).unwrap();
    let file = Smf::parse(&bytes).unwrap();
    let onsets = |track: usize| {
        let timed = file.tracks[track].iter().scan(0, |tick, event| {
            *tick += event.delta.as_int();
            Some((*tick / 480, event.kind))
        });
        let note_on = |(beat, kind)| match kind {
            TrackEventKind::Midi { message: MidiMessage::NoteOn { key, .. }, .. } => {
                Some((beat, key.as_int()))
            }
            _ => None,
        };
        timed.filter_map(note_on).collect::<Vec<_>>()
    };
    assert_eq!(onsets(1), [(2, 62), (3, 67), (5, 71), (6, 69)]);
    assert_eq!(
        onsets(2),
        [(4, 55), (4, 59), (4, 62), (5, 55), (5, 59), (5, 62), (6, 62), (6, 66), (6, 57), (6, 60)]
    );
    assert_eq!(onsets(3), [(3, 43), (6, 50)]);
}

#[test]
fn a_title_stays_text() {
    let mut tune = read_tune("X:1\nK:C\nC|").unwrap();
    tune.title = "100% \\'e\nK:D\n\nX:2".into();
    let entries = read_book(&write_book([&tune]));
    assert_eq!(
        entries.iter().map(|entry| entry.title.as_str()).collect::<Vec<_>>(),
        ["100% \\'e K:D  X:2"]
    );
}

#[test]
fn writer_beams_by_the_beat_and_breaks_lines_by_the_phrase() {
    let body =
        "|: A | \"D\"dcdB AFDF | (3ABA ^GA d2 z2 | e3/2f/ g2- g4 | f8 |\n[1 d6 A :| [2 d8 |]\n";
    let abc = format!("X:1\nT:Beams\nM:4/4\nL:1/8\nK:D\n{body}");
    assert_eq!(
        write_tune(&read_tune(&abc.replace(' ', "")).unwrap(), 1),
        abc.replace("|\n[1", "| [1")
    );
}
