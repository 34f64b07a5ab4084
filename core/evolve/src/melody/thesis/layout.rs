//! Where a draft's figures lie on the grid, so that an edit is made wherever it comes round again.

use std::ops::{Range, RangeInclusive};

use rand::{Rng, RngExt};
use tunefinch_tune::measure::Grid;
use tunefinch_tune::melody::{Figure, Note};

use crate::melody::Draft;

pub(super) struct Layout<'a> {
    draft: &'a Draft,
    /// The steps of each slot of each figure. The pickup has none.
    places: Vec<Vec<Range<usize>>>,
    /// The figures that may be edited.
    pub free: Vec<usize>,
    /// The grid's pitches that the draft allows.
    pub allowed: RangeInclusive<u8>,
}

impl<'a> Layout<'a> {
    pub fn of(draft: &'a Draft) -> Self {
        let plan = &draft.melody.plan;
        let mut places = vec![Vec::new(); plan.shapes.len()];
        for (ticks, slot) in plan.timed_slots() {
            if let (Some(start), Some(end)) = (plan.step_of(ticks.start), plan.step_of(ticks.end))
                && start < end
            {
                places[usize::from(slot.figure)].push(start..end);
            }
        }
        let is_free = |&figure: &usize| !draft.is_fixed[figure] && !places[figure].is_empty();
        let shift = plan.setting.key.shift_to_white() as i8;
        let on_grid = |pitch: &i8| plan.midi(pitch.saturating_add(shift));
        let pitches = &draft.constraints.pitches;
        Self {
            draft,
            free: (0..places.len()).filter(is_free).collect(),
            allowed: on_grid(pitches.start())..=on_grid(pitches.end()),
            places,
        }
    }

    /// The steps on which a free figure is first heard.
    pub fn steps_of(&self, figure: usize) -> Range<usize> {
        self.places[figure][0].clone()
    }

    pub fn copy_to_repeats(&self, figure: usize, onsets: &mut [u8]) {
        for repeat in &self.places[figure][1..] {
            onsets.copy_within(self.steps_of(figure), repeat.start);
        }
    }

    /// Fills the free figures with notes of `pitches`, each step having one by `chance`.
    pub fn scatter(&self, onsets: &mut [u8], chance: f64, pitches: Range<f64>, rng: &mut impl Rng) {
        for &figure in &self.free {
            for step in self.steps_of(figure) {
                let pitch = rng.random_range(pitches.clone()).round() as u8;
                let sounds = step == 0 || rng.random_bool(chance);
                onsets[step] = if sounds {
                    pitch.clamp(*self.allowed.start(), *self.allowed.end())
                } else {
                    0
                };
            }
            self.copy_to_repeats(figure, onsets);
        }
    }

    /// The share of figures in which `onsets` differ from `given`.
    pub fn differing_share(&self, onsets: &[u8], given: &Grid) -> f64 {
        let differs = |&&figure: &&usize| {
            onsets[self.steps_of(figure)] != given.onsets[self.steps_of(figure)]
        };
        self.free.iter().filter(differs).count() as f64 / self.places.len() as f64
    }

    /// The figures that `onsets` play. A pickup that is heard nowhere else is the first note.
    pub fn figures(&self, onsets: &[u8]) -> Vec<Figure> {
        let plan = &self.draft.melody.plan;
        let step_ticks = plan.setting.pulse.step_ticks() as u8;
        let tonic = i32::from(plan.tonic) + plan.setting.key.shift_to_white();
        let pitch = |&onset: &u8| (onset != 0).then(|| (i32::from(onset) - tonic) as i8);
        let mut figures = self.draft.melody.figures.clone();
        let mut given = plan.empty_grid();
        plan.fill_grid(&figures, &mut given);
        for &figure in &self.free {
            let own = &mut figures[figure];
            // A figure of the user's may have triplets, which the grid has rounded.
            if !own.is_empty()
                && onsets[self.steps_of(figure)] == given.onsets[self.steps_of(figure)]
            {
                continue;
            }
            own.clear();
            let mut room = plan.shapes[figure].ticks;
            for onset in &onsets[self.steps_of(figure)] {
                let ticks = step_ticks.min(room);
                match own.last_mut() {
                    Some(last) if *onset == 0 => last.ticks += ticks,
                    _ => own.push(Note { pitch: pitch(onset), ticks }),
                }
                room -= ticks;
            }
            own.last_mut().expect("a free figure has a step").ticks += room;
        }
        for (figure, shape) in figures.iter_mut().zip(&plan.shapes) {
            if figure.is_empty() {
                figure.push(Note { pitch: onsets.iter().find_map(pitch), ticks: shape.ticks });
            }
        }
        figures
    }
}
