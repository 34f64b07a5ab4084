//! Cuts a seed to the form, chords and range that were asked for.

use rand::Rng;
use tunefinch_tune::Key;
use tunefinch_tune::measure::Grid;
use tunefinch_tune::style::Habits;

use super::controls::{Compass, Form, Progression};
use super::phrases::{Depth, nearest, redraw};
use super::{Draft, PART_BARS};

/// Bars of a part that its first and second endings leave alike.
const BODY_BARS: usize = PART_BARS - 2;

/// Rearranges a seed whose parts are each played twice. `None` if two of them are too alike.
pub(super) fn in_form(seed: &Draft, form: &Form) -> Option<Draft> {
    let grid = &seed.grid;
    let bar = grid.pulse.bar();
    let length = PART_BARS * bar;
    let lead = grid.pickup.len();
    let start_of =
        |part: u8| 2 * length * usize::from(part) % grid.onsets.len().next_multiple_of(length);
    let bars_alike = |a: usize, b: usize| {
        (0..BODY_BARS)
            .filter(|offset| seed.form.get(a / bar + offset) == seed.form.get(b / bar + offset))
            .count()
    };
    if (0..form.parts() as u8).any(|part| {
        (0..part).any(|other| bars_alike(start_of(part), start_of(other)) > BODY_BARS / 2)
    }) {
        return None;
    }
    let mut shaped = Grid { pickup: grid.pickup.clone(), ..Grid::empty(grid.pulse) };
    for (index, &part) in form.0.iter().enumerate() {
        let first_pass = start_of(part);
        let next = form.0.get(index + 1).copied();
        let takes_second_ending =
            next != Some(part) && bars_alike(first_pass, first_pass + length) == BODY_BARS;
        let steps = (first_pass + if takes_second_ending { length } else { 0 }..).take(length);
        shaped.onsets.extend(steps.clone().map(|step| grid.onsets.get(step).copied().unwrap_or(0)));
        shaped.chords.extend(steps.map(|step| grid.chords[step.min(grid.chords.len() - 1)]));
        // The part ends with the pickup of whichever follows it.
        shaped.onsets.truncate(shaped.onsets.len() - lead);
        match next.map(start_of) {
            Some(0) => shaped.onsets.extend(&grid.pickup),
            Some(start) => shaped.onsets.extend(grid.onsets.get(start - lead..start)?),
            None => shaped.chords.truncate(shaped.onsets.len()),
        }
    }
    Some(Draft::new(shaped, seed.key, seed.dance))
}

/// Lays `progression` over the played bars, and draws new pitches wherever the chord changed.
pub(super) fn over_chords(
    draft: &mut Draft,
    progression: &Progression,
    habits: &Habits,
    rng: &mut impl Rng,
) {
    let before = draft.grid.chords.clone();
    let pulse = draft.grid.pulse;
    let shift = draft.key.shift_to_white();
    // A second chord comes in on the beat at or after the middle of the bar.
    let middle = (pulse.bar() / 2).next_multiple_of(pulse.beat());
    for (steps, chords) in
        draft.grid.chords.chunks_mut(pulse.bar()).zip(progression.0.iter().cycle())
    {
        for (step, chord) in steps.iter_mut().enumerate() {
            *chord = chords[usize::from(step >= middle).min(chords.len() - 1)].transposed(shift);
        }
    }
    draft.find_repeats();
    let allowed = draft.allowed(None);
    for start in draft.own_spans() {
        if draft
            .span_from(start)
            .any(|step| draft.grid.chords[step].triad() != before[step].triad())
        {
            redraw(habits, draft, start, Depth::Pitches, &allowed, rng);
        }
    }
}

/// Moves the draft to whichever of `keys`, in whichever octave, leaves the fewest notes outside.
pub(super) fn place_within(draft: &mut Draft, compass: Compass, keys: &[Key]) {
    let misfit = |&(key, octaves): &(Key, i8)| {
        let allowed = Draft { key, octaves, ..draft.clone() }.allowed(Some(compass));
        let has_tonic = allowed.clone().any(|pitch| pitch % 12 == draft.tonic());
        (
            !has_tonic,
            draft.pitches().filter(|pitch| !allowed.contains(pitch)).count(),
            octaves.abs(),
        )
    };
    let best =
        keys.iter().flat_map(|&key| (-3..=2).map(move |octaves| (key, octaves))).min_by_key(misfit);
    (draft.key, draft.octaves) = best.unwrap_or((draft.key, 0));
}

/// Draws again each span that strays outside `compass`.
pub(super) fn keep_within(
    draft: &mut Draft,
    compass: Compass,
    habits: &Habits,
    rng: &mut impl Rng,
) {
    let allowed = draft.allowed(Some(compass));
    let home = draft.key.mode.white_key().home_chord().triad();
    let strays = |pitch: &u8| *pitch != 0 && !allowed.contains(pitch);
    for pitch in &mut draft.grid.pickup {
        if strays(pitch) {
            *pitch = nearest(*pitch, home, &allowed);
        }
    }
    for start in draft.own_spans() {
        if draft.grid.onsets[draft.span_from(start)].iter().any(strays) {
            redraw(habits, draft, start, Depth::Pitches, &allowed, rng);
        }
    }
}
