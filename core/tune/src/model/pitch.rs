//! Pitches, and the names of notes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A MIDI note number; middle C is 60.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pitch(u8);

impl Pitch {
    /// `None` outside MIDI's 0 to 127.
    pub fn new(number: i32) -> Option<Self> {
        u8::try_from(number).ok().filter(|&number| number < 128).map(Self)
    }

    /// Middle C is 60.
    pub fn number(self) -> u8 {
        self.0
    }

    /// `None` if that leaves MIDI's range.
    pub fn transposed(self, semitones: i32) -> Option<Self> {
        Self::new(i32::from(self.0) + semitones)
    }
}

/// A letter with its accidental, as a place on the line of fifths: F is -1, C 0, G 1, F sharp 6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NoteName(i8);

impl NoteName {
    /// The origin of the line of fifths.
    pub const C: Self = Self(0);

    /// `letter` counts from C; `sharps` is negative for flats.
    pub fn new(letter: usize, sharps: i8) -> Self {
        Self::from_fifths((2 * letter as i32 + 1) % 7 - 1 + 7 * i32::from(sharps))
    }

    /// Respells whatever would need more than a double sharp or flat.
    pub fn from_fifths(fifths: i32) -> Self {
        let has_name = (-15..=19).contains(&fifths);
        let fifths = if has_name { fifths } else { (fifths + 4).rem_euclid(12) - 4 };
        Self(fifths as i8)
    }

    /// The name of a pitch class among the twelve that start `lowest` on the line of fifths.
    pub fn of_class(class: i32, lowest: i32) -> Self {
        Self::from_fifths(lowest + (7 * class - lowest).rem_euclid(12))
    }

    /// Splits a leading name such as `C`, `F#` or `B♭` from the rest of `text`.
    pub fn split_from(text: &str) -> Option<(Self, &str)> {
        let letter = text.chars().next().and_then(|first| "CDEFGAB".find(first))?;
        let rest = &text[1..];
        if let Some(rest) = rest.strip_prefix(['#', '♯']) {
            Some((Self::new(letter, 1), rest))
        } else if let Some(rest) = rest.strip_prefix(['b', '♭']) {
            Some((Self::new(letter, -1), rest))
        } else {
            Some((Self::new(letter, 0), rest))
        }
    }

    /// Its place on the line of fifths.
    pub fn fifths(self) -> i32 {
        i32::from(self.0)
    }

    /// C is 0 and B is 6.
    pub fn letter(self) -> usize {
        (4 * self.fifths()).rem_euclid(7) as usize
    }

    /// Its accidental; flats are negative.
    pub fn sharps(self) -> i8 {
        (self.fifths() + 1).div_euclid(7) as i8
    }

    /// Semitones above its octave's C, from -2 (C double flat) to 13 (B double sharp).
    pub fn semitones(self) -> i32 {
        [0, 2, 4, 5, 7, 9, 11][self.letter()] + i32::from(self.sharps())
    }

    /// C is 0 and B is 11.
    pub fn class(self) -> u8 {
        self.semitones().rem_euclid(12) as u8
    }

    /// The same pitch class without a double accidental, or the likes of E sharp and C flat.
    pub fn simplified(self) -> Self {
        if (-6..=10).contains(&self.0) {
            self
        } else {
            Self::of_class(self.semitones(), if self.0 < 0 { -6 } else { -1 })
        }
    }
}

impl fmt::Display for NoteName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let accidental =
            if self.sharps() < 0 { "b" } else { "#" }.repeat(self.sharps().unsigned_abs().into());
        write!(f, "{}{accidental}", &"CDEFGAB"[self.letter()..][..1])
    }
}
