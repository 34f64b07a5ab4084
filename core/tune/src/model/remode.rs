//! Moves a tune into another mode on the same tonic, for modes that a style has no tunes in.

use super::{Chord, Element, Key, Mode, NoteName, Quality, Tune};

/// The pitch classes of the letters C to B.
fn scale(key: Key) -> [u8; 7] {
    std::array::from_fn(|letter| NoteName::new(letter, key.signature()[letter]).class())
}

impl Tune {
    /// Each note keeps its letter and takes the new signature, and each chord becomes the new
    /// mode's on its degree. The tune must keep to one key.
    pub fn in_mode(&self, mode: Mode) -> Self {
        let key = Key { mode, ..self.key };
        let mut moved = Self { key, ..self.clone() };
        if mode == self.key.mode {
            return moved;
        }
        let classes = scale(key);
        let letter_of = |class: u8| self.key.spell(class).letter();
        for element in &mut moved.elements {
            match element {
                Element::Note { pitch, .. } => {
                    let class = pitch.number() % 12;
                    let gap = i32::from(classes[letter_of(class)]) - i32::from(class);
                    let change = (gap + 6).rem_euclid(12) - 6;
                    *pitch = pitch.transposed(change).unwrap_or(*pitch);
                }
                Element::Chord(symbol) => {
                    *symbol = key.triad_on(letter_of(symbol.chord().root())).symbol_in(key)
                }
                _ => {}
            }
        }
        moved
    }
}

impl Key {
    /// The triad on its tonic.
    pub fn home_chord(self) -> Chord {
        self.triad_on(self.tonic.letter())
    }

    /// The key's own triad on a letter. Dance bands play the one a third below in place of the
    /// diminished one.
    pub fn triad_on(self, letter: usize) -> Chord {
        let classes = scale(self);
        let above = |steps: usize| (classes[(letter + steps) % 7] + 12 - classes[letter]) % 12;
        match (above(2), above(4)) {
            (4, _) => Chord::new(classes[letter], Quality::Major),
            (_, 7) => Chord::new(classes[letter], Quality::Minor),
            _ => self.triad_on((letter + 5) % 7),
        }
    }
}
