//! What a network reads at each step, and what it predicts.

use std::ops::Range;

use crate::matrix::ALIGN;

/// A target that is neither scored nor learned, or a pointer that points at nothing.
pub const IGNORED: u16 = u16::MAX;

/// What a network reads and predicts.
///
/// One step's input is its symbols and then its pointers. Its logits are a block for each head and
/// then a bonus for each pointer, which goes to the character that the pointer names. That lets a
/// small network copy (Merity and others, 2017).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// One character of so many, from which it predicts the next.
    Text(usize),
    /// Several symbols, whose embeddings are summed and squashed. A step whose first symbol is
    /// [`IGNORED`] parts two sequences, and leaves a state of zeros.
    Features {
        /// How many different symbols there are.
        symbols: usize,
        /// How many of them one step has.
        per_step: usize,
        /// The characters that each head chooses among, in multiples of [`ALIGN`].
        heads: &'static [usize],
        pointers: usize,
    },
}

impl Coding {
    /// How many different symbols it reads.
    pub fn symbols(self) -> usize {
        match self {
            Self::Text(symbols) | Self::Features { symbols, .. } => symbols,
        }
    }

    /// How many symbols one step has.
    pub fn per_step(self) -> usize {
        match self {
            Self::Text(_) => 1,
            Self::Features { per_step, .. } => per_step,
        }
    }

    fn pointers(self) -> usize {
        match self {
            Self::Text(_) => 0,
            Self::Features { pointers, .. } => pointers,
        }
    }

    /// The length of one step's input.
    pub fn input_len(self) -> usize {
        self.per_step() + self.pointers()
    }

    /// The characters of each head, as they are numbered among the logits.
    pub fn heads(self) -> impl ExactSizeIterator<Item = Range<usize>> {
        let count = match self {
            Self::Text(_) => 1,
            Self::Features { heads, .. } => heads.len(),
        };
        (0..count).map(move |head| match self {
            Self::Text(characters) => 0..characters,
            Self::Features { heads, .. } => {
                let start = heads[..head].iter().sum();
                start..start + heads[head]
            }
        })
    }

    fn characters(self) -> usize {
        self.heads().last().map_or(0, |head| head.end)
    }

    /// How many logits a step gives.
    pub fn logits(self) -> usize {
        self.characters() + self.pointers()
    }

    /// Each pointer's bonus, and the character that it goes to.
    fn pointed(self, input: &[u16]) -> impl Iterator<Item = (usize, usize)> {
        let pointers = (self.characters()..).zip(&input[self.per_step()..]);
        pointers.filter(|&(_, &to)| to != IGNORED).map(|(bonus, &to)| (bonus, to.into()))
    }

    /// Adds the bonuses in one step's `logits` to the characters that its `input` points at.
    pub fn add_bonuses(self, input: &[u16], logits: &mut [f32]) {
        for (bonus, character) in self.pointed(input) {
            logits[character] += logits[bonus];
        }
    }

    /// Sets the bonuses' gradients from those of the characters.
    pub(crate) fn bonus_gradients(self, input: &[u16], gradients: &mut [f32]) {
        gradients[self.characters().next_multiple_of(ALIGN)..].fill(0.0);
        for (bonus, character) in self.pointed(input) {
            gradients[bonus] = gradients[character];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bonuses_go_to_the_characters_that_are_pointed_at() {
        let coding = Coding::Features { symbols: 9, per_step: 1, heads: &[16, 16], pointers: 3 };
        assert_eq!(coding.heads().collect::<Vec<_>>(), [0..16, 16..32]);
        let mut logits = [0.0; 35];
        logits[32..].copy_from_slice(&[1.0, 2.0, 4.0]);

        coding.add_bonuses(&[8, 17, IGNORED, 17], &mut logits);

        assert_eq!(logits[17], 5.0);
        assert_eq!(logits[..32].iter().sum::<f32>(), 5.0);
    }
}
