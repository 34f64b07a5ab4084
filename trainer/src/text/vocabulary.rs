//! The characters that a model knows, and their numbers.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use tunefinch_tune::abc::ALPHABET;

/// All that a header that we write may hold, beside the automaton's alphabet.
const HEADER_CHARACTERS: &str = "XMLKR0159hornpexly";
/// The rarest characters of a corpus with more are dropped.
const MOST: usize = 192;

/// A model's characters. They are sorted, and each one's number is its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vocabulary(Vec<char>);

/// Every model knows these, so that sampling can always finish a tune.
fn required() -> BTreeSet<char> {
    ALPHABET.chars().chain(HEADER_CHARACTERS.chars()).collect()
}

impl Vocabulary {
    /// The characters of `texts`, and any others that sampling needs.
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut characters = required();
        let mut counts = BTreeMap::<char, usize>::new();
        for c in texts.into_iter().flat_map(str::chars) {
            *counts.entry(c).or_default() += 1;
        }
        let mut others: Vec<_> =
            counts.into_iter().filter(|(c, _)| !characters.contains(c)).collect();
        others.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        others.truncate(MOST - characters.len());
        characters.extend(others.into_iter().map(|(c, _)| c));
        Self(characters.into_iter().collect())
    }

    /// Reads the text that a vocabulary displays as; `None` for any other text.
    pub fn parse(text: &str) -> Option<Self> {
        let characters: Vec<char> = text.chars().collect();
        let is_ours = characters.len() <= MOST
            && characters.is_sorted_by(|a, b| a < b)
            && required().iter().all(|c| characters.contains(c));
        is_ours.then_some(Self(characters))
    }

    /// How many characters it has.
    #[expect(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The character of that number. Panics if `number` is not below [`Self::len`].
    pub fn character(&self, number: usize) -> char {
        self.0[number]
    }

    /// A character's number; `None` if the model does not know it.
    pub fn number(&self, c: char) -> Option<u16> {
        self.0.binary_search(&c).ok().map(|number| number as u16)
    }

    /// The numbers of a text's characters. Unknown ones are left out.
    pub fn encode(&self, text: &str) -> Vec<u16> {
        text.chars().filter_map(|c| self.number(c)).collect()
    }
}

impl fmt::Display for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_iter(&self.0))
    }
}
