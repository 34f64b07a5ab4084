//! The faults that likelihood alone leads to, since the likeliest next note is seldom a new one.

use tunefinch_tune::melody::Onset;

/// A run of notes that real tunes seldom carry past `usual`, and the nats that each further one
/// costs whenever it is played.
struct Run {
    usual: usize,
    cost: f32,
}

const ON_ONE_PITCH: Run = Run { usual: 3, cost: 1.5 };
const BETWEEN_TWO_PITCHES: Run = Run { usual: 3, cost: 0.7 };
const ALONG_THE_SCALE: Run = Run { usual: 6, cost: 0.4 };
/// This many notes running should have at least so many pitches, and each that they lack costs.
const WINDOW: usize = 8;
const LEAST_PITCHES: u32 = 4;
const NARROW_COST: f32 = 0.3;
/// A tritone, a seventh, or more than an octave. No model sees one between two repeats.
const AWKWARD_LEAP_COST: f32 = 2.0;

impl Run {
    fn cost_at(&self, notes: usize) -> f32 {
        if notes > self.usual { self.cost } else { 0.0 }
    }
}

/// What the faults of a played tune cost, in nats.
pub(super) fn faults(onsets: &[Onset]) -> f32 {
    let is_step = |semitones: i32| (1..=2).contains(&semitones.abs());
    let mut cost = 0.0;
    let mut repeated = 1;
    let mut alternating = 1;
    let mut scale = 1;
    let mut last = 0;
    for pair in onsets.windows(2) {
        let rise = i32::from(pair[1].pitch) - i32::from(pair[0].pitch);
        repeated = if rise == 0 { repeated + 1 } else { 1 };
        alternating = if rise != 0 && rise == -last { alternating + 1 } else { 2 };
        scale = if is_step(rise) && is_step(last) && rise * last > 0 { scale + 1 } else { 2 };
        cost += ON_ONE_PITCH.cost_at(repeated)
            + BETWEEN_TWO_PITCHES.cost_at(alternating)
            + ALONG_THE_SCALE.cost_at(scale);
        if matches!(rise.abs(), 6 | 10 | 11 | 13..) {
            cost += AWKWARD_LEAP_COST;
        }
        last = rise;
    }
    for window in onsets.windows(WINDOW) {
        let pitches = window.iter().fold(0_u128, |bits, own| bits | 1 << (own.pitch & 127));
        cost += NARROW_COST * LEAST_PITCHES.saturating_sub(pitches.count_ones()) as f32;
    }
    cost
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(pitches: &[i8]) -> f32 {
        faults(&pitches.iter().map(|&pitch| Onset { tick: 0, pitch }).collect::<Vec<_>>())
    }

    #[test]
    fn only_the_notes_beyond_a_usual_run_cost_anything() {
        assert_eq!(cost(&[0, 4, 0, 2, 4, 5, 7, 9, 7, 7, 7, 12, 0]), 0.0);
        assert_eq!(cost(&[0, 0, 0, 0, 0]), 2.0 * ON_ONE_PITCH.cost);
        assert_eq!(cost(&[0, 4, 0, 4]), BETWEEN_TWO_PITCHES.cost);
        assert_eq!(cost(&[0, 2, 4, 5, 7, 9, 11]), ALONG_THE_SCALE.cost);
        assert_eq!(cost(&[0, 4, 7, 0, 4, 7, 0, 4]), NARROW_COST);
        assert_eq!(cost(&[0, 14]), AWKWARD_LEAP_COST);
    }
}
