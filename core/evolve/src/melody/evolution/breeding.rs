//! The ways in which a child is made: a passage redrawn, a phrase from another variant, or an edit.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use tunefinch_tune::melody::Figure;
use tunefinch_tune::note_model::Direction;

use crate::melody::Draft;

/// The lengths of a passage that is redrawn, in slots.
const REDRAWN_SLOTS: [usize; 8] = [1, 1, 1, 2, 2, 2, 3, 4];
/// The share of redrawings that take the linked figures too, which costs far more steps.
const WITH_LINKS: f64 = 0.3;
/// The lengths of a phrase that is taken from another variant, in bars.
const PHRASE_BARS: [usize; 4] = [1, 2, 4, 8];

/// Makes children for one draft.
pub(super) struct Breeder<'a> {
    draft: &'a Draft,
    /// The slots in which a figure that may change is first heard.
    free_slots: Vec<usize>,
}

impl<'a> Breeder<'a> {
    pub fn new(draft: &'a Draft) -> Self {
        let mut is_settled = draft.is_fixed.clone();
        let slots = &draft.melody.plan.slots;
        let is_first = |&slot: &usize| {
            !std::mem::replace(&mut is_settled[usize::from(slots[slot].figure)], true)
        };
        Self { draft, free_slots: (0..slots.len()).filter(is_first).collect() }
    }

    /// Whether there is anything that a child could change.
    pub fn has_work(&self) -> bool {
        !self.free_slots.is_empty()
    }

    fn figure_in(&self, slot: usize) -> usize {
        self.draft.melody.plan.slots[slot].figure.into()
    }

    /// Clears a passage for the model that reads in `direction` to draw again, and perhaps the
    /// figures that are linked to it. Of two figures, it goes to the dearer by `cost`.
    pub fn clear_passage(
        &self,
        figures: &mut [Figure],
        cost: impl Fn(usize) -> f32,
        direction: Direction,
        rng: &mut impl Rng,
    ) {
        let plan = &self.draft.melody.plan;
        let drawn = self.free_slots.sample(rng, 2).copied();
        let dearer =
            |a: &usize, b: &usize| cost(self.figure_in(*a)).total_cmp(&cost(self.figure_in(*b)));
        let Some(chosen) = drawn.max_by(dearer) else { return };
        let length = *REDRAWN_SLOTS.choose(rng).unwrap_or(&1);
        let first = chosen.saturating_sub(rng.random_range(0..length as u32) as usize);
        let mut cleared: Vec<_> = (first..plan.slots.len().min(first + length))
            .map(|slot| self.figure_in(slot))
            .collect();
        let entry = cleared[if direction == Direction::Forward { 0 } else { cleared.len() - 1 }];
        let mut kept = figures[entry].clone();
        let count = rng.random_range(0..kept.len() as u32) as usize;
        match direction {
            Direction::Forward => kept.truncate(count),
            Direction::Reversed => drop(kept.drain(..kept.len() - count)),
        }
        if rng.random_bool(WITH_LINKS) {
            let own = cleared.clone();
            for [one, other] in plan.links.iter().map(|link| link.figures.map(usize::from)) {
                if own.contains(&one) || own.contains(&other) {
                    cleared.extend([one, other]);
                }
            }
        }
        for figure in cleared.into_iter().filter(|&figure| !self.draft.is_fixed[figure]) {
            figures[figure] = if figure == entry { kept.clone() } else { Figure::new() };
        }
    }

    /// Takes from `donor` one of the phrases in which it differs.
    pub fn cross(&self, figures: &mut [Figure], donor: &[Figure], rng: &mut impl Rng) {
        let plan = &self.draft.melody.plan;
        let differing = plan.timed_slots().filter(|(_, slot)| {
            figures[usize::from(slot.figure)] != donor[usize::from(slot.figure)]
        });
        let starts: Vec<_> = differing.map(|(ticks, _)| ticks.start).collect();
        let Some(&within) = starts.choose(rng) else { return };
        let phrase = PHRASE_BARS.choose(rng).unwrap_or(&1) * plan.setting.pulse.bar_ticks();
        for (ticks, slot) in plan.timed_slots() {
            if ticks.start / phrase == within / phrase {
                figures[usize::from(slot.figure)].clone_from(&donor[usize::from(slot.figure)]);
            }
        }
    }

    /// Moves one note by up to a major third, as no model might for the sake of a user's target.
    pub fn nudge(&self, figures: &mut [Figure], rng: &mut impl Rng) {
        let Some(&slot) = self.free_slots.choose(rng) else { return };
        let figure = &mut figures[self.figure_in(slot)];
        let index = rng.random_range(0..figure.len() as u32) as usize;
        let pitches = &self.draft.constraints.pitches;
        if let Some(pitch) = &mut figure[index].pitch {
            *pitch = pitch
                .saturating_add(rng.random_range(-4..=4))
                .clamp(*pitches.start(), *pitches.end());
        }
    }
}
