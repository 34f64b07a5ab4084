//! Sorts the tunes of some books into those that a style can be learned from, and the rest.

use std::collections::BTreeMap;

use crate::Tune;
use crate::measure::Undefined;

/// The tunes that were left out for one reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    pub tunes: usize,
    /// Which book the first of them is in, from 0.
    pub first_book: usize,
    /// Where in that book it starts, from 1.
    pub first_line: usize,
}

/// What some books hold to learn from. Tunes that could not be read count nowhere.
#[derive(Clone, Debug, Default)]
pub struct Screening {
    pub usable: usize,
    /// How many tunes have no chords, whether or not they are usable.
    pub chordless: usize,
    /// By the reason, in words.
    pub left_out: BTreeMap<String, LeftOut>,
}

impl Screening {
    /// Sorts a tune that starts on `line` of `book`. `fit` is what [`Grid::of`] made of it.
    ///
    /// [`Grid::of`]: crate::measure::Grid::of
    pub fn add(&mut self, tune: &Tune, fit: Result<(), Undefined>, book: usize, line: usize) {
        if !tune.has_chords() {
            self.chordless += 1;
        }
        let reason = match fit {
            Ok(()) => {
                self.usable += 1;
                return;
            }
            // The error names its bar, which would give each tune a reason of its own.
            Err(Undefined::IrregularBar(_)) => {
                "a bar is too long or too short for the meter".to_owned()
            }
            Err(reason) => reason.to_string(),
        };
        let first = LeftOut { tunes: 0, first_book: book, first_line: line };
        self.left_out.entry(reason).or_insert(first).tunes += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abc::read_book;
    use crate::measure::Grid;

    fn tune(body: &str) -> String {
        format!("X:1\nM:4/4\nL:1/4\nK:C\n{body}\n\n")
    }

    #[test]
    fn tunes_with_any_irregular_bar_are_left_out_together() {
        let good = read_book(&tune("\"C\"CDEF|GABc|cBAG|FEDC|"));
        let mixed = [
            tune("CDEF|GABc|cBAG|FEDC|"),
            tune("\"C\"CDEF|GABcd|cBAG|FEDC|"),
            tune("\"C\"CDEF|GABc|cBAGG|FEDC|"),
            "X:1\nK:C\n".to_owned(),
        ];
        let mixed = read_book(&mixed.concat());

        let mut screening = Screening::default();
        for (book, entries) in [good, mixed].into_iter().enumerate() {
            for entry in entries {
                let Ok(tune) = entry.tune else { continue };
                let fit = Grid::of(&tune).map(drop);
                screening.add(&tune, fit, book, entry.line);
            }
        }

        assert_eq!(screening.usable, 2);
        assert_eq!(screening.chordless, 1);
        let left_out: Vec<_> = screening.left_out.into_values().collect();
        assert_eq!(left_out, [LeftOut { tunes: 2, first_book: 1, first_line: 7 }]);
    }
}
