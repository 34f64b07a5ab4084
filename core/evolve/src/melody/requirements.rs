//! What a tune must meet to be handed over, whichever EA has made it.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use tunefinch_tune::measure::{Characteristic, Characteristics};
use tunefinch_tune::melody::Figure;
use tunefinch_tune::style::Style;
use tunefinch_tune::{PlayedNote, Tune};

use super::{ComposedTune, Draft, Original, Target};
use crate::jobs::Compose;

/// The share of its figures in which a variation differs from its tune.
const VARIED_SHARE: RangeInclusive<f64> = 0.3..=0.55;

/// How far a variant falls short. Less is better, and violation counts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) struct Score {
    /// How far it is from the requirements, which must be zero for it to be handed over.
    pub violation: f64,
    pub cost: f64,
}

impl Score {
    pub const WORST: Self = Self { violation: f64::MAX, cost: f64::MAX };
}

#[derive(Clone, Copy)]
pub(super) struct Requirements<'a> {
    pub compose: &'a Compose,
    pub style: &'a Style,
    pub original: Option<&'a Original>,
}

impl Requirements<'_> {
    /// The deviations by which `values` miss the user's targets.
    pub fn missed_targets(&self, values: &Characteristics) -> f64 {
        let miss = |target: &Target| {
            target.miss(values[target.0]) / self.style.targets.deviation(target.0)
        };
        self.compose.controls.targets.iter().map(miss).sum()
    }

    /// Deviations beyond `tolerance` from `centre`, over the characteristics that no control sets.
    pub fn misses(&self, values: &Characteristics, centre: &[f64; 8], tolerance: f64) -> f64 {
        let controls = &self.compose.controls;
        let is_set = |which: Characteristic| {
            controls.targets.iter().any(|target| target.0 == which)
                || controls.range.is_some()
                    && matches!(which, Characteristic::Range | Characteristic::Center)
        };
        let miss = |which: Characteristic| {
            let gap = (values[which] - centre[which as usize]).abs();
            (gap / self.style.targets.deviation(which) - tolerance).max(0.0)
        };
        Characteristic::ALL.into_iter().filter(|&which| !is_set(which)).map(miss).sum()
    }

    pub fn is_variation(&self) -> bool {
        self.original.is_some_and(Original::is_varied)
    }

    /// How far a variation is from differing as much as it should, given the share that `differs`.
    pub fn missed_variety(&self, differs: impl FnOnce() -> f64) -> f64 {
        if !self.is_variation() {
            return 0.0;
        }
        let share = differs();
        10.0 * (VARIED_SHARE.start() - share).max(share - VARIED_SHARE.end()).max(0.0)
    }

    /// The notes by which its longest copied passage is too long.
    pub fn overcopied(&self, draft: &Draft, figures: &[Figure]) -> f64 {
        let copied = self.tune(draft, figures).perform().map_or(u32::MAX, |played| {
            self.style.fingerprints.longest_shared(&played.notes, self.own_notes())
        });
        f64::from(copied.saturating_sub(self.compose.most_copied))
    }

    fn own_notes(&self) -> &[PlayedNote] {
        self.original.map_or(&[], |original| &original.notes)
    }

    fn tune(&self, draft: &Draft, figures: &[Figure]) -> Tune {
        let plan = &draft.melody.plan;
        self.original.map_or_else(|| plan.notate(figures), |original| original.tune(plan, figures))
    }

    /// The variant as an entry, whether or not it meets the requirements.
    pub fn entry(&self, draft: &Draft, figures: &[Figure]) -> Option<ComposedTune> {
        ComposedTune::of(self.tune(draft, figures), self.style, self.own_notes())
    }

    /// Whether the tune as it is written, with any kept parts, is original and meets the targets.
    pub fn are_met_by(&self, tune: &ComposedTune) -> bool {
        tune.copied_run <= self.compose.most_copied
            && tune.characteristics.is_some_and(|values| self.missed_targets(&values) == 0.0)
    }
}
