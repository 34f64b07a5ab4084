//! A style: all that is learned from a tunebook.

mod counts;
mod fingerprints;
mod habits;
mod harmoniser;
mod sketch;
mod spans;

use rand::{Rng, RngExt};

pub use counts::Counts;
pub use fingerprints::Fingerprints;
pub use habits::{Habits, NoteSetting, SpanSetting};
pub use harmoniser::Harmoniser;
pub use sketch::{Sketch, SketchIndex};

use self::fingerprints::RunHashes;
use crate::measure::{Characteristics, Grid, Measurer, Pulse, Summary};
use crate::{CalledOff, Dance, Key, Tune};

/// A small book would otherwise be lost among the habits of the style that it builds on.
const WEIGHT_OVER_BASE: usize = 4;

const TUNES_TO_LEARN_CHORDS: usize = 200;
const MOST_TUNES_FOR_CHORDS: usize = 3000;
/// Five times what that many real tunes have. Learning chords holds them all at once.
const MOST_ELEMENTS_FOR_CHORDS: usize = 3_000_000;

/// Whether the tune at `index` of a corpus is kept from models, so that they can be tested on it.
pub fn is_held_out(index: usize) -> bool {
    index % 10 == 9
}

/// A meter, key and dance that the book's tunes come in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    pub pulse: Pulse,
    pub key: Key,
    pub dance: Option<Dance>,
}

impl Setting {
    /// `None` unless its meter is one that is supported.
    pub fn of(tune: &Tune) -> Option<Self> {
        Some(Self { pulse: tune.meter?.try_into().ok()?, key: tune.key, dance: Dance::of(tune) })
    }
}

/// What is kept of one real tune. Single precision keeps a style small.
#[derive(Clone, Debug, PartialEq)]
pub struct Exemplar {
    pub setting: Setting,
    pub characteristics: [f32; 8],
}

/// All that is learned from a tunebook.
#[derive(Clone, Debug, PartialEq)]
pub struct Style {
    /// The ranges that composed tunes aim for.
    pub targets: Summary,
    /// One for each tune learned from.
    pub exemplars: Vec<Exemplar>,
    pub habits: Habits,
    pub harmoniser: Harmoniser,
    pub fingerprints: Fingerprints,
    /// The char-LSTM, as an ONNX file.
    pub model: Vec<u8>,
}

impl Style {
    /// Gives chords to those of `tunes` that have none, and returns what found them: the book's own
    /// habits if enough of its tunes have chords, or else `fallback`.
    pub fn harmonise_book<E: From<CalledOff>>(
        tunes: &mut [Tune],
        fallback: impl FnOnce() -> Result<Harmoniser, E>,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Harmoniser, E> {
        let taught = tunes
            .iter()
            .enumerate()
            .filter(|&(index, tune)| !is_held_out(index) && tune.has_chords())
            .map(|(_, tune)| tune);
        let harmoniser = if taught.clone().count() >= TUNES_TO_LEARN_CHORDS {
            let mut elements = 0;
            let has_room = |tune: &&Tune| {
                elements += tune.elements.len();
                elements <= MOST_ELEMENTS_FOR_CHORDS
            };
            let taught = taught.take(MOST_TUNES_FOR_CHORDS).take_while(has_room);
            Harmoniser::learn(taught, &is_called_off)?
        } else {
            fallback()?
        };
        for tune in tunes {
            CalledOff::check(&is_called_off)?;
            harmoniser.harmonise(tune);
        }
        Ok(harmoniser)
    }

    /// All but the model, from those tunes that have characteristics; `None` if none has. A `base`
    /// lends its habits, and its corpus is not to be copied either.
    pub fn learn(
        tunes: &[Tune],
        harmoniser: Harmoniser,
        base: Option<&Self>,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Option<Self>, CalledOff> {
        let mut measurer = Measurer::default();
        let mut habits = base.map(|base| base.habits.clone()).unwrap_or_default();
        let weight = if base.is_some() { WEIGHT_OVER_BASE } else { 1 };
        let mut measured = Vec::new();
        let mut exemplars = Vec::new();
        let mut runs = RunHashes::new();
        for tune in tunes {
            CalledOff::check(&is_called_off)?;
            if let Ok(played) = tune.perform() {
                runs.add(&played.notes);
            }
            if !tune.part_order.is_empty()
                && let Ok(played) = tune.perform_as_written()
            {
                runs.add(&played.notes);
            }
            let Ok(grid) = Grid::of(tune) else { continue };
            let Ok(characteristics) = measurer.measure(&grid) else { continue };
            for _ in 0..weight {
                habits.observe(&grid, tune.key.mode);
            }
            if let Some(setting) = Setting::of(tune) {
                let characteristics = characteristics.0.map(|value| value as f32);
                exemplars.push(Exemplar { setting, characteristics });
            }
            measured.push(characteristics);
        }
        exemplars.sort_by_key(|exemplar| exemplar.setting);
        let mut fingerprints = runs.into_fingerprints(is_called_off)?;
        if let Some(base) = base {
            fingerprints.extend(&base.fingerprints);
        }
        let Some(targets) = Summary::of(&measured) else { return Ok(None) };
        Ok(Some(Self { targets, exemplars, habits, harmoniser, fingerprints, model: Vec::new() }))
    }

    /// The setting of each tune that it was learned from.
    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.exemplars.iter().map(|exemplar| &exemplar.setting)
    }

    /// The characteristics of each tune whose setting `suits`.
    pub fn characteristics(&self, suits: impl Fn(&Setting) -> bool) -> Vec<Characteristics> {
        self.exemplars
            .iter()
            .filter(|exemplar| suits(&exemplar.setting))
            .map(|exemplar| Characteristics(exemplar.characteristics.map(f64::from)))
            .collect()
    }

    /// The setting of a random tune among those that `suits`.
    pub fn draw_setting(
        &self,
        suits: impl Fn(&Setting) -> bool,
        rng: &mut impl Rng,
    ) -> Option<Setting> {
        let suitable: Vec<_> = self.settings().filter(|setting| suits(setting)).collect();
        (!suitable.is_empty())
            .then(|| *suitable[rng.random_range(0..suitable.len() as u32) as usize])
    }
}
