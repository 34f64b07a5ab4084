//! A tune comes apart into a plan and figures, and is written and read from them.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tunefinch_lstm::IGNORED;
use tunefinch_tune::measure::{Grid, Pulse};
use tunefinch_tune::melody::{Likeness, Melody, Renumbering};
use tunefinch_tune::note_model::{CODING, Constraints, Decoder, Direction, Examples, Reading};
use tunefinch_tune::{Beats, Meter, Tune, abc};

const HORNPIPE: &str = "X:1\nR:Hornpipe\nM:4/4\nL:1/8\nK:G\n\
    |:(3DEF|\"G\"G>AB>G \"C\"c>de>c|\"G\"d>BG>B \"D\"A2(3DEF|\
    \"G\"G>AB>G \"C\"c<ee>c|\"D\"d4-\"G\"d2:|\n\
    |:Bc|\"G\"d2g2 d2B2|\"D\"(3A2B2c2 d/e/f/g/a2|\"G\"G>AB>G \"C\"c<ee>c|\"D\"A4 \"G\"G2:|\n";
const METERS: [(u32, u32); 8] = [(4, 4), (3, 4), (6, 8), (2, 4), (2, 2), (9, 8), (12, 8), (3, 2)];

fn hornpipe() -> Melody {
    Melody::of(&abc::read_tune(HORNPIPE).unwrap()).unwrap()
}

fn heard(tune: &Tune) -> Vec<(Beats, u8)> {
    tune.perform().unwrap().notes.iter().map(|note| (note.onset, note.pitch.number())).collect()
}

fn reread(Melody { plan, figures }: &Melody) -> Tune {
    abc::read_tune(&abc::write_tune(&plan.notate(figures), 1)).unwrap()
}

#[test]
fn triplets_dotted_pairs_ties_and_repeats_come_back_exactly() {
    let melody = hornpipe();
    assert_eq!(heard(&reread(&melody)), heard(&abc::read_tune(HORNPIPE).unwrap()));
    let text = abc::write_tune(&reread(&melody), 1);
    assert!(text.contains("R:hornpipe") && text.matches(":|").count() == 2 && !text.contains("[1"));
}

#[test]
fn a_slip_jig_that_goes_round_gets_a_last_note_and_so_has_a_plan() {
    let text = "X:1\nM:9/8\nL:1/8\nK:G\n\
        |:\"G\"G2B dBG B2d|\"G\"G2B dBG \"D\"FGA|\"G\"G2B dBG B2d|\"C\"e2c \"D\"A2G FGA:|\n\
        |:\"G\"g2d B2d gab|\"G\"g2d B2G \"D\"FGA|\"G\"g2d B2d gab|\"C\"e2c \"D\"A2G FGA:|\n";
    let tune = abc::read_tune(text).unwrap();
    let melody = Melody::of(&tune).unwrap();
    assert!(melody.clone().into_usual_plan().is_none());

    let closed = melody.with_close();
    let [was, now] = [heard(&tune), heard(&reread(&closed))];
    let ending = was.len() - 3;
    assert_eq!(now[..ending], was[..ending]);
    assert_eq!(now[ending..], [(was[ending].0, 67)]);
    assert!(closed.into_usual_plan().unwrap().is_well_formed());
}

#[test]
fn slots_that_sound_the_same_share_a_figure_and_a_sequence_is_linked() {
    let plan = hornpipe().plan;
    let figure_at = |bar: usize, tick| plan.slot_at(12 + 48 * bar + tick).1.figure;
    assert_eq!([figure_at(2, 0), figure_at(4, 0), figure_at(10, 0)], [figure_at(0, 0); 3]);
    let sequence = [figure_at(0, 0), figure_at(0, 24)];
    assert!(
        plan.links.iter().any(|own| (own.figures, own.likeness) == (sequence, Likeness::Sequence))
    );
}

/// No input may tell a model the note that it is about to be scored on.
#[test]
fn a_figure_changes_no_input_until_its_first_note_has_been_passed() {
    let Melody { plan, figures } = hornpipe();
    for direction in [Direction::Forward, Direction::Reversed] {
        let reading = Reading::new(&plan, 0, direction);
        let usual = Examples::of(&reading, &figures);
        let scored = usual.targets.iter().filter(|&&target| target != IGNORED).count();
        assert_eq!(scored, 2 * figures.iter().map(|figure| figure.len()).sum::<usize>());
        for changed in (0..figures.len()).filter(|&own| figures[own][0].pitch.is_some()) {
            let mut figures = figures.clone();
            figures[changed].iter_mut().for_each(|note| note.pitch = Some(-9));
            let other = Examples::of(&reading, &figures);
            let step =
                usual.targets.iter().zip(&other.targets).position(|(a, b)| a != b).unwrap() / 2;
            let through = ..(step + 1) * CODING.input_len();
            assert!(usual.inputs[through] == other.inputs[through], "{direction:?} {changed}");
        }
    }
}

#[test]
fn whatever_a_model_draws_in_any_meter_can_be_written_and_keeps_to_its_constraints() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let source = hornpipe().plan;
    for round in 0..64 {
        let (count, unit) = METERS[round % 8];
        let pulse = Pulse::try_from(Meter::new(count, unit).unwrap()).unwrap();
        let mut plan = source.emptied();
        plan.setting.pulse = pulse;
        plan.pickup = (pulse.step_ticks() * (round / 16)) as u8;
        let end = usize::from(plan.pickup) + 8 * pulse.bar_ticks();
        plan.follow(&source, 0, end, &mut Renumbering::default());
        plan.free_rhythms();
        plan.split_figures(|index, _, _| index);
        assert!(plan.is_well_formed(), "{round}");

        let closing = plan.closing_slot().map(|slot| (slot.figure.into(), 1));
        let constraints = Constraints { pitches: -5..=9, in_scale: true, closing };
        let direction = [Direction::Forward, Direction::Reversed][round / 8 % 2];
        let reading = Reading::new(&plan, 0, direction);
        let mut decoder = Decoder::new(&reading, 0, Melody::blank(plan.clone()).figures);
        while !decoder.is_done() {
            let logits: Vec<f32> = (0..CODING.logits()).map(|_| rng.random()).collect();
            decoder.step(&logits, &constraints, 1.0, &mut rng);
        }

        let melody = Melody { plan, figures: decoder.figures };
        let Melody { plan, figures } = &melody;
        assert!(plan.shapes.iter().zip(figures).all(|(&shape, own)| plan.fills(shape, own)));
        let time = |tick: usize| pulse.tick() * tick as i64;
        let onsets: Vec<_> =
            plan.onsets(figures).map(|own| (time(own.tick), plan.midi(own.pitch))).collect();
        assert_eq!(heard(&reread(&melody)), onsets, "{round}");
        assert!(
            onsets.iter().all(|(_, pitch)| [62, 64, 66, 67, 69, 71, 72, 74, 76].contains(pitch))
        );
        assert_eq!(onsets.last().unwrap().1, 67);
        let mut grid = plan.empty_grid();
        plan.fill_grid(figures, &mut grid);
        // A tune's grid gains a step if two notes fall on its last, and a plan's does not.
        let written = Grid::of(&reread(&melody)).unwrap();
        assert_eq!(grid.onsets, written.onsets[..grid.onsets.len()], "{round}");
    }
}
