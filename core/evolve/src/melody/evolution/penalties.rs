//! The part of a variant's score that needs no model.

use tunefinch_tune::measure::{Grid, Measurer};
use tunefinch_tune::melody::{Figure, Scale};

use super::faults::faults;
use crate::melody::Draft;
use crate::melody::requirements::{Requirements, Score};

/// A characteristic may lie this many deviations from its aim, and each further one costs so many
/// nats.
const TOLERANCE: f64 = 1.0;
const MISS_COST: f64 = 2.0;

/// Scores the variants of one draft.
pub(super) struct Penalties<'a> {
    requirements: Requirements<'a>,
    draft: &'a Draft,
    grid: Grid,
    measurer: Measurer,
}

impl<'a> Penalties<'a> {
    pub fn new(requirements: Requirements<'a>, draft: &'a Draft) -> Self {
        let grid = draft.melody.plan.empty_grid();
        Self { requirements, draft, grid, measurer: Measurer::default() }
    }

    /// The cost is in nats.
    pub fn of(&mut self, figures: &[Figure]) -> Score {
        let Self { requirements, draft, .. } = *self;
        let plan = &draft.melody.plan;
        plan.fill_grid(figures, &mut self.grid);
        let Ok(values) = self.measurer.measure(&self.grid) else { return Score::WORST };
        let differs = || {
            let changed = figures.iter().zip(&draft.melody.figures).filter(|(new, old)| new != old);
            changed.count() as f64 / figures.len() as f64
        };
        let violation = requirements.missed_targets(&values)
            + requirements.missed_variety(differs)
            + self.broken_constraints(figures) as f64;
        let aim = draft.aim.map(f64::from);
        let onsets: Vec<_> = plan.onsets(figures).collect();
        let cost =
            MISS_COST * requirements.misses(&values, &aim, TOLERANCE) + f64::from(faults(&onsets));
        Score { violation, cost }
    }

    /// The notes that are not allowed, as those of a seed from elsewhere or an edit may be.
    fn broken_constraints(&self, figures: &[Figure]) -> usize {
        let Draft { melody, constraints, is_fixed, .. } = self.draft;
        let plan = &melody.plan;
        let free = figures.iter().zip(is_fixed).filter(|(_, is_fixed)| !**is_fixed);
        let pitches = free.flat_map(|(figure, _)| figure).filter_map(|note| note.pitch);
        let scale = Scale::of(plan.setting.key.mode);
        let strays = |pitch: &i8| {
            !constraints.pitches.contains(pitch) || constraints.in_scale && !scale.has(*pitch)
        };
        let mut broken = pitches.filter(strays).count();
        if let Some((_, classes)) = constraints.closing
            && let Some(last) = plan.onsets(figures).last()
        {
            let beat = plan.setting.pulse.beat_ticks();
            broken += usize::from(classes >> last.pitch.rem_euclid(12) & 1 == 0);
            broken += usize::from(!plan.place_in_bar(last.tick).is_multiple_of(beat));
        }
        broken
    }
}
