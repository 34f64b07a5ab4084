//! The notes of one slot, and the rhythms that they may have.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use crate::measure::Pulse;

/// Every length of a note, in ticks: three for triplets, and then those of whole sixteenths.
pub const LENGTHS: [u8; 15] = [2, 4, 8, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36];
/// The ticks in the shortest note that is not of a triplet.
pub(super) const GRAIN: usize = 3;

/// A note lasts until the next, or to the end of its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Note {
    /// Semitones above the plan's tonic. `None` holds the note before on, and only opens a figure.
    pub pitch: Option<i8>,
    pub ticks: u8,
}

/// The notes of one slot. The longest slot has room for 18 of the shortest.
pub type Figure = ArrayVec<Note, 18>;

/// The start of a note in the played tune.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Onset {
    /// Ticks from the start of the pickup.
    pub tick: usize,
    pub pitch: i8,
}

/// Whether a triplet of notes of `ticks` each may start at `place` in its span.
pub(super) fn starts_triplet(pulse: Pulse, place: usize, ticks: usize) -> bool {
    let is_compound = pulse.meter().is_compound();
    match ticks {
        2 => place.is_multiple_of(6),
        4 => place.is_multiple_of(if is_compound { 6 } else { 12 }),
        8 => !is_compound && place.is_multiple_of(12),
        _ => false,
    }
}

/// Whether a note of `ticks` may come at `place` in its span, with `room` ticks left in its slot,
/// after a note of `last` ticks. It holds as well for a slot that is read backwards.
pub fn fits_after(pulse: Pulse, place: usize, room: usize, last: u8, ticks: u8) -> bool {
    let length = usize::from(ticks);
    if !place.is_multiple_of(GRAIN) {
        return ticks == last;
    }
    if length.is_multiple_of(GRAIN) {
        return length <= room;
    }
    3 * length <= room && starts_triplet(pulse, place, length)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Meter;

    #[test]
    fn a_triplet_starts_on_a_beat_with_room_for_it_and_is_always_finished() {
        let pulse = Pulse::try_from(Meter::COMMON).unwrap();
        let allowed = |place, room, last| {
            let fits = |&ticks: &u8| fits_after(pulse, place, room, last, ticks);
            LENGTHS.into_iter().filter(fits).collect::<Vec<_>>()
        };
        assert_eq!(allowed(12, 12, 6), [2, 4, 3, 6, 9, 12]);
        assert_eq!(allowed(6, 12, 6), [2, 3, 6, 9, 12]);
        assert_eq!(allowed(9, 6, 9), [3, 6]);
        assert_eq!(allowed(16, 8, 4), [4]);
        assert_eq!(allowed(20, 4, 4), [4]);
    }
}
