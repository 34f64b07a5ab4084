//! The job that evolves tunes in a style.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use tunefinch_tune::measure::Characteristic;
use tunefinch_tune::{Key, Mode, Quality};

use super::sizing::{Sizing, TaskSizes};
use super::{JobKind, Sample, Wishes};
use crate::limits::check_range;
use crate::melody::{Controls, MAX_CANDIDATES, MelodyIsland, Original};
use crate::{Algorithm, Name, Opaque, Plan, Product, Role, SpecError};

const MAX_COUNT: u64 = 100_000;

/// What the melody EA selects for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum FitnessKind {
    /// The eight characteristics of a real tune, a cadence, and the style's turn of phrase.
    Style,
    /// The corpus's eight ranges alone, as in the thesis.
    Thesis,
}

/// What an island's tunes start as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Init {
    /// Samples of the style's model. An island's tasks then go to a trainer and a worker by turns.
    Lstm,
    Random,
}

/// What a composing job is asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Compose {
    pub count: u64,
    pub style: Name,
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

    /// A job with every default. The thesis starts from random melodies.
    pub fn new(style: Name, fitness: FitnessKind) -> Self {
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

    /// Whether tunes start as samples. Variations start from the user's tune instead.
    pub(crate) fn is_seeded(&self) -> bool {
        self.init == Init::Lstm
            && self.controls.source.as_ref().is_none_or(|source| !source.keep.is_empty())
    }

    /// An island gives up on a tune that still breaks a constraint after this many evaluations.
    pub(crate) fn evaluations_per_attempt(&self) -> u64 {
        match self.fitness {
            FitnessKind::Thesis => 100_000,
            FitnessKind::Style if self.controls.targets.is_empty() => 1_000,
            FitnessKind::Style => 10_000,
        }
    }

    pub(crate) fn original(&self) -> Result<Option<Original>, SpecError> {
        self.controls.source.as_ref().map(Original::read).transpose().map_err(SpecError::Unmet)
    }

    /// The wishes, with what the user's tune or chords imply.
    pub(crate) fn all_wishes(&self, original: Option<&Original>) -> Wishes {
        match original {
            Some(original) => original.wishes(),
            None => Wishes { key: self.wishes.key.or(self.key_of_chords()), ..self.wishes },
        }
    }

    /// A progression that is played round and round is at home where it starts.
    fn key_of_chords(&self) -> Option<Key> {
        let first = *self.controls.chords.as_ref()?.0.first()?.first()?;
        let mode = if first.quality() == Quality::Minor { Mode::Minor } else { Mode::Major };
        let semitones = i32::from(first.root()) - i32::from(mode.white_tonic().class());
        Some(mode.white_key().transposed(semitones))
    }

    /// What a trainer samples for a task of `task_size` evaluations to work on.
    pub fn seeds(&self, task_size: u64) -> Result<Sample, SpecError> {
        let original = self.original()?;
        let has_fixed_length =
            self.fitness == FitnessKind::Thesis || self.controls.chords.is_some();
        let (prime, bars) = match (&original, &self.controls.form) {
            (Some(original), _) => original.lead_in(),
            (None, Some(form)) => (None, Some(16 * form.parts() as u32)),
            (None, None) => (None, has_fixed_length.then_some(32)),
        };
        Ok(Sample {
            count: task_size.div_ceil(self.evaluations_per_attempt()),
            bars,
            prime,
            wishes: self.all_wishes(original.as_ref()),
            // The EA itself mends whatever is copied.
            most_copied: u32::MAX,
            ..Sample::new(self.style.clone())
        })
    }

    fn check(&self) -> Result<(), SpecError> {
        self.controls.check()?;
        check_range("count", self.count, 1..=MAX_COUNT)?;
        check_range("the longest copied passage", self.most_copied.into(), 5..=u32::MAX.into())?;
        let original = self.original()?;
        self.all_wishes(original.as_ref()).check()?;
        if let Some(original) = &original {
            self.check_against(original)?;
        }
        self.check_targets()
    }

    fn check_against(&self, original: &Original) -> Result<(), SpecError> {
        let Controls { form, chords, range, .. } = &self.controls;
        if form.is_some() || chords.is_some() || self.wishes != Wishes::default() {
            return refuse("your own tune settles the type, key, meter, form and chords");
        }
        if range.is_some_and(|range| !original.fits(range)) {
            return refuse("the notes that are kept of your own tune are outside that range");
        }
        Ok(())
    }

    fn check_targets(&self) -> Result<(), SpecError> {
        let Controls { range, targets, .. } = &self.controls;
        let widest = range.map_or(f64::INFINITY, |range| f64::from(range.1 - range.0));
        if targets.iter().any(|own| own.0 == Characteristic::Range && *own.1.start() > widest) {
            return refuse("the target for range is wider than the range of notes allowed");
        }
        for (index, target) in targets.iter().enumerate() {
            if targets[..index].iter().any(|earlier| earlier.0 == target.0) {
                return refuse("a characteristic can have only one target");
            }
        }
        Ok(())
    }

    fn sizing(&self, islands: Option<u64>) -> Result<Sizing, SpecError> {
        let attempt = self.evaluations_per_attempt();
        if self.is_seeded() {
            // Half the tasks sample, and those are best with a whole batch of seeds.
            let sizes = TaskSizes { unit: attempt, best: 32 * attempt, most: 64 * attempt };
            return Sizing::of(2 * self.count.max(10) * attempt, sizes, islands);
        }
        match self.fitness {
            FitnessKind::Style => {
                let sizes = TaskSizes { unit: 100, best: 5_000, most: 50_000 };
                Sizing::of(self.count.max(8) * attempt / 4, sizes, islands)
            }
            FitnessKind::Thesis => {
                let sizes = TaskSizes { unit: 500, best: 20_000, most: 200_000 };
                Sizing::of(self.count * 80_000, sizes, islands)
            }
        }
    }
}

fn refuse(reason: &str) -> Result<(), SpecError> {
    Err(SpecError::Unmet(reason.into()))
}

impl JobKind for Compose {
    const ALGORITHM: Algorithm = Algorithm { kind: "compose", version: 1, is_well_formed };

    fn plan(&self, islands: Option<u64>) -> Result<Plan, SpecError> {
        self.check()?;
        let Sizing { islands, task_size } = self.sizing(islands)?;
        // The job gives up once every island has failed at several tunes in a row.
        let patience = (4 * islands.get() * task_size).max(80 * self.evaluations_per_attempt());
        let roles =
            if self.is_seeded() { vec![Role::Sampler, Role::Worker] } else { vec![Role::Worker] };
        Ok(Plan {
            islands,
            task_size,
            budget: None,
            wanted: Some(self.count),
            patience: Some(patience),
            // An island stops early when it runs out of seeds.
            may_underspend: true,
            roles,
            product: Product::Tunes { admits_twins: false, most_per_task: MAX_CANDIDATES as u64 },
            styles: vec![self.style.clone()],
            blobs: Vec::new(),
        })
    }
}

fn is_well_formed(island: &Opaque, emigrants: &Opaque) -> bool {
    let Ok(Some(island)) = island.read::<MelodyIsland>() else { return false };
    island.is_well_formed() && *emigrants == Opaque::of(&island.emigrants())
}
