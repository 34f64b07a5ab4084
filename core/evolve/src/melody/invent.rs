//! New drafts, for islands that have no seeds.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use tunefinch_tune::measure::{Characteristic, Grid};
use tunefinch_tune::style::{Setting, SpanSetting, Style};

use super::phrases::{Depth, redraw};
use super::{Draft, PART_BARS};

const THESIS_BARS: u8 = 32;
/// Which bars of a part repeat earlier ones.
const PART_SCHEMES: [[u8; PART_BARS]; 4] = [
    [0, 1, 2, 3, 0, 1, 6, 7],
    [0, 1, 0, 3, 0, 1, 6, 7],
    [0, 1, 2, 3, 0, 1, 2, 7],
    [0, 1, 2, 3, 0, 5, 6, 7],
];

/// A draft with no notes yet, over chords drawn from the style. Each part ends at home.
fn harmonised(
    style: &Style,
    Setting { pulse, key, dance }: Setting,
    form: Vec<u8>,
    rng: &mut impl Rng,
) -> Draft {
    let white = key.mode.white_key();
    let steps = form.len() * pulse.bar();
    let grid = Grid {
        onsets: vec![0; steps],
        chords: vec![white.home_chord(); steps],
        ..Grid::empty(pulse)
    };
    let mut draft = Draft { key, dance, octaves: 0, grid, form };
    for step in draft.own_spans() {
        if (step + pulse.span()).is_multiple_of(PART_BARS * pulse.bar()) {
            continue;
        }
        let drawn =
            style.habits.draw_chord(SpanSetting { grid: &draft.grid, mode: key.mode, step }, rng);
        // For a mode that the style lacks: home, and the chords a step below and a fourth above.
        let degree = [0, 0, 6, 3][rng.random_range(0..4u8) as usize];
        let modal = white.triad_on((white.tonic.letter() + degree) % 7);
        draft.grid.chords[step..step + pulse.span()].fill(drawn.unwrap_or(modal));
        draft.copy_to_repeats(step / pulse.bar());
    }
    draft
}

/// As in the thesis: no form, and random notes, though within the corpus's usual compass.
pub(super) fn random_draft(style: &Style, setting: Setting, rng: &mut impl Rng) -> Draft {
    let mut draft = harmonised(style, setting, (0..THESIS_BARS).collect(), rng);
    let [center, range] = [Characteristic::Center, Characteristic::Range]
        .map(|which| style.targets.spreads[which as usize].mean);
    let allowed = draft.allowed(None);
    for (step, onset) in draft.grid.onsets.iter_mut().enumerate() {
        if step == 0 || rng.random_ratio(1, 4) {
            *onset = ((center + range * (rng.random::<f64>() - 0.5)).round() as u8)
                .clamp(*allowed.start(), *allowed.end());
        }
    }
    draft
}

/// `parts` repeated parts, with rhythms and pitches drawn from the style's habits.
pub(super) fn styled_draft(
    style: &Style,
    setting: Setting,
    parts: usize,
    rng: &mut impl Rng,
) -> Draft {
    let mut form = Vec::new();
    for _ in 0..parts {
        let mut part =
            PART_SCHEMES.choose(rng).unwrap_or(&PART_SCHEMES[0]).map(|bar| bar + form.len() as u8);
        if !form.is_empty() && rng.random_ratio(1, 3) {
            part[6..].copy_from_slice(&form[6..PART_BARS]);
        }
        form.extend([part, part].concat());
    }
    let mut draft = harmonised(style, setting, form, rng);
    let allowed = draft.allowed(None);
    for start in draft.own_spans() {
        redraw(&style.habits, &mut draft, start, Depth::Rhythm, &allowed, rng);
    }
    draft
}
