//! What a task of the melody EA promises, whatever its operators are.

use std::cell::Cell;
use std::sync::LazyLock;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use tunefinch_evolve::jobs::{Compose, FitnessKind, Init, JobKind};
use tunefinch_evolve::melody::{
    self, Advanced, ComposedTune, Controls, Draft, MelodyIsland, Source, Start,
};
use tunefinch_evolve::{Name, TaskFault};
use tunefinch_tune::measure::{Characteristic, Grid};
use tunefinch_tune::style::{Harmoniser, Style};
use tunefinch_tune::{Tune, abc};

const BOOK: &str = include_str!("tunes.abc");
/// A tune that is not in the book.
const OWN_TUNE: &str = "X:1\nM:4/4\nL:1/8\nK:G\n\
    |:\"G\"B2dB G2B2|\"C\"c2e2 g4|\"G\"dedB G2D2|\"D\"F2A2 d4|\
    \"G\"B2dB g2d2|\"C\"e2c2 E4|\"D\"D2FA c2F2|\"G\"G8:|\n\
    |:\"G\"d2g2 d2B2|\"C\"e2g2 c4|\"D\"A2dc A2F2|\"G\"GBdg d4|\
    \"Em\"e2B2 G2E2|\"Am\"A2c2 e4|\"D\"d2A2 F2A2|\"G\"G8:|\n";

static STYLE: LazyLock<Style> = LazyLock::new(|| {
    let tunes: Vec<_> = BOOK.split("\n\n").map(|text| abc::read_tune(text).unwrap()).collect();
    Style::learn(&tunes, Harmoniser::default(), None, || false).unwrap().unwrap()
});

fn job(fitness: FitnessKind, controls: Controls) -> Compose {
    let style = Name::built_in_style();
    Compose { init: Init::Random, controls, ..Compose::new(style, fitness) }
}

fn usual_job() -> Compose {
    job(FitnessKind::Style, Controls::default())
}

fn start(seed: u64, evaluations: u64) -> Start<'static> {
    let rng = ChaCha8Rng::seed_from_u64(seed);
    Start { island: MelodyIsland::default(), migrants: &[], evaluations, rng }
}

fn advance(compose: &Compose, start: Start<'_>) -> Advanced {
    let advanced = melody::advance(compose, &STYLE, start, || false).unwrap();
    assert!(advanced.island.is_well_formed());
    assert!(advanced.tunes.iter().all(ComposedTune::is_well_formed));
    advanced
}

fn read(tune: &ComposedTune) -> Tune {
    tune.read().unwrap()
}

/// Several tunes, so that a check of each cannot pass for want of any.
fn composed(compose: &Compose) -> Vec<ComposedTune> {
    let tunes = advance(compose, start(1, 8000)).tunes;
    assert!(tunes.len() >= 3, "only {} tunes", tunes.len());
    tunes
}

/// Tunes as they read back from their ABC.
fn composed_with(controls: Controls) -> Vec<Tune> {
    composed(&job(FitnessKind::Style, controls)).iter().map(read).collect()
}

fn pitches(tune: &Tune) -> Vec<u8> {
    tune.perform().unwrap().notes.iter().map(|note| note.pitch.number()).collect()
}

fn built_on_own_tune(keep: &str) -> Vec<Grid> {
    let source = Some(Source { abc: OWN_TUNE.into(), keep: keep.into() });
    let tunes = composed_with(Controls { source, ..Controls::default() });
    tunes.iter().map(|tune| Grid::of(tune).unwrap()).collect()
}

fn own_tune() -> Tune {
    abc::read_tune(OWN_TUNE).unwrap()
}

#[test]
fn a_task_depends_on_its_seed_alone_and_spends_its_budget() {
    for fitness in [FitnessKind::Style, FitnessKind::Thesis] {
        let compose = job(fitness, Controls::default());
        let advanced = advance(&compose, start(1, 777));
        assert_eq!(advanced.evaluations, 777);
        assert_eq!(advance(&compose, start(1, 777)), advanced);
        assert_ne!(advance(&compose, start(2, 777)), advanced);
    }
}

#[test]
fn an_island_carries_an_unfinished_tune_into_its_next_task() {
    let mut island = MelodyIsland::default();
    let mut finished = 0;
    // One evaluation is no more than a first draft, and the thesis's are random notes.
    let compose = job(FitnessKind::Thesis, Controls::default());
    let mut best_drafts = Vec::new();
    for seed in 0..20 {
        let advanced = advance(&compose, Start { island, ..start(seed, 1) });
        finished += advanced.tunes.len();
        island = advanced.island;
        best_drafts.push(island.emigrants());
    }
    best_drafts.dedup();
    assert_eq!(finished, 0);
    // A child often fails to beat the best draft, whereas a new tune would always differ.
    assert!((2..18).contains(&best_drafts.len()), "{}", best_drafts.len());
}

#[test]
fn tunes_end_on_their_tonic() {
    for tune in composed_with(Controls::default()) {
        assert_eq!(pitches(&tune).last().unwrap() % 12, tune.key.tonic.class());
    }
}

#[test]
fn tunes_have_the_key_and_meter_that_were_asked_for() {
    let wanted = abc::read_tune("X:1\nM:6/8\nK:Edor\nE").unwrap();
    let mut compose = usual_job();
    compose.wishes.key = Some(wanted.key);
    compose.wishes.meter = wanted.meter;
    for tune in composed(&compose).iter().map(read) {
        assert_eq!((tune.key, tune.meter), (wanted.key, wanted.meter));
    }
}

#[test]
fn no_tune_copies_more_of_the_book_than_it_may() {
    let longest = |most_copied| {
        let tunes = composed(&Compose { most_copied, ..usual_job() });
        let copied = |tune| {
            let notes = read(tune).perform().unwrap().notes;
            STYLE.fingerprints.longest_shared(&notes, &[])
        };
        tunes.iter().map(copied).max().unwrap()
    };
    assert!(longest(7) <= 7);
    assert!(longest(1000) > 7);
}

#[test]
fn every_note_lies_in_the_range() {
    for tune in composed_with(Controls { range: "60..71".parse().ok(), ..Controls::default() }) {
        assert!(pitches(&tune).iter().all(|pitch| (60..=71).contains(pitch)));
    }
}

#[test]
fn parts_come_in_the_order_of_the_form() {
    for tune in composed_with(Controls { form: "ABA".parse().ok(), ..Controls::default() }) {
        let grid = Grid::of(&tune).unwrap();
        let bar = grid.pulse.bar();
        // A part's last two bars may be a first or a second ending.
        let body = |part: usize| &grid.onsets[8 * bar * part..][..6 * bar];
        assert_eq!(grid.bars(), 24);
        assert_eq!(body(0), body(2));
        assert_ne!(body(0), body(1));
    }
}

#[test]
fn the_chords_go_round_as_they_were_given() {
    for tune in composed_with(Controls { chords: "C F G Am".parse().ok(), ..Controls::default() }) {
        let grid = Grid::of(&tune).unwrap();
        for (chords, root) in grid.chords.chunks(grid.pulse.bar()).zip([0, 5, 7, 9].repeat(8)) {
            assert!(chords.iter().all(|chord| chord.root() == root));
        }
    }
}

#[test]
fn a_target_is_met() {
    let targets = vec!["center=55..58".parse().unwrap()];
    let compose = job(FitnessKind::Style, Controls { targets, ..Controls::default() });
    let tunes = advance(&compose, start(1, 40_000)).tunes;
    assert!(!tunes.is_empty());
    for tune in tunes {
        let center = tune.characteristics.unwrap()[Characteristic::Center];
        assert!((55.0..=58.0).contains(&center), "{center}");
    }
}

#[test]
fn no_tune_is_returned_that_misses_its_target() {
    let targets = vec!["range=100..120".parse().unwrap()];
    let compose = job(FitnessKind::Style, Controls { targets, ..Controls::default() });
    // The budget is enough for the island to give up on a tune.
    assert_eq!(advance(&compose, start(1, 25_000)).tunes, []);
}

#[test]
fn a_kept_part_stays_and_the_other_is_new() {
    let own = Grid::of(&own_tune()).unwrap();
    let half = own.onsets.len() / 2;
    for grid in built_on_own_tune("A") {
        assert_eq!(grid.onsets[..half], own.onsets[..half]);
        assert_ne!(grid.onsets[half..], own.onsets[half..]);
    }
}

#[test]
fn a_variation_keeps_the_opening_the_last_bar_and_the_chords() {
    let own = Grid::of(&own_tune()).unwrap();
    let opening = ..own.pulse.span();
    let last_bar = own.onsets.len() - own.pulse.bar();
    for grid in built_on_own_tune("") {
        assert_eq!(grid.onsets[opening], own.onsets[opening]);
        assert_eq!(grid.onsets[last_bar..], own.onsets[last_bar..]);
        assert_eq!(grid.chords, own.chords);
        assert_ne!(grid.onsets, own.onsets);
    }
}

#[test]
fn a_seeded_island_makes_a_tune_of_each_seed_and_then_stops() {
    let compose = Compose { init: Init::Lstm, ..usual_job() };
    assert_eq!(advance(&compose, start(1, 5000)).evaluations, 0);

    let island = MelodyIsland::default().with_seeds(vec![Draft::of(&own_tune()).unwrap(); 2]);
    let advanced = advance(&compose, Start { island, ..start(1, 5000) });
    assert_eq!(advanced.tunes.len(), 2);
    assert!(advanced.evaluations < 5000);
}

#[test]
fn migrants_change_the_tunes_only_if_the_job_has_migration() {
    let migrants = &[Draft::of(&own_tune()).unwrap()];
    for migration in [true, false] {
        let compose = Compose { migration, ..usual_job() };
        let visited = advance(&compose, Start { migrants, ..start(1, 3000) });
        assert_eq!(visited != advance(&compose, start(1, 3000)), migration);
    }
}

#[test]
fn keeping_a_part_that_the_tune_lacks_is_refused() {
    let source = Some(Source { abc: OWN_TUNE.into(), keep: "C".into() });
    let compose = job(FitnessKind::Style, Controls { source, ..Controls::default() });
    let refusal = melody::advance(&compose, &STYLE, start(1, 10), || false).unwrap_err();
    assert_eq!(refusal.to_string(), "your tune has no part C; its parts are A, B");
}

#[test]
fn a_tune_of_your_own_is_limited_in_bars_with_its_rests_and_in_notes() {
    let refusal = |more: &str, keep: &str| {
        let source = Some(Source { abc: format!("{OWN_TUNE}{more}\n"), keep: keep.into() });
        let compose = job(FitnessKind::Style, Controls { source, ..Controls::default() });
        compose.plan(None).err().map(|error| error.to_string()).unwrap_or_default()
    };
    for keep in ["A", ""] {
        assert_eq!(refusal("Z96|", keep), "");
        assert!(refusal("Z97|", keep).contains("limit of 128 bars"));
        assert!(refusal(&"Z1000|".repeat(40), keep).contains("limit of 128 bars"));
        let blur = format!("|:{}|1-31 C8:|", "C/32".repeat(256));
        assert!(refusal(&blur, keep).contains("limit of 4096 notes"));
    }
    assert!(refusal("", &"A".repeat(1000)).contains("limit of 78 bytes"));
}

#[test]
fn a_long_task_stops_when_it_is_called_off() {
    let asked = Cell::new(0);
    let is_third_time = || asked.replace(asked.get() + 1) == 2;
    let stopped = melody::advance(&usual_job(), &STYLE, start(1, u64::MAX), is_third_time);
    assert!(matches!(stopped, Err(TaskFault::CalledOff(_))));
}
