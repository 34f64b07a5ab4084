//! The spellings of notes and chords that the automaton takes, one character at a time.

use crate::Quality;

/// A few ASCII characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Word {
    bytes: [u8; 7],
    length: u8,
}

impl Word {
    /// `None` if the word is full, or `c` is not ASCII.
    pub fn with(mut self, c: char) -> Option<Self> {
        *self.bytes.get_mut(usize::from(self.length))? =
            u8::try_from(c).ok().filter(u8::is_ascii)?;
        self.length += 1;
        Some(self)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn begins(&self, whole: &str) -> bool {
        whole.as_bytes().starts_with(self.bytes())
    }

    pub fn is(&self, whole: &str) -> bool {
        whole.as_bytes() == self.bytes()
    }
}

/// Whether `text` is a note's spelling, or if it need not be `whole`, the start of one.
pub(super) fn is_pitch(text: Word, whole: bool) -> bool {
    match text.bytes() {
        [b'z'] => true,
        [b'^' | b'_' | b'='] => !whole,
        [b'^' | b'_' | b'=', note @ ..] | note => matches!(
            note,
            [b'A'..=b'G']
                | [b'A'..=b'G', b',']
                | [b'a'..=b'g']
                | [b'a'..=b'g', b'\'']
                | [b'a'..=b'g', b'\'', b'\'']
        ),
    }
}

/// Whether `text` is a chord's name, or if it need not be `whole`, the start of one.
pub(super) fn is_chord(text: Word, whole: bool) -> bool {
    let ([b'A' | b'C' | b'D' | b'F' | b'G', b'#', suffix @ ..]
    | [b'A' | b'B' | b'D' | b'E' | b'G', b'b', suffix @ ..]
    | [b'A'..=b'G', suffix @ ..]) = text.bytes()
    else {
        return false;
    };
    let mut known =
        Quality::ALL.map(Quality::suffix).into_iter().chain(["m7", "6"]).map(str::as_bytes);
    known.any(|known| if whole { known == suffix } else { known.starts_with(suffix) })
}
