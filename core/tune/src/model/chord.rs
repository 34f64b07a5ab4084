//! Chords, and the symbols that name them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Key, NoteName};

/// The kinds of chord that are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Quality {
    Major,
    Minor,
    Seventh,
    Diminished,
}

impl Quality {
    /// In the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Major, Self::Minor, Self::Seventh, Self::Diminished];

    /// What follows the root in a chord symbol.
    pub fn suffix(self) -> &'static str {
        ["", "m", "7", "dim"][self as usize]
    }

    /// Semitones above the root.
    pub fn intervals(self) -> &'static [u8] {
        [&[0, 4, 7][..], &[0, 3, 7], &[0, 4, 7, 10], &[0, 3, 6]][self as usize]
    }
}

/// A root's pitch class and a quality, packed into a number below [`Chord::COUNT`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize)]
#[serde(from = "u8", into = "u8")]
pub struct Chord(u8);

impl Chord {
    /// Twelve roots of four qualities.
    pub const COUNT: u8 = 48;

    /// `root` is a pitch class, with C as 0.
    pub fn new(root: u8, quality: Quality) -> Self {
        Self(root % 12 + 12 * quality as u8)
    }

    /// A pitch class, with C as 0.
    pub fn root(self) -> u8 {
        self.0 % 12
    }

    /// Major, minor, seventh or diminished.
    pub fn quality(self) -> Quality {
        Quality::ALL[usize::from(self.0 / 12)]
    }

    /// The chord of the same quality on another root.
    pub fn transposed(self, semitones: i32) -> Self {
        Self::new((i32::from(self.root()) + semitones).rem_euclid(12) as u8, self.quality())
    }

    /// A bit for each pitch class of the triad that the thesis takes this for: its fifth is
    /// always perfect.
    pub fn triad(self) -> u16 {
        let shape = (1u32 | 1 << self.quality().intervals()[1] | 1 << 7) << self.root();
        ((shape | shape >> 12) & 0xfff) as u16
    }

    /// Its symbol, with the root spelt to suit `key`.
    pub fn symbol_in(self, key: Key) -> ChordSymbol {
        ChordSymbol {
            root: key.spell(self.root()).simplified(),
            suffix: self.quality().suffix().into(),
        }
    }
}

impl From<u8> for Chord {
    fn from(number: u8) -> Self {
        Self(number % Self::COUNT)
    }
}

impl From<Chord> for u8 {
    fn from(chord: Chord) -> Self {
        chord.0
    }
}

/// A chord as written, such as `D7/F#`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChordSymbol {
    root: NoteName,
    suffix: Box<str>,
}

impl ChordSymbol {
    /// `None` for text that names no chord, such as `Fine`, `D.C.` or an alternative in brackets.
    pub fn parse(text: &str) -> Option<Self> {
        let (root, suffix) = NoteName::split_from(text.trim())?;
        let word =
            suffix.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_lowercase();
        let stem = ["maj", "min", "m"]
            .iter()
            .find_map(|prefix| word.strip_prefix(prefix))
            .unwrap_or(&word);
        let is_chord = [
            "", "or", "a", "i", "m", "maj", "dim", "aug", "sus", "add", "alt", "no", "o", "ø", "b",
            "δ",
        ]
        .contains(&stem);
        let is_plain = !suffix.starts_with('.')
            && !suffix.contains(|c: char| c.is_control() || "\"%\\".contains(c));
        (is_chord && is_plain).then(|| Self { root, suffix: suffix.into() })
    }

    /// The nearest of the chords that are told apart.
    pub fn chord(&self) -> Chord {
        let is = |prefix: &str| self.suffix.starts_with(prefix);
        let quality = if is("dim") {
            Quality::Diminished
        } else if is("m") && !is("maj") {
            Quality::Minor
        } else if is("7") || is("9") {
            Quality::Seventh
        } else {
            Quality::Major
        };
        Chord::new(self.root.class(), quality)
    }

    /// The length of what follows the root.
    pub(super) fn suffix_bytes(&self) -> usize {
        self.suffix.len()
    }

    /// The pitch class after a slash, or else the root's.
    pub fn bass(&self) -> u8 {
        self.split_bass().map_or(self.root, |(_, bass)| bass).class()
    }

    /// Moves it by as many fifths as the key moves.
    pub fn moved(&self, from: Key, to: Key) -> Self {
        if from.tonic == to.tonic {
            return self.clone();
        }
        let moved = |name: NoteName| {
            NoteName::from_fifths(name.fifths() + to.tonic.fifths() - from.tonic.fifths())
                .simplified()
        };
        let suffix =
            self.split_bass().map(|(quality, bass)| format!("{quality}/{}", moved(bass)).into());
        Self { root: moved(self.root), suffix: suffix.unwrap_or_else(|| self.suffix.clone()) }
    }

    /// Books write the bass in either case, and some write its sharp as a plus.
    fn split_bass(&self) -> Option<(&str, NoteName)> {
        let (quality, bass) = self.suffix.split_once('/')?;
        let (letter, accidental) = bass.split_at_checked(1)?;
        let spelled = letter.to_ascii_uppercase() + &accidental.replace('+', "#");
        NoteName::split_from(&spelled)
            .filter(|(_, rest)| rest.is_empty())
            .map(|(name, _)| (quality, name))
    }
}

impl fmt::Display for ChordSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.root, self.suffix)
    }
}
