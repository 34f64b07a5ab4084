//! Limits what one whole input may cost, however it is divided into books and tunes.
//!
//! A few bytes of ABC can stand for a thousand bars, so bytes alone say little. What is done with
//! a tune takes memory for what is written out, and time for what is played.

use std::ops::AddAssign;

/// The most text in one input. The largest published collections are about a quarter of this.
pub const MAX_BOOK_BYTES: u64 = 64 << 20;
const MAX_TUNES: usize = 200_000;
/// Some 50,000 real tunes, which take 240 MB to hold.
const MAX_WRITTEN: usize = 10_000_000;
const MAX_PLAYED: usize = 40_000_000;
/// More than any one tune can cost, so that a single bad one never stops its book.
const PLAYED_ALLOWANCE: usize = 2_000_000;
/// Real tunes come to about a quarter of this.
const PLAYED_PER_TYPED: usize = 16;

/// Which limit an input has passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OverBudget {
    #[error("the input passes the limit of {} MiB of text", MAX_BOOK_BYTES >> 20)]
    Text,
    #[error("the input passes the limit of {MAX_TUNES} books")]
    Books,
    #[error("the input passes the limit of {MAX_TUNES} tunes")]
    Tunes,
    #[error("the input passes the limit of {MAX_WRITTEN} written notes and signs")]
    Written,
    #[error(
        "with its rests, repeats and parts played out, the input passes the limit of \
         {MAX_PLAYED} notes, signs and beats"
    )]
    Played,
    #[error(
        "with its rests, repeats and parts played out, the input passes the limit of \
         {PLAYED_ALLOWANCE} notes, signs and beats, and {PLAYED_PER_TYPED} more for each note or \
         sign that is typed"
    )]
    Expansion,
}

/// What some ABC costs to read and to use.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    pub bytes: usize,
    pub books: usize,
    pub tunes: usize,
    /// Notes and signs as they stand in the text, where a rest of many bars is one.
    pub typed: usize,
    /// Notes and signs as they are held.
    pub written: usize,
    /// Notes, signs and beats as they are played, and any other work in the same unit.
    pub played: usize,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.books += other.books;
        self.tunes += other.tunes;
        self.typed += other.typed;
        self.written += other.written;
        self.played += other.played;
    }
}

/// What one input has cost so far. All of its books are read on the same budget.
#[derive(Debug, Default)]
pub struct Budget {
    pub(super) spent: Cost,
}

impl Budget {
    /// The notes, signs and beats so far, which bound both the time and the memory that they take.
    pub fn size(&self) -> usize {
        self.spent.written + self.spent.played
    }

    pub(super) fn check(&self) -> Result<(), OverBudget> {
        let Cost { bytes, books, tunes, typed, written, .. } = self.spent;
        if bytes as u64 > MAX_BOOK_BYTES {
            Err(OverBudget::Text)
        } else if books > MAX_TUNES {
            Err(OverBudget::Books)
        } else if tunes > MAX_TUNES {
            Err(OverBudget::Tunes)
        } else if written > MAX_WRITTEN {
            Err(OverBudget::Written)
        } else if self.size() > MAX_PLAYED {
            Err(OverBudget::Played)
        } else if self.size() > PLAYED_ALLOWANCE + PLAYED_PER_TYPED * typed {
            Err(OverBudget::Expansion)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_can_be_reached_but_not_passed() {
        let typed = MAX_WRITTEN;
        let none = Cost::default();
        let cases = |over: usize| {
            [
                (Cost { bytes: MAX_BOOK_BYTES as usize + over, ..none }, OverBudget::Text),
                (Cost { books: MAX_TUNES + over, ..none }, OverBudget::Books),
                (Cost { tunes: MAX_TUNES + over, ..none }, OverBudget::Tunes),
                (Cost { typed, written: MAX_WRITTEN + over, ..none }, OverBudget::Written),
                (Cost { typed, played: MAX_PLAYED + over, ..none }, OverBudget::Played),
                (Cost { typed: 10, played: 2_000_160 + over, ..none }, OverBudget::Expansion),
            ]
        };
        for (spent, _) in cases(0) {
            assert_eq!(Budget { spent }.check(), Ok(()));
        }
        for (spent, refusal) in cases(1) {
            assert_eq!(Budget { spent }.check(), Err(refusal));
        }
    }
}
