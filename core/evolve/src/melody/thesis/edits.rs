//! The thesis's mutations: add, remove, transpose, lengthen and shorten a note.

use std::ops::{Range, RangeInclusive};

use rand::{Rng, RngExt};

pub(super) fn below(limit: usize, rng: &mut impl Rng) -> usize {
    rng.random_range(0..limit as u32) as usize
}

fn nudged(pitch: u8, allowed: &RangeInclusive<u8>, rng: &mut impl Rng) -> u8 {
    pitch.saturating_add_signed(rng.random_range(-4..=4)).clamp(*allowed.start(), *allowed.end())
}

/// One small edit among `steps`, which never takes the tune's first note away. It adds a note only
/// if the tune `is_sparse`, and removes one only if not, since long notes would otherwise win.
pub(super) fn edit(
    onsets: &mut [u8],
    steps: Range<usize>,
    is_sparse: bool,
    allowed: &RangeInclusive<u8>,
    rng: &mut impl Rng,
) {
    let step = steps.start + below(steps.len(), rng);
    let sounding = onsets[..=step].iter().rposition(|&pitch| pitch != 0).unwrap_or(0);
    let is_own = sounding >= steps.start;
    let following = (step + 1..steps.end).find(|&at| onsets[at] != 0);
    let shift = 1 + below(2, rng);
    match (below(6, rng), following) {
        (0 | 1, _) if is_sparse => onsets[step] = nudged(onsets[sounding], allowed, rng),
        (0 | 1, _) if is_own && sounding > 0 => onsets[sounding] = 0,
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
        _ if is_own => onsets[sounding] = nudged(onsets[sounding], allowed, rng),
        _ => {}
    }
}
