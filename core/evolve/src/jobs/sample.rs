//! The job that draws tunes from a style's model.

use super::sizing::{MAX_DEFAULT_ISLANDS, checked_islands};
use super::{JobKind, Wishes};
use crate::limits::{check_range, check_share};
use crate::melody::MAX_CANDIDATES;
use crate::{Algorithm, Name, Plan, Product, Role, SpecError};

const MAX_PRIME_BYTES: u64 = 2000;
/// From this many tunes on, there is an even number of tasks, to keep two threads busy.
const SHARED_FROM: u64 = 64;

/// What a sampling job is asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub count: u64,
    pub style: Name,
    pub temperature: f32,
    /// If false, nothing is masked or discarded, as in the thesis.
    pub constrained: bool,
    pub wishes: Wishes,
    /// Played bars.
    pub bars: Option<u32>,
    /// Opening notes in ABC, with an eighth as the unit.
    pub prime: Option<String>,
    /// Tunes that share more notes than this in a row with the style's corpus are drawn again.
    pub most_copied: u32,
}

impl Sample {
    /// Tunes sampled unless a count is given.
    pub const DEFAULT_COUNT: u64 = 8;
    /// A little safer than the model as it was trained.
    pub const DEFAULT_TEMPERATURE: f32 = 0.9;
    /// In notes; held-out real tunes typically share 9 with the rest.
    pub const DEFAULT_MOST_COPIED: u32 = 16;

    /// A constrained job with every default.
    pub fn new(style: Name) -> Self {
        Self {
            count: Self::DEFAULT_COUNT,
            style,
            temperature: Self::DEFAULT_TEMPERATURE,
            constrained: true,
            wishes: Wishes::default(),
            bars: None,
            prime: None,
            most_copied: Self::DEFAULT_MOST_COPIED,
        }
    }

    fn check(&self) -> Result<(), SpecError> {
        check_range("count", self.count, 1..=100_000)?;
        if let Some(bars) = self.bars {
            check_range("bars", bars.into(), 2..=256)?;
        }
        if let Some(prime) = &self.prime {
            check_range("the prime's length", prime.len() as u64, 0..=MAX_PRIME_BYTES)?;
        }
        check_share("the temperature", self.temperature, 0.05..=5.0)?;
        self.wishes.check()?;
        let is_shaped =
            self.bars.is_some() || self.prime.is_some() || self.wishes != Wishes::default();
        if is_shaped && !self.constrained {
            return Err(SpecError::Unmet(
                "unconstrained sampling takes no key, meter, type, bars or prime".into(),
            ));
        }
        Ok(())
    }
}

impl JobKind for Sample {
    /// Its tasks share no state.
    const ALGORITHM: Algorithm =
        Algorithm { kind: "sample", version: 2, is_well_formed: |_, _| true };

    /// The count is shared among equal tasks that are large enough to fill a batch.
    fn plan(&self, _islands: Option<u64>) -> Result<Plan, SpecError> {
        self.check()?;
        let mut tasks = self.count.div_ceil(MAX_CANDIDATES as u64);
        if self.count >= SHARED_FROM {
            tasks = tasks.next_multiple_of(2);
        }
        let task_size = self.count.div_ceil(tasks);
        Ok(Plan {
            islands: checked_islands(tasks.min(MAX_DEFAULT_ISLANDS))?,
            task_size,
            budget: None,
            wanted: Some(self.count),
            patience: Some(2 * task_size.max(4)),
            may_underspend: false,
            roles: vec![Role::Sampler],
            product: Product::Tunes { admits_twins: true, most_per_task: MAX_CANDIDATES as u64 },
            styles: vec![self.style.clone()],
            blobs: Vec::new(),
        })
    }

    /// Unconstrained samples may not be tunes, so they have an archive of their own.
    fn usual_archive(&self) -> Name {
        if self.constrained { Name::default_archive() } else { Name::literal("unconstrained") }
    }
}
