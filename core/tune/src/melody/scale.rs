//! Counts pitches in steps of a mode's scale.

use crate::Mode;

/// A mode's seven notes, in semitones above its tonic.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    notes: [i8; 7],
    /// The degree that each semitone is, or is an inflection of.
    degrees: [i8; 12],
}

impl Scale {
    /// The scale of `mode`, as its key signature has it.
    pub fn of(mode: Mode) -> Self {
        const WHITE: [i8; 7] = [0, 2, 4, 5, 7, 9, 11];
        let first = mode.white_tonic().letter();
        let notes =
            std::array::from_fn(|step| (WHITE[(first + step) % 7] - WHITE[first] + 12) % 12);
        // Outside the scale, these are the sharp tonic, fourth and fifth, and either third, sixth
        // or seventh.
        let mut degrees = [0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6];
        for (degree, note) in (0..).zip(notes) {
            degrees[note as usize] = degree;
        }
        Self { notes, degrees }
    }

    /// The steps from the tonic up to `pitch`.
    pub fn step(self, pitch: i8) -> i8 {
        7 * pitch.div_euclid(12) + self.degrees[pitch.rem_euclid(12) as usize]
    }

    /// The pitch that is `steps` above `pitch`.
    pub fn moved(self, pitch: i8, steps: i8) -> i8 {
        let step = self.step(pitch).saturating_add(steps);
        step.div_euclid(7)
            .saturating_mul(12)
            .saturating_add(self.notes[step.rem_euclid(7) as usize])
    }

    /// Whether `pitch` needs no accidental.
    pub fn has(self, pitch: i8) -> bool {
        self.notes.contains(&pitch.rem_euclid(12))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_cross_octaves_and_an_inflected_note_keeps_its_degree() {
        let minor = Scale::of(Mode::Minor);
        assert_eq!([minor.moved(0, -1), minor.moved(7, 4), minor.moved(11, 1)], [-2, 14, 12]);
        assert_eq!([minor.step(8), minor.step(9), Scale::of(Mode::Major).step(8)], [5, 5, 4]);
        assert!(minor.has(-4) && !minor.has(4));
    }
}
