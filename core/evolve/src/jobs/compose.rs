//! The job that evolves tunes in a style.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use tunefinch_tune::measure::Characteristic;
use tunefinch_tune::{Key, Mode, Quality};

use super::sizing::{Sizing, TaskSizes, checked_islands};
use super::{JobKind, Sample, Wishes};
use crate::limits::check_range;
use crate::melody::{Controls, MAX_CANDIDATES, MAX_POPULATION, MelodyIsland, Original, Turns};
use crate::{Algorithm, Name, Opaque, Plan, Product, Role, SpecError};

const MAX_COUNT: u64 = 100_000;
/// A job gives up once about this many tunes in a row have failed.
const FAILED_ATTEMPTS: u64 = 16;

/// What the melody EA selects for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum FitnessKind {
    /// How well the tune reads to the style's two models, held to the eight characteristics.
    Style,
    /// The corpus's eight ranges alone, as in the thesis.
    Thesis,
}

/// What an island's tunes start as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Init {
    /// Samples of the style's model. Each tune then starts with a task for a trainer.
    Lstm,
    /// Notes that the worker draws itself: at random under the thesis's fitness, and otherwise from
    /// the style's model.
    Random,
}

/// How long each tune evolves. The thesis's EA takes as long as it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Effort {
    Quick,
    #[default]
    Usual,
    Deep,
}

/// What a composing job is asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Compose {
    pub count: u64,
    pub style: Name,
    pub fitness: FitnessKind,
    pub init: Init,
    pub effort: Effort,
    /// The variants of a tune that an island keeps.
    pub population: u32,
    pub wishes: Wishes,
    pub controls: Controls,
    /// The most notes in a row that a tune may share with the style's corpus.
    pub most_copied: u32,
    pub migration: bool,
}

impl Compose {
    /// Tunes composed unless a count is given.
    pub const DEFAULT_COUNT: u64 = 8;
    /// The thesis kept 100, which takes several times the evaluations.
    pub const DEFAULT_POPULATION: u32 = 8;

    /// A job with every default. The thesis starts from random melodies.
    pub fn new(style: Name, fitness: FitnessKind) -> Self {
        Self {
            count: Self::DEFAULT_COUNT,
            style,
            fitness,
            init: if fitness == FitnessKind::Thesis { Init::Random } else { Init::Lstm },
            effort: Effort::default(),
            population: Self::DEFAULT_POPULATION,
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

    /// The evaluations that a tune gets. One that then still misses a requirement is given up.
    pub(crate) fn evaluations_per_attempt(&self) -> u64 {
        match (self.fitness, self.effort) {
            // A larger population needs more generations' worth.
            (FitnessKind::Thesis, _) => 100_000 + 4_000 * u64::from(self.population),
            (_, Effort::Quick) if self.controls.targets.is_empty() => 100,
            (_, Effort::Quick | Effort::Usual) => 3_000,
            (_, Effort::Deep) => 42_000,
        }
    }

    /// The samples that each island starts a tune from.
    pub fn seeds(&self) -> usize {
        match (self.fitness, self.effort) {
            (FitnessKind::Thesis, _) => 1,
            (_, Effort::Quick) => 4,
            (_, Effort::Usual | Effort::Deep) => 32,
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

    fn check(&self) -> Result<(), SpecError> {
        self.controls.check()?;
        check_range("count", self.count, 1..=MAX_COUNT)?;
        check_range("the population", self.population.into(), 1..=MAX_POPULATION.into())?;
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
}

fn refuse(reason: &str) -> Result<(), SpecError> {
    Err(SpecError::Unmet(reason.into()))
}

impl JobKind for Compose {
    const ALGORITHM: Algorithm = Algorithm { kind: "compose", version: 2, is_well_formed };

    fn plan(&self, islands: Option<u64>) -> Result<Plan, SpecError> {
        self.check()?;
        let (islands, task_size, rounds, patience) = match self.fitness {
            FitnessKind::Style => {
                let turns = Turns::of(self, islands.map(checked_islands).transpose()?);
                let tasks = turns.tasks_for(FAILED_ATTEMPTS) + turns.tasks_for(1);
                (turns.islands, turns.task_size(), turns.rounds, tasks * turns.task_size())
            }
            FitnessKind::Thesis => {
                let sizes = TaskSizes { unit: 500, best: 20_000, most: 200_000 };
                let Sizing { islands, task_size } =
                    Sizing::of(self.count * 80_000, sizes, islands)?;
                let attempts = FAILED_ATTEMPTS.max(4 * islands.get());
                (islands, task_size, 1, 2 * attempts * self.evaluations_per_attempt())
            }
        };
        let mut roles = vec![Role::Worker; rounds as usize];
        if self.is_seeded() {
            roles.insert(0, Role::Sampler);
        }
        Ok(Plan {
            islands,
            task_size,
            budget: None,
            wanted: Some(self.count),
            patience: Some(patience),
            // An island rests once it has passed its tunes on, or has run out of seeds.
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
