//! What a plan says of a figure, short of its notes.

use serde::{Deserialize, Serialize};

use super::{Note, Scale};

/// The most marked thing in a figure's rhythm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Texture {
    Plain,
    /// It has sixteenths.
    Quick,
    /// A note is followed by one of a third of its length.
    Dotted,
    /// A sixteenth on the beat is followed by a dotted eighth.
    Snap,
    Triplet,
}

impl Texture {
    /// In the order of their numbers.
    pub const ALL: [Self; 5] = [Self::Plain, Self::Quick, Self::Dotted, Self::Snap, Self::Triplet];
}

/// The outline of a figure's rhythm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rhythm {
    /// Its notes, counting one that is held into it.
    pub notes: u8,
    /// Whether it opens by holding the note before on.
    pub is_held: bool,
    pub texture: Texture,
}

impl Rhythm {
    /// The outline of a figure that is finished.
    pub fn of(figure: &[Note]) -> Self {
        let mut texture = Texture::Plain;
        let mut place = 0;
        for (index, note) in figure.iter().enumerate() {
            let own = match (note.ticks, figure.get(index + 1).map(|next| next.ticks)) {
                (2 | 4 | 8, _) => Texture::Triplet,
                (3, Some(9)) if place % 6 == 0 => Texture::Snap,
                (9, Some(3)) | (18, Some(6)) => Texture::Dotted,
                (3, _) => Texture::Quick,
                _ => Texture::Plain,
            };
            texture = Texture::ALL[(texture as usize).max(own as usize)];
            place += note.ticks;
        }
        let is_held = figure.first().is_some_and(|note| note.pitch.is_none());
        Self { notes: figure.len() as u8, is_held, texture }
    }
}

/// How one figure is made from another, the closest way first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Likeness {
    /// It is the same on another degree of the scale.
    Sequence,
    /// Its first half is the same.
    Opening,
    /// Its second half is the same.
    Ending,
}

impl Likeness {
    /// In the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Sequence, Self::Opening, Self::Ending];

    /// How two different figures of one length are alike, if they are.
    pub(super) fn between(one: &[Note], other: &[Note], scale: Scale) -> Option<Self> {
        let outline = |figure: &[Note]| {
            let first = scale.step(figure[0].pitch?);
            let note = |note: &Note| Some((note.ticks, scale.step(note.pitch?) - first));
            figure.iter().map(note).collect::<Option<Vec<_>>>()
        };
        if one.len() >= 3 && outline(one).is_some_and(|own| Some(own) == outline(other)) {
            return Some(Self::Sequence);
        }
        let whole: u8 = one.iter().map(|note| note.ticks).sum();
        let is_half = |pairs: &mut dyn Iterator<Item = (&Note, &Note)>| {
            let shared = pairs.take_while(|(one, other)| one == other && one.pitch.is_some());
            2 * shared.map(|(note, _)| note.ticks).sum::<u8>() >= whole
        };
        if is_half(&mut one.iter().zip(other)) {
            return Some(Self::Opening);
        }
        is_half(&mut one.iter().rev().zip(other.iter().rev())).then_some(Self::Ending)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mode;

    fn timed(lengths: &[u8]) -> Vec<Note> {
        lengths.iter().map(|&ticks| Note { pitch: Some(0), ticks }).collect()
    }

    fn eighths(pitches: [i8; 4]) -> [Note; 4] {
        pitches.map(|pitch| Note { pitch: Some(pitch), ticks: 6 })
    }

    #[test]
    fn a_rhythm_is_named_by_its_most_marked_pair() {
        for (lengths, texture) in [
            (&[12, 6, 6][..], Texture::Plain),
            (&[6, 3, 3, 12], Texture::Quick),
            (&[9, 3, 9, 3], Texture::Dotted),
            (&[9, 3, 3, 9], Texture::Snap),
            (&[9, 3, 4, 4, 4], Texture::Triplet),
        ] {
            assert_eq!(Rhythm::of(&timed(lengths)).texture, texture, "{lengths:?}");
        }
    }

    #[test]
    fn figures_are_alike_as_a_sequence_or_by_either_half() {
        let like = |other| {
            Likeness::between(&eighths([0, 2, 4, 0]), &eighths(other), Scale::of(Mode::Major))
        };
        assert_eq!(like([2, 4, 5, 2]), Some(Likeness::Sequence));
        assert_eq!(like([0, 2, 7, 7]), Some(Likeness::Opening));
        assert_eq!(like([7, 5, 4, 0]), Some(Likeness::Ending));
        assert_eq!(like([0, 5, 5, 0]), None);
    }
}
