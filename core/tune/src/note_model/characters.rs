//! The characters that stand for a note's pitch and for its length.

use crate::melody::{LENGTHS, Note};

/// The first character holds a note on, and the rest are the pitches from [`LOWEST`] up.
pub const PITCHES: usize = 48;
pub const HOLD: usize = 0;
const LOWEST: i8 = -17;
const HIGHEST: i8 = LOWEST + PITCHES as i8 - 2;
/// These are numbered on from the pitches. The last is unused.
pub const LENGTH_CHARACTERS: usize = 16;

/// A pitch that has no character of its own takes that of another octave.
pub fn pitch_character(pitch: Option<i8>) -> usize {
    let Some(pitch) = pitch else { return HOLD };
    let folded = match pitch {
        ..LOWEST => LOWEST + (pitch - LOWEST).rem_euclid(12),
        LOWEST..=HIGHEST => pitch,
        _ => HIGHEST - (HIGHEST - pitch).rem_euclid(12),
    };
    (folded - LOWEST) as usize + 1
}

pub fn pitch_of(character: usize) -> Option<i8> {
    (character != HOLD).then(|| character as i8 - 1 + LOWEST)
}

/// The place of `ticks` in [`LENGTHS`], if a note can be so long.
pub fn length_number(ticks: u8) -> Option<usize> {
    LENGTHS.iter().position(|&own| own == ticks)
}

/// The places of a note's two characters among the logits.
pub fn characters_of(note: Note) -> [usize; 2] {
    let length = length_number(note.ticks).unwrap_or(LENGTHS.len());
    [pitch_character(note.pitch), PITCHES + length]
}

/// A name for each character, in the order of their numbers: `hold`, the semitones above the tonic,
/// and then the lengths in ticks.
pub fn character_names() -> Vec<String> {
    let pitches =
        (0..PITCHES).map(|own| pitch_of(own).map_or("hold".into(), |own| format!("{own:+}")));
    pitches.chain(LENGTHS.map(|ticks| format!("{ticks} ticks"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pitch_has_a_character_of_its_own_class() {
        for pitch in -127..=127 {
            let read = pitch_of(pitch_character(Some(pitch))).unwrap();
            assert_eq!(read.rem_euclid(12), pitch.rem_euclid(12));
            assert!(read == pitch || !(LOWEST..=HIGHEST).contains(&pitch));
            assert!(pitch_character(Some(pitch)) < PITCHES);
        }
    }
}
