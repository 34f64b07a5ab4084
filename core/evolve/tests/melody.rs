//! What a composing job promises, whatever its models have learned. These have learned nothing.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use tunefinch_evolve::jobs::{Compose, Effort, FitnessKind, Init, JobKind};
use tunefinch_evolve::melody::{self, ComposedTune, Controls, Critics, Source};
use tunefinch_evolve::{Candidates, Checkpoint, JobSpec, Name, Outcome, Task, TaskFault};
use tunefinch_lstm::{Architecture, CellKind, Layout, Quantised};
use tunefinch_tune::measure::{Characteristic, Grid};
use tunefinch_tune::note_model::{CODING, NoteModels};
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
    Style::learn(&tunes, Harmoniser::default(), || false).unwrap().unwrap()
});

static CRITICS: LazyLock<Critics> = LazyLock::new(|| {
    let tiny = Architecture { cell: CellKind::Lstm, layers: 1, cells: 16, embedding: 16 };
    let layout = Layout::new(tiny, CODING);
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let [forward, reversed] =
        [(); 2].map(|()| Quantised::of(&layout, &layout.random_weights(&mut rng)));
    Critics::new(&NoteModels { forward, reversed, book: 0, validation_loss: None })
});

fn job(fitness: FitnessKind, controls: Controls) -> Compose {
    let usual = Compose::new(Name::built_in_style(), fitness);
    Compose { init: Init::Random, effort: Effort::Quick, count: 4, controls, ..usual }
}

fn usual_job() -> Compose {
    job(FitnessKind::Style, Controls::default())
}

fn first_task(compose: &Compose, seed: u64, islands: Option<u64>) -> Task {
    let spec = JobSpec {
        seed,
        archive: Name::default_archive(),
        kind: "compose".into(),
        version: Compose::ALGORITHM.version,
        options: Vec::new(),
        plan: compose.plan(islands).unwrap(),
        styles: Default::default(),
    };
    Task { job: 1, number: 0, spec: Arc::new(spec), start: Arc::default() }
}

/// The outcome of each task in turn, with islands in a ring as the coordinator has them.
fn outcomes(compose: &Compose, seed: u64, islands: Option<u64>) -> impl Iterator<Item = Outcome> {
    let first = first_task(compose, seed, islands);
    let count = first.spec.plan.islands.get() as usize;
    let mut starts = vec![Arc::<Checkpoint>::default(); count];
    (0..).map(move |number| {
        let island = number as usize % count;
        let task = Task { number, start: starts[island].clone(), ..first.clone() };
        let outcome = melody::run_task(&task, compose, &STYLE, &CRITICS, || false).unwrap();
        outcome.check(&task.spec.plan, &Compose::ALGORITHM, number).unwrap();
        starts[island] = Arc::new(Checkpoint {
            island: outcome.island.clone(),
            emigrants: outcome.emigrants.clone(),
            migrants: starts[(island + count - 1) % count].emigrants.clone(),
            ..Checkpoint::default()
        });
        outcome
    })
}

fn tunes_in(outcome: Outcome) -> Vec<ComposedTune> {
    match outcome.candidates {
        Candidates::Tunes(tunes) => tunes,
        _ => Vec::new(),
    }
}

fn read(tune: &ComposedTune) -> Tune {
    tune.read().unwrap()
}

/// Several tunes, so that a check of each cannot pass for want of any.
fn composed(compose: &Compose) -> Vec<ComposedTune> {
    let tunes: Vec<_> = outcomes(compose, 1, None).take(200).flat_map(tunes_in).take(4).collect();
    assert_eq!(tunes.len(), 4);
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
        let first = |seed| outcomes(&compose, seed, None).next().unwrap();
        assert_eq!(first(1).evaluations, compose.plan(None).unwrap().task_size);
        assert_eq!(first(1), first(1));
        assert_ne!(first(1), first(2));
    }
}

#[test]
fn the_last_island_of_a_group_goes_on_from_the_best_of_them_all() {
    let compose = Compose { effort: Effort::Usual, count: 1, ..usual_job() };
    let tasks: Vec<_> = outcomes(&compose, 1, None).take(4).collect();
    let best = |task: usize| tasks[task].leader.as_ref().unwrap().fitness;
    assert_ne!(best(0), best(1));
    assert!(best(3).own <= best(0).own.min(best(1).own));
    assert_eq!(best(3).seed, best(0).seed.min(best(1).seed));
    assert_eq!(tasks[2].evaluations, 0);
    let finished: Vec<_> = tasks.into_iter().map(|task| tunes_in(task).len()).collect();
    assert_eq!(finished, [0, 0, 0, 1]);
}

#[test]
fn without_migration_each_island_makes_its_own_tunes() {
    let compose = Compose { effort: Effort::Usual, migration: false, ..usual_job() };
    let finished = outcomes(&compose, 1, Some(2)).take(4).map(|task| tunes_in(task).len());
    assert_eq!(finished.collect::<Vec<_>>(), [0, 0, 1, 1]);
}

#[test]
fn the_thesis_population_has_the_size_that_was_asked_for() {
    let steps = 32 * 8;
    let [small, large] = [8, 100].map(|population| {
        let compose = Compose { population, ..job(FitnessKind::Thesis, Controls::default()) };
        let outcome = outcomes(&compose, 1, Some(1)).next().unwrap();
        tunefinch_evolve::codec::encode(&outcome.island).len()
    });
    assert!(large > small + 92 * steps, "{small} and {large} bytes");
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
    for tune in composed(&compose) {
        let center = tune.characteristics.unwrap()[Characteristic::Center];
        assert!((55.0..=58.0).contains(&center), "{center}");
    }
}

#[test]
fn no_tune_is_returned_that_misses_its_target() {
    let targets = vec!["range=100..120".parse().unwrap()];
    let compose = job(FitnessKind::Style, Controls { targets, ..Controls::default() });
    assert_eq!(outcomes(&compose, 1, None).take(2).flat_map(tunes_in).count(), 0);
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
fn keeping_a_part_that_the_tune_lacks_is_refused() {
    let source = Some(Source { abc: OWN_TUNE.into(), keep: "C".into() });
    let compose = job(FitnessKind::Style, Controls { source, ..Controls::default() });
    let refusal = compose.plan(None).unwrap_err();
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
    let compose = Compose { effort: Effort::Deep, ..usual_job() };
    let task = first_task(&compose, 1, None);
    let stopped = melody::run_task(&task, &compose, &STYLE, &CRITICS, is_third_time);
    assert!(matches!(stopped, Err(TaskFault::CalledOff(_))));
}
