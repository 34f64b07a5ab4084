//! A style: all that is learned from a tunebook.

mod counts;
mod habits;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

pub use habits::{Habits, NoteSetting, SpanSetting};

use crate::measure::{Gauge, Grid, Pulse, Summary, Undefined};
use crate::{Key, Tune};

/// A meter and key that the book's tunes come in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setting {
    pub pulse: Pulse,
    pub key: Key,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Style {
    /// The ranges that composed tunes aim for.
    pub targets: Summary,
    /// One for each tune learned from.
    settings: Vec<Setting>,
    pub habits: Habits,
}

/// The style of those tunes that have characteristics, if any has, and why each other has none.
pub struct Lesson {
    pub style: Option<Style>,
    /// Indices into the tunes given.
    pub left_out: Vec<(usize, Undefined)>,
}

impl Style {
    pub fn learn(tunes: &[Tune]) -> Lesson {
        let (mut gauge, mut habits) = (Gauge::default(), Habits::default());
        let (mut measured, mut settings, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for (index, tune) in tunes.iter().enumerate() {
            match Grid::of(tune).and_then(|grid| Ok((gauge.measure(&grid)?, grid))) {
                Ok((characteristics, grid)) => {
                    habits.observe(&grid, tune.key.mode);
                    settings.push(Setting { pulse: grid.pulse, key: tune.key });
                    measured.push(characteristics);
                }
                Err(reason) => left_out.push((index, reason)),
            }
        }
        settings.sort();
        Lesson {
            style: Summary::of(&measured).map(|targets| Self { targets, settings, habits }),
            left_out,
        }
    }

    /// The setting of a random tune among those that `suits`.
    pub fn draw_setting(
        &self,
        suits: impl Fn(&Setting) -> bool,
        rng: &mut impl Rng,
    ) -> Option<Setting> {
        let suitable: Vec<_> = self.settings.iter().filter(|setting| suits(setting)).collect();
        (!suitable.is_empty())
            .then(|| *suitable[rng.random_range(0..suitable.len() as u32) as usize])
    }
}
