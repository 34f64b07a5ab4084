//! New drafts, and new passages for old ones.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use tunefinch_tune::measure::{Characteristic, Grid};
use tunefinch_tune::style::{NoteSetting, Setting, SpanSetting, Style};
use tunefinch_tune::{Chord, Mode, Quality};

use super::Draft;
use super::edits::{PITCHES, below};

const PLAYED_BARS: usize = 32;
const PART_BARS: usize = 8;
/// Which bars of a part repeat earlier ones.
const PART_SCHEMES: [[u8; PART_BARS]; 4] = [
    [0, 1, 2, 3, 0, 1, 6, 7],
    [0, 1, 0, 3, 0, 1, 6, 7],
    [0, 1, 2, 3, 0, 1, 2, 7],
    [0, 1, 2, 3, 0, 5, 6, 7],
];

fn tonic_chord(mode: Mode) -> Chord {
    let quality = if mode.is_major() { Quality::Major } else { Quality::Minor };
    Chord::new(mode.white_tonic().class(), quality)
}

/// A draft with no notes yet, over chords drawn from the style. Each part ends at home.
fn harmonised(style: &Style, setting: Setting, form: Vec<u8>, rng: &mut impl Rng) -> Draft {
    let (Setting { pulse, key, dance }, home) = (setting, tonic_chord(setting.key.mode));
    let steps = form.len() * pulse.bar();
    let grid = Grid { onsets: vec![0; steps], chords: vec![home; steps], ..Grid::empty(pulse) };
    let mut draft = Draft { key, dance, grid, form };
    for step in (0..steps).step_by(pulse.span()) {
        let (bar, end) = (step / pulse.bar(), step + pulse.span());
        if usize::from(draft.form[bar]) == bar && !end.is_multiple_of(PART_BARS * pulse.bar()) {
            let chord = style
                .habits
                .draw_chord(SpanSetting { grid: &draft.grid, mode: key.mode, step }, rng);
            draft.grid.chords[step..end].fill(chord.unwrap_or(home));
            draft.echo(bar);
        }
    }
    draft
}

/// As in the thesis: no form, and random notes, though within the corpus's usual compass.
pub(super) fn random_draft(style: &Style, setting: Setting, rng: &mut impl Rng) -> Draft {
    let mut draft = harmonised(style, setting, (0..PLAYED_BARS as u8).collect(), rng);
    let [center, range] = [Characteristic::Center, Characteristic::Range]
        .map(|which| style.targets.spreads[which as usize].mean);
    for (step, onset) in draft.grid.onsets.iter_mut().enumerate() {
        if step == 0 || rng.random_ratio(1, 4) {
            *onset = ((center + range * (rng.random::<f64>() - 0.5)).round() as u8)
                .clamp(*PITCHES.start(), *PITCHES.end());
        }
    }
    draft
}

/// Two repeated parts, with rhythms and pitches drawn from the style's habits.
pub(super) fn styled_draft(style: &Style, setting: Setting, rng: &mut impl Rng) -> Draft {
    let [first, second] = [(); 2].map(|()| *PART_SCHEMES.choose(rng).expect("there are schemes"));
    let mut second = second.map(|bar| bar + 2 * PART_BARS as u8);
    if rng.random_ratio(1, 3) {
        second[6..].copy_from_slice(&first[6..]);
    }
    let mut draft = harmonised(style, setting, [first, first, second, second].concat(), rng);
    for step in (0..draft.grid.onsets.len()).step_by(setting.pulse.span()) {
        let bar = step / setting.pulse.bar();
        if usize::from(draft.form[bar]) == bar {
            redraw_span(style, &mut draft, step, true, rng);
        }
    }
    draft
}

/// Gives a random span new pitches, and sometimes a new rhythm.
pub(super) fn redraw(style: &Style, draft: &mut Draft, rng: &mut impl Rng) {
    let span = draft.grid.pulse.span();
    let step = span * below(draft.grid.onsets.len().div_ceil(span), rng);
    redraw_span(style, draft, step, rng.random_ratio(1, 3), rng);
}

fn redraw_span(
    style: &Style,
    draft: &mut Draft,
    start: usize,
    new_rhythm: bool,
    rng: &mut impl Rng,
) {
    let (grid, mode) = (&mut draft.grid, draft.key.mode);
    let rhythm = new_rhythm.then(|| {
        let opens_bar = start.is_multiple_of(grid.pulse.bar());
        style.habits.draw_rhythm(SpanSetting { grid, mode, step: start }, rng)
            | u16::from(opens_bar)
    });
    for step in start..(start + grid.pulse.span()).min(grid.onsets.len()) {
        let sounds =
            rhythm.map_or(grid.onsets[step] != 0, |rhythm| rhythm >> (step - start) & 1 == 1);
        let draw = || {
            style
                .habits
                .draw_pitch(NoteSetting::at(grid, step), rng)
                .clamp(*PITCHES.start(), *PITCHES.end())
        };
        grid.onsets[step] = sounds.then(draw).unwrap_or(0);
    }
    draft.echo(start / draft.grid.pulse.bar());
}
