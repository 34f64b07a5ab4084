//! A style: all that is learned from a tunebook.

mod exemplar;
mod fingerprints;
mod harmoniser;
mod sketch;
mod spans;

use rand::{Rng, RngExt};

pub use exemplar::{Exemplar, Setting};
pub use fingerprints::Fingerprints;
pub use harmoniser::Harmoniser;
pub use sketch::{Sketch, SketchIndex};

use self::fingerprints::RunHashes;
use crate::measure::{Characteristics, Summary};
use crate::melody::Melody;
use crate::note_model::NoteModels;
use crate::{CalledOff, Tune};

/// A style keeps the plans of an even spread of its tunes.
const MOST_PLANS: usize = 700;

const TUNES_TO_LEARN_CHORDS: usize = 200;
const MOST_TUNES_FOR_CHORDS: usize = 3000;
/// Five times what that many real tunes have. Learning chords holds them all at once.
const MOST_ELEMENTS_FOR_CHORDS: usize = 3_000_000;

/// Whether the tune at `index` of a corpus is kept from models, so that they can be tested on it.
pub fn is_held_out(index: usize) -> bool {
    index % 10 == 9
}

/// A style that has no models of notes.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the style is of format 1, and is upgraded only when a job is submitted with it")]
pub struct NotUpgraded;

/// All that is learned from a tunebook.
#[derive(Clone, Debug, PartialEq)]
pub struct Style {
    /// The ranges that composed tunes aim for.
    pub targets: Summary,
    /// One for each tune learned from.
    pub exemplars: Vec<Exemplar>,
    /// Those of the style that it builds on, for tunes that it has too few plans for.
    pub borrowed: Vec<Exemplar>,
    pub harmoniser: Harmoniser,
    pub fingerprints: Fingerprints,
    /// `None` only in a style of format 1 that is yet to be upgraded.
    pub note_models: Option<NoteModels>,
    /// A network that writes ABC as text, as an ONNX file. One of the thesis's kind gives
    /// the style's samples.
    pub text_model: Option<Vec<u8>>,
}

impl Style {
    /// Gives chords to those of `tunes` that have none, and returns what found them: the book's own
    /// habits if enough of its tunes have chords, or else `fallback`.
    pub fn harmonise_book(
        tunes: &mut [Tune],
        fallback: &Harmoniser,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Harmoniser, CalledOff> {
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
            fallback.clone()
        };
        for tune in tunes {
            CalledOff::check(&is_called_off)?;
            harmoniser.harmonise(tune);
        }
        Ok(harmoniser)
    }

    /// Learns from those tunes that have characteristics; `None` if none has. It has no models yet.
    pub fn learn(
        tunes: &[Tune],
        harmoniser: Harmoniser,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Option<Self>, CalledOff> {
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
            let Ok(characteristics) = Characteristics::of(tune) else { continue };
            let Ok(melody) = Melody::of(tune) else { continue };
            exemplars.push(Exemplar {
                setting: melody.plan.setting,
                characteristics: characteristics.0.map(|value| value as f32),
                plan: melody.with_close().into_usual_plan(),
            });
            measured.push(characteristics);
        }
        exemplars.sort_by_key(|exemplar| exemplar.setting);
        thin_plans(&mut exemplars);
        let Some(targets) = Summary::of(&measured) else { return Ok(None) };
        Ok(Some(Self {
            targets,
            exemplars,
            borrowed: Vec::new(),
            harmoniser,
            fingerprints: runs.into_fingerprints(is_called_off)?,
            note_models: None,
            text_model: None,
        }))
    }

    /// Takes the note models of `base`, and adds its plans. Its corpus is not to be copied either.
    pub fn borrow_from(&mut self, base: &Self) {
        self.note_models.clone_from(&base.note_models);
        self.fingerprints.extend(&base.fingerprints);
        self.borrowed.extend(base.exemplars.iter().chain(&base.borrowed).cloned());
        thin_plans(&mut self.borrowed);
        self.borrowed.retain(|exemplar| exemplar.plan.is_some());
    }

    /// Its models of notes, which any style has that a job has been given.
    pub fn note_models(&self) -> Result<&NoteModels, NotUpgraded> {
        self.note_models.as_ref().ok_or(NotUpgraded)
    }

    /// The setting of each tune that it was learned from.
    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.exemplars.iter().map(|exemplar| &exemplar.setting)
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

fn thin_plans(exemplars: &mut [Exemplar]) {
    let plans: Vec<_> =
        exemplars.iter_mut().map(|own| &mut own.plan).filter(|plan| plan.is_some()).collect();
    let count = plans.len();
    for (index, plan) in plans.into_iter().enumerate() {
        if index * MOST_PLANS % count >= MOST_PLANS {
            *plan = None;
        }
    }
}
