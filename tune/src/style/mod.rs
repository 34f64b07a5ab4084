//! A style: all that is learned from a tunebook.

mod counts;
mod fingerprints;
mod habits;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

pub use fingerprints::Fingerprints;
pub use habits::{Habits, NoteSetting, SpanSetting};

use crate::measure::{Gauge, Grid, Pulse, Summary};
use crate::{Dance, Key, Tune};

/// A small book would otherwise be lost among the habits of the style that it builds on.
const WEIGHT_OVER_BASE: usize = 4;

/// A meter, key and dance that the book's tunes come in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setting {
    pub pulse: Pulse,
    pub key: Key,
    pub dance: Option<Dance>,
}

impl Setting {
    pub fn of(tune: &Tune) -> Option<Self> {
        Some(Self { pulse: tune.meter?.try_into().ok()?, key: tune.key, dance: Dance::of(tune) })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Style {
    /// The ranges that composed tunes aim for.
    pub targets: Summary,
    /// One for each tune learned from.
    settings: Vec<Setting>,
    pub habits: Habits,
    pub fingerprints: Fingerprints,
    /// The char-LSTM, as an ONNX file.
    #[serde(with = "serde_bytes")]
    pub model: Vec<u8>,
}

impl Style {
    /// All but the model, from those tunes that have characteristics; `None` if none has. A `base`
    /// lends its habits, and its corpus is not to be copied either.
    pub fn learn(tunes: &[Tune], base: Option<&Self>) -> Option<Self> {
        let (mut gauge, mut habits) =
            (Gauge::default(), base.map(|base| base.habits.clone()).unwrap_or_default());
        let (mut measured, mut settings) = (Vec::new(), Vec::new());
        for tune in tunes {
            let Ok((characteristics, grid)) =
                Grid::of(tune).and_then(|grid| Ok((gauge.measure(&grid)?, grid)))
            else {
                continue;
            };
            (0..if base.is_some() { WEIGHT_OVER_BASE } else { 1 })
                .for_each(|_| habits.observe(&grid, tune.key.mode));
            settings.extend(Setting::of(tune));
            measured.push(characteristics);
        }
        settings.sort();
        let melodies: Vec<_> = tunes
            .iter()
            .flat_map(|tune| [tune.perform(), tune.perform_as_written()])
            .flatten()
            .map(|played| played.notes)
            .collect();
        let mut fingerprints = Fingerprints::of(melodies.iter().map(Vec::as_slice));
        base.inspect(|base| fingerprints.extend(&base.fingerprints));
        Some(Self {
            targets: Summary::of(&measured)?,
            settings,
            habits,
            fingerprints,
            model: Vec::new(),
        })
    }

    pub fn settings(&self) -> &[Setting] {
        &self.settings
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
