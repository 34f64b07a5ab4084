//! Keys and modes.

use std::array::from_fn;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::NoteName;

/// The seven church modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Mode {
    Lydian,
    Major,
    Mixolydian,
    Dorian,
    Minor,
    Phrygian,
    Locrian,
}

impl Mode {
    /// From the most sharps to the fewest.
    pub const ALL: [Self; 7] = [
        Self::Lydian,
        Self::Major,
        Self::Mixolydian,
        Self::Dorian,
        Self::Minor,
        Self::Phrygian,
        Self::Locrian,
    ];

    /// The tonic that has this mode on the white keys.
    pub fn white_tonic(self) -> NoteName {
        NoteName::from_fifths(self as i32 - 1)
    }

    /// Its key that has no sharps or flats.
    pub fn white_key(self) -> Key {
        Key { tonic: self.white_tonic(), mode: self }
    }

    /// Whether it is neither major nor minor.
    pub fn is_church(self) -> bool {
        !matches!(self, Self::Major | Self::Minor)
    }

    /// Whether its third is major.
    pub fn is_major(self) -> bool {
        self <= Self::Mixolydian
    }

    /// As written after the tonic in ABC.
    pub fn suffix(self) -> &'static str {
        ["lyd", "", "mix", "dor", "m", "phr", "loc"][self as usize]
    }

    /// Reads a mode by ABC's rule: `m`, or any word by its first three letters, in either case.
    pub fn from_word(word: &str) -> Option<Self> {
        match word.get(..3).unwrap_or(word).to_ascii_lowercase().as_str() {
            "maj" | "ion" => Some(Self::Major),
            "min" | "aeo" => Some(Self::Minor),
            short => Self::ALL.into_iter().find(|mode| !short.is_empty() && mode.suffix() == short),
        }
    }
}

/// A tonic with its mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub tonic: NoteName,
    pub mode: Mode,
}

impl Key {
    /// The key with no sharps or flats.
    pub const C_MAJOR: Self = Self { tonic: NoteName::C, mode: Mode::Major };

    /// The sharps in its signature; flats are negative.
    pub fn sharps(self) -> i32 {
        self.tonic.fifths() - self.mode.white_tonic().fifths()
    }

    /// The sharps on each letter, from C to B.
    pub fn signature(self) -> [i8; 7] {
        from_fn(|letter| {
            (self.sharps() - NoteName::new(letter, 0).fifths() + 5).div_euclid(7) as i8
        })
    }

    /// The semitones, from -5 to 6, that move this key onto the white keys.
    pub fn shift_to_white(self) -> i32 {
        let major_tonic = (7 * self.sharps()).rem_euclid(12);
        if major_tonic < 6 { -major_tonic } else { 12 - major_tonic }
    }

    /// The new key has at most five flats or six sharps, unless it only moves by octaves.
    pub fn transposed(self, semitones: i32) -> Self {
        if semitones % 12 == 0 {
            return self;
        }
        let lowest = self.mode.white_tonic().fifths() - 5;
        Self { tonic: NoteName::of_class(self.tonic.semitones() + semitones, lowest), ..self }
    }

    /// The usual name of a pitch class in this key: in C, with C#, Eb, F#, G# and Bb.
    pub fn spell(self, class: u8) -> NoteName {
        NoteName::of_class(
            class.into(),
            self.sharps() - if self.mode == Mode::Minor { 2 } else { 3 },
        )
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.tonic, self.mode.suffix())
    }
}
