//! The default EA's operators, which work on spans and phrases and keep to the style.

use std::ops::RangeInclusive;

use rand::Rng;
use rand::seq::IndexedRandom;
use tunefinch_tune::measure::moved_by_steps;
use tunefinch_tune::style::{Habits, NoteSetting, SpanSetting};

use super::edits::below;
use super::{Draft, PART_BARS};

/// Draws for a pitch that is allowed, before the nearest allowed chord note is taken.
const PITCH_TRIES: usize = 8;

/// How much of a span is drawn again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// All its pitches but the first.
    Tail,
    Pitches,
    Rhythm,
}

/// The allowed pitch nearest to `near` whose class has a bit in `classes`, or failing that any.
pub(super) fn nearest(near: u8, classes: u16, allowed: &RangeInclusive<u8>) -> u8 {
    allowed
        .clone()
        .min_by_key(|pitch| (classes >> (pitch % 12) & 1 == 0, pitch.abs_diff(near)))
        .unwrap_or(near)
}

/// Draws the span from `start` again from the style's habits.
pub(super) fn redraw(
    habits: &Habits,
    draft: &mut Draft,
    start: usize,
    depth: Depth,
    allowed: &RangeInclusive<u8>,
    rng: &mut impl Rng,
) {
    let steps = draft.span_from(start);
    let mode = draft.key.mode;
    let grid = &mut draft.grid;
    let rhythm = (depth == Depth::Rhythm).then(|| {
        habits.draw_rhythm(SpanSetting { grid, mode, step: start }, rng)
            | u16::from(start.is_multiple_of(grid.pulse.bar()))
    });
    for step in steps.skip(usize::from(depth == Depth::Tail)) {
        let sounds =
            rhythm.map_or(grid.onsets[step] != 0, |rhythm| rhythm >> (step - start) & 1 == 1);
        let mut draw = || {
            let setting = NoteSetting::at(grid, step);
            // A mode is heard only if its own notes are kept to.
            let suits = |pitch: &u8| {
                allowed.contains(pitch)
                    && (!mode.is_church() || tunefinch_tune::measure::is_white(*pitch))
            };
            let drawn = (0..PITCH_TRIES).map(|_| habits.draw_pitch(setting, rng)).find(suits);
            drawn.unwrap_or_else(|| {
                nearest(setting.before[0].max(*allowed.start()), setting.chord.triad(), allowed)
            })
        };
        grid.onsets[step] = if sounds { draw() } else { 0 };
    }
    draft.copy_to_repeats(start / draft.grid.pulse.bar());
}

/// Makes the span from `start` a sequence of another: its rhythm and shape, starting from a note
/// of the chord. `None` if no such sequence fits.
pub(super) fn sequence(
    draft: &mut Draft,
    start: usize,
    allowed: &RangeInclusive<u8>,
    rng: &mut impl Rng,
) -> Option<()> {
    let steps = draft.span_from(start);
    let bar = draft.grid.pulse.bar();
    let source = draft
        .grid
        .onsets
        .get(bar * below(draft.form.len(), rng) + start % bar..)?
        .get(..steps.len())?;
    let moved = |by: i32| {
        let pitch = |&pitch: &u8| {
            if pitch == 0 {
                Some(0)
            } else {
                moved_by_steps(pitch, by).filter(|moved| allowed.contains(moved))
            }
        };
        source.iter().map(pitch).collect::<Option<Vec<u8>>>()
    };
    let suits = |notes: &Vec<u8>| {
        notes[0] != 0 && draft.grid.chords[start].triad() >> (notes[0] % 12) & 1 == 1
    };
    let fitting: Vec<_> = (-3..=3).filter_map(moved).filter(suits).collect();
    draft.grid.onsets[steps].copy_from_slice(fitting.choose(rng)?);
    draft.copy_to_repeats(start / bar);
    Some(())
}

/// Takes one, two or four bars, with their chords, from a like place in a phrase of `donor`.
pub(super) fn cross(draft: &mut Draft, donor: &Draft, rng: &mut impl Rng) {
    let length = *[1, 2, 2, 4].choose(rng).unwrap_or(&1);
    let first = length * below(draft.form.len().div_ceil(length), rng);
    let donor_first =
        first % PART_BARS + PART_BARS * below(donor.form.len().div_ceil(PART_BARS), rng);
    let bars =
        length.min(draft.form.len() - first).min(donor.form.len().saturating_sub(donor_first));
    for offset in 0..bars {
        let target = draft.steps_of(first + offset);
        let source = donor.steps_of(donor_first + offset);
        // The last bar of a part holds a cadence and a pickup, which are each tune's own.
        if (first + offset) % PART_BARS < PART_BARS - 1
            && target.len() == source.len()
            && donor.grid.onsets[source.start] != 0
        {
            draft.grid.onsets[target.clone()].copy_from_slice(&donor.grid.onsets[source.clone()]);
            draft.grid.chords[target].copy_from_slice(&donor.grid.chords[source]);
            draft.copy_to_repeats(first + offset);
        }
    }
}

/// Brings the last bar to rest on one of its beats, on a note whose class is in `classes`.
pub(super) fn cadence(
    draft: &mut Draft,
    classes: u16,
    allowed: &RangeInclusive<u8>,
    rng: &mut impl Rng,
) {
    let bar = draft.form.len() - 1;
    let steps = draft.steps_of(bar);
    let pulse = draft.grid.pulse;
    let beats: Vec<_> = steps
        .clone()
        .step_by(pulse.beat())
        .filter(|&step| step == steps.start || draft.grid.onsets[step] != 0)
        .collect();
    // The later the rest, the more of the bar is kept.
    let rest = beats.sample(rng, 2).max().copied().unwrap_or(steps.start);
    let near = NoteSetting::at(&draft.grid, rest).before[0];
    draft.grid.onsets[rest..].fill(0);
    draft.grid.onsets[rest] = nearest(near, classes, allowed);
    let home = draft.key.mode.white_key().home_chord();
    draft.grid.chords[rest - rest % pulse.span()..].fill(home);
    draft.copy_to_repeats(bar);
}
