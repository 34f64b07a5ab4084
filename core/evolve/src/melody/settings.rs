//! What a composing job is asked for.

use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::Characteristic;
use tunefinch_tune::{Mode, Quality};

use super::Controls;
use super::original::Original;
use crate::job::check_range;
use crate::sampling::{Sample, Wishes};
use crate::{SpecError, StyleRef};

const MAX_COUNT: u64 = 100_000;

/// What the melody EA selects for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FitnessKind {
    /// The eight characteristics of a real tune, a cadence, and the style's turn of phrase.
    Style,
    /// The corpus's eight ranges alone, as in the thesis.
    Thesis,
}

/// What an island's tunes start as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Init {
    /// Samples of the style's model. Each island's tasks then go to a trainer and a worker by turns.
    Lstm,
    Random,
}

/// What a composing job is asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compose {
    pub count: u64,
    pub style: StyleRef,
    pub fitness: FitnessKind,
    pub init: Init,
    pub wishes: Wishes,
    pub controls: Controls,
    /// The most notes in a row that a tune may share with the style's corpus.
    pub most_copied: u32,
    pub migration: bool,
}

impl Compose {
    /// Tunes composed unless a count is given.
    pub const DEFAULT_COUNT: u64 = 8;

    /// The thesis starts from random melodies.
    pub fn new(style: StyleRef, fitness: FitnessKind) -> Self {
        Self {
            count: Self::DEFAULT_COUNT,
            style,
            fitness,
            init: if fitness == FitnessKind::Thesis { Init::Random } else { Init::Lstm },
            wishes: Wishes::default(),
            controls: Controls::default(),
            most_copied: Sample::DEFAULT_MOST_COPIED,
            migration: true,
        }
    }

    /// Variations start from the user's tune instead.
    pub(crate) fn is_seeded(&self) -> bool {
        self.init == Init::Lstm
            && self.controls.source.as_ref().is_none_or(|source| !source.keep.is_empty())
    }

    /// An island gives up on a tune that still has faults after this many evaluations.
    pub(super) fn evaluations_per_attempt(&self) -> u64 {
        match self.fitness {
            FitnessKind::Thesis => 100_000,
            FitnessKind::Style if self.controls.targets.is_empty() => 1_000,
            FitnessKind::Style => 10_000,
        }
    }

    pub(super) fn original(&self) -> Result<Option<Original>, SpecError> {
        self.controls.source.as_ref().map(Original::read).transpose().map_err(SpecError::Unmet)
    }

    /// The wishes, with what the user's tune or chords imply.
    pub(super) fn all_wishes(&self, original: Option<&Original>) -> Wishes {
        let implied_key = self.controls.chords.as_ref().and_then(|chords| {
            // A progression that is played round and round is at home where it starts.
            let first = *chords.0.first()?.first()?;
            let mode = if first.quality() == Quality::Minor { Mode::Minor } else { Mode::Major };
            Some(
                mode.white_key()
                    .transposed(i32::from(first.root()) - i32::from(mode.white_tonic().class())),
            )
        });
        original.map_or(
            Wishes { key: self.wishes.key.or(implied_key), ..self.wishes },
            Original::wishes,
        )
    }

    /// What a trainer samples for a task of `task_size` evaluations to work on.
    pub fn seeds(&self, task_size: u64) -> Result<Sample, SpecError> {
        let original = self.original()?;
        let (prime, bars) = match (&original, &self.controls.form) {
            (Some(original), _) => original.lead_in(),
            (None, Some(form)) => (None, Some(16 * form.parts() as u32)),
            (None, None) => (
                None,
                (self.fitness == FitnessKind::Thesis || self.controls.chords.is_some())
                    .then_some(32),
            ),
        };
        let (count, wishes) = (
            task_size.div_ceil(self.evaluations_per_attempt()),
            self.all_wishes(original.as_ref()),
        );
        // The EA itself mends whatever is copied.
        Ok(Sample {
            count,
            bars,
            prime,
            wishes,
            most_copied: u32::MAX,
            ..Sample::new(self.style.clone())
        })
    }

    /// The job gives up once every island has failed at several tunes in a row.
    pub(crate) fn patience(&self, islands: u64, task_size: u64) -> u64 {
        (4 * islands * task_size).max(80 * self.evaluations_per_attempt())
    }

    fn check(&self) -> Result<(), SpecError> {
        check_range("count", self.count, 1..=MAX_COUNT)?;
        check_range("the longest copied passage", self.most_copied.into(), 5..=u32::MAX.into())?;
        let (controls, original) = (&self.controls, self.original()?);
        self.all_wishes(original.as_ref()).check()?;
        let is_shaped = controls.form.is_some()
            || controls.chords.is_some()
            || self.wishes != Wishes::default();
        let too_wide = |target: &super::Target| {
            target.0 == Characteristic::Range
                && controls
                    .range
                    .is_some_and(|range| *target.1.start() > f64::from(range.1 - range.0))
        };
        let refusal = match &original {
            Some(_) if is_shaped => "your own tune settles the type, key, meter, form and chords",
            Some(original) if controls.range.is_some_and(|range| !original.fits(range)) => {
                "the notes that are kept of your own tune are outside that range"
            }
            _ if controls.targets.iter().any(too_wide) => {
                "the target for range is wider than the range of notes allowed"
            }
            _ if controls.targets.iter().enumerate().any(|(index, target)| {
                controls.targets[..index].iter().any(|other| other.0 == target.0)
            }) =>
            {
                "a characteristic can have only one target"
            }
            _ => return Ok(()),
        };
        Err(SpecError::Unmet(refusal.into()))
    }

    pub(crate) fn sizing(&self) -> Result<(u64, [u64; 3]), SpecError> {
        self.check()?;
        let attempt = self.evaluations_per_attempt();
        Ok(match self.fitness {
            // Half the tasks sample, and those are best with a whole batch of seeds.
            _ if self.is_seeded() => {
                (2 * self.count.max(10) * attempt, [1, 32, 64].map(|seeds| seeds * attempt))
            }
            FitnessKind::Style => (self.count.max(8) * attempt / 4, [100, 5_000, 50_000]),
            FitnessKind::Thesis => (self.count * 80_000, [500, 20_000, 200_000]),
        })
    }
}
