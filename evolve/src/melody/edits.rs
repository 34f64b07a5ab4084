//! The thesis's mutations: add, remove, transpose, lengthen and shorten a note.

use std::ops::RangeInclusive;

use rand::{Rng, RngExt};

use super::Draft;

/// Wide enough for any tune, and safe to transpose into any key.
pub(super) const PITCHES: RangeInclusive<u8> = 36..=108;

pub(super) fn below(limit: usize, rng: &mut impl Rng) -> usize {
    rng.random_range(0..limit as u32) as usize
}

fn nudged(pitch: u8, semitones: i8, rng: &mut impl Rng) -> u8 {
    pitch
        .saturating_add_signed(rng.random_range(-semitones..=semitones))
        .clamp(*PITCHES.start(), *PITCHES.end())
}

/// One small edit at a random step. It stays within a bar, and never takes the first note away.
pub(super) fn edit(draft: &mut Draft, rng: &mut impl Rng) {
    let step = below(draft.grid.onsets.len(), rng);
    let bar = step / draft.grid.pulse.bar();
    let steps = draft.steps_of(bar);
    let onsets = &mut draft.grid.onsets;
    let sounding = onsets[..=step].iter().rposition(|&pitch| pitch != 0).unwrap_or(0);
    let is_own = sounding >= steps.start;
    let following = (step + 1..steps.end).find(|&at| onsets[at] != 0);
    let shift = 1 + below(2, rng);
    match (below(6, rng), following) {
        (0, _) => onsets[step] = nudged(onsets[sounding], 4, rng),
        (1, _) if is_own && (sounding > steps.start || draft.form[bar] != 0) => {
            onsets[sounding] = 0
        }
        // A note lasts until the next, so it is the next that moves.
        (2, Some(next))
            if next + shift < steps.end
                && onsets[next + 1..=next + shift].iter().all(|&pitch| pitch == 0) =>
        {
            onsets.swap(next, next + shift)
        }
        (3, Some(next)) if next > sounding + shift && next >= steps.start + shift => {
            onsets.swap(next, next - shift)
        }
        _ if is_own => onsets[sounding] = nudged(onsets[sounding], 4, rng),
        _ => {}
    }
    draft.echo(bar);
}

/// Copies a bar's notes from `donor`, which must have the same meter.
pub(super) fn graft_bar(draft: &mut Draft, donor: &Draft, rng: &mut impl Rng) {
    let (bar, source) =
        (below(draft.form.len(), rng), donor.steps_of(below(donor.form.len(), rng)));
    let target = draft.steps_of(bar);
    if source.len() == target.len() && donor.grid.onsets[source.start] != 0 {
        draft.grid.onsets[target].copy_from_slice(&donor.grid.onsets[source]);
        draft.echo(bar);
    }
}
