//! A corpus's tunes as texts, split into those to learn from and those held out.

use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use tunefinch_evolve::SpecError;
use tunefinch_evolve::jobs::{BOOK_BREAK, Variant};
use tunefinch_tune::abc::{self, Budget, Entries, transpose_text};
use tunefinch_tune::style::is_held_out;
use tunefinch_tune::{CalledOff, Key, Meter};

use super::dialect::Dialect;
use crate::learner::TrainError;

/// Key signatures that dance tunes are played in: from two flats to four sharps.
const USUAL_SHARPS: std::ops::RangeInclusive<i32> = -2..=4;

/// One tune, with the key that it is learned in unless it is transposed.
struct Text {
    typed: String,
    key: Option<Key>,
}

/// The tunes of a training job, ready to be spelled in any key.
pub struct Corpus {
    pub variant: Variant,
    texts: Vec<Text>,
    pub dialect: Dialect,
}

/// The thesis's text: each tune without its comments, title and source.
fn typed_tunes(book: &str) -> impl Iterator<Item = String> {
    let starts_tune = |line: &&str| line.starts_with("X:");
    let mut lines = abc::lines(book).skip_while(move |line| !starts_tune(line)).peekable();
    std::iter::from_fn(move || {
        let mut tune = format!("{}\n", lines.next()?);
        while let Some(line) = lines.next_if(|line| !starts_tune(line)) {
            if !["%", "T:", "S:"].iter().any(|start| line.starts_with(start)) {
                tune += line;
                tune.push('\n');
            }
        }
        if !tune.ends_with("\n\n") {
            tune.push('\n');
        }
        Some(tune)
    })
}

impl Corpus {
    /// The text as it was typed, whether or not it can be read.
    pub fn typed(
        books: &str,
        variant: Variant,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Self, TrainError> {
        let mut units = BTreeMap::<(Meter, Option<u32>), usize>::new();
        let mut texts = Vec::new();
        // Without their comments, the books may hold tunes that no budget has seen yet.
        let mut budget = Budget::default();
        for text in books.split(BOOK_BREAK).flat_map(typed_tunes) {
            let first = Entries::of(&text).until(&is_called_off).next_within(&mut budget);
            let tune = first.map_err(SpecError::Corpus)?.and_then(|entry| entry.tune.ok());
            CalledOff::check(&is_called_off)?;
            let unit = text
                .lines()
                .find_map(|line| line.strip_prefix("L:")?.trim().strip_prefix("1/")?.parse().ok());
            if let Some(meter) = tune.as_ref().and_then(|tune| tune.meter) {
                *units.entry((meter, unit)).or_default() += 1;
            }
            texts.push(Text { typed: text, key: tune.map(|tune| tune.key) });
        }
        let mut units: Vec<_> = units.into_iter().collect();
        units.sort_by_key(|&((meter, _), count)| (meter, std::cmp::Reverse(count)));
        units.dedup_by_key(|((meter, _), _)| *meter);
        let dialect = Dialect(units.into_iter().map(|(unit, _)| unit).collect());
        Ok(Self { variant, texts, dialect })
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    fn home_key(&self, text: &Text) -> Option<Key> {
        text.key.map(|key| if self.variant.is_regularized() { key.mode.white_key() } else { key })
    }

    fn spell(&self, text: &Text, key: Option<Key>) -> String {
        let moved = match text.key.zip(key) {
            Some((from, to)) if from != to => {
                transpose_text(&text.typed, from.shift_to_white() - to.shift_to_white())
            }
            _ => None,
        };
        let forward = moved.unwrap_or_else(|| text.typed.clone());
        if self.variant.is_reversed() {
            forward.trim_end().chars().rev().chain("\n\n".chars()).collect()
        } else {
            forward
        }
    }

    fn part(&self, held_out: bool) -> impl Iterator<Item = &Text> {
        self.texts
            .iter()
            .enumerate()
            .filter(move |(index, _)| is_held_out(*index) == held_out)
            .map(|(_, text)| text)
    }

    /// The texts to validate on, each spelled as it is asked for.
    pub fn held_out(&self) -> impl Iterator<Item = String> {
        self.part(true).map(|text| self.spell(text, self.home_key(text)))
    }

    /// One epoch's texts, with about the `transposed` share of them in other usual keys. Each is
    /// spelled as it is asked for.
    pub fn for_training(
        &self,
        transposed: f32,
        rng: &mut impl Rng,
    ) -> impl Iterator<Item = String> {
        let mut key_for = move |text: &Text| {
            let home = self.home_key(text)?;
            if rng.random::<f32>() >= transposed {
                return Some(home);
            }
            // Up to a fourth either way, so that the tune stays in a fiddle's range.
            let is_near = |key: &Key| (key.shift_to_white() - home.shift_to_white()).abs() <= 5;
            let others: Vec<_> = (1..12)
                .map(|semitones| home.transposed(semitones))
                .filter(|key| USUAL_SHARPS.contains(&key.sharps()) && is_near(key))
                .collect();
            Some(others.choose(rng).copied().unwrap_or(home))
        };
        self.part(false).map(move |text| self.spell(text, key_for(text)))
    }
}
