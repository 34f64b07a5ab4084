//! A corpus's tunes as texts, split into those to learn from and those held out.

use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use tunefinch_evolve::jobs::{BOOK_BREAK, Variant};
use tunefinch_tune::abc::{self, transpose_text};
use tunefinch_tune::measure::Grid;
use tunefinch_tune::style::{Setting, is_held_out};
use tunefinch_tune::{Key, Meter, Tune};

use super::dialect::Dialect;
use super::plan::Plan;

/// Key signatures that dance tunes are played in: from two flats to four sharps.
const USUAL_SHARPS: std::ops::RangeInclusive<i32> = -2..=4;

const MOST_PLANS: usize = 500;

enum Source {
    Typed(String),
    Grid(Box<Grid>, Setting),
}

/// One tune, with the key that it is learned in unless it is transposed.
struct Text {
    source: Source,
    key: Option<Key>,
}

/// The tunes of a training job, ready to be spelled in any key.
pub struct Corpus {
    variant: Variant,
    texts: Vec<Text>,
    pub dialect: Dialect,
}

/// The thesis's text: each tune without its comments, title and source.
fn typed_tunes(book: &str) -> Vec<String> {
    let mut tunes: Vec<String> = Vec::new();
    for line in abc::lines(book) {
        if line.starts_with("X:") {
            tunes.push(String::new());
        }
        let is_left_out = ["%", "T:", "S:"].iter().any(|start| line.starts_with(start));
        if !is_left_out && let Some(tune) = tunes.last_mut() {
            *tune += line;
            tune.push('\n');
        }
    }
    for tune in &mut tunes {
        if !tune.ends_with("\n\n") {
            tune.push('\n');
        }
    }
    tunes
}

impl Corpus {
    /// The text as it was typed, whether or not it can be read.
    pub fn typed(books: &str, variant: Variant) -> Self {
        let mut units = BTreeMap::<(Meter, Option<u32>), usize>::new();
        let read = |text: String| {
            let tune = abc::read_tune(&text).ok();
            let unit = text
                .lines()
                .find_map(|line| line.strip_prefix("L:")?.trim().strip_prefix("1/")?.parse().ok());
            if let Some(meter) = tune.as_ref().and_then(|tune| tune.meter) {
                *units.entry((meter, unit)).or_default() += 1;
            }
            Text { source: Source::Typed(text), key: tune.map(|tune| tune.key) }
        };
        let texts = books.split(BOOK_BREAK).flat_map(typed_tunes).map(read).collect();
        let mut units: Vec<_> = units.into_iter().collect();
        units.sort_by_key(|&((meter, _), count)| (meter, std::cmp::Reverse(count)));
        units.dedup_by_key(|((meter, _), _)| *meter);
        Self {
            variant,
            texts,
            dialect: Dialect::Typed(units.into_iter().map(|(unit, _)| unit).collect()),
        }
    }

    /// The tunes that lie on the grid, in our own spelling.
    pub fn canonical(tunes: &[Tune], variant: Variant) -> Self {
        let text = |tune: &Tune| {
            let grid = Grid::of(tune).ok()?.rounded_off();
            Some(Text {
                source: Source::Grid(Box::new(grid), Setting::of(tune)?),
                key: Some(tune.key),
            })
        };
        Self {
            variant,
            texts: tunes.iter().filter_map(text).collect(),
            dialect: Dialect::Canonical,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    fn home_key(&self, text: &Text) -> Option<Key> {
        text.key.map(|key| if self.variant.is_regularized() { key.mode.white_key() } else { key })
    }

    fn spell(&self, text: &Text, key: Option<Key>) -> String {
        let forward = match (&text.source, text.key.zip(key)) {
            (Source::Grid(grid, setting), keys) => Dialect::spell(
                grid,
                Setting { key: keys.map_or(setting.key, |(_, key)| key), ..*setting },
                !self.variant.is_reversed(),
            ),
            (Source::Typed(typed), Some((from, to))) if from != to => {
                transpose_text(typed, from.shift_to_white() - to.shift_to_white())
                    .unwrap_or_else(|| typed.clone())
            }
            (Source::Typed(typed), _) => typed.clone(),
        };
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

    /// The forms of an even spread of the tunes. Only a model that writes marks can follow any.
    pub fn plans(&self) -> Vec<Plan> {
        let plan = |text: &Text| match &text.source {
            Source::Grid(grid, setting) if !self.variant.is_reversed() => {
                Dialect::plan(grid, *setting)
            }
            _ => None,
        };
        self.texts
            .iter()
            .step_by(self.texts.len().div_ceil(MOST_PLANS).max(1))
            .filter_map(plan)
            .collect()
    }

    pub fn held_out(&self) -> Vec<String> {
        self.part(true).map(|text| self.spell(text, self.home_key(text))).collect()
    }

    /// One epoch's texts, with about the `transposed` share of them in other usual keys.
    pub fn for_training(&self, transposed: f32, rng: &mut impl Rng) -> Vec<String> {
        let mut key_for = |text: &Text| {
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
        self.part(false).map(|text| self.spell(text, key_for(text))).collect()
    }
}
