//! What a style keeps of each of its tunes, and which of their plans new tunes may follow.

use serde::{Deserialize, Serialize};

use crate::measure::Pulse;
use crate::melody::{Figure, Melody, Note, Plan, Rhythm, Shape};
use crate::{Dance, Key};

/// The lengths of tune that are planned, in bars. They are whole phrases of four.
const USUAL_BARS: std::ops::RangeInclusive<usize> = 16..=64;

/// A meter, key and dance that the book's tunes come in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setting {
    pub pulse: Pulse,
    pub key: Key,
    pub dance: Option<Dance>,
}

/// What is kept of one real tune. Single precision keeps a style small.
#[derive(Clone, Debug, PartialEq)]
pub struct Exemplar {
    pub setting: Setting,
    pub characteristics: [f32; 8],
    /// `None` if no new tune is to follow it.
    pub plan: Option<Plan>,
}

impl Plan {
    /// Whether it has a usual number of whole phrases, the last of which leaves room for a pickup
    /// of at most one span.
    pub fn is_of_usual_length(&self) -> bool {
        let pulse = self.setting.pulse;
        USUAL_BARS.contains(&self.bars())
            && self.ticks().is_multiple_of(4 * pulse.bar_ticks())
            && usize::from(self.pickup) <= pulse.span_ticks()
    }
}

impl Melody {
    /// Slip jigs and triple hornpipes mostly lead back to their start, and never close. Such a one
    /// gets the last note that a player would give it, or those dances would have hardly any plans.
    pub fn with_close(mut self) -> Self {
        let is_circular = matches!(self.plan.setting.pulse.meter().into(), (9, 8) | (3, 2));
        let Some(last) = self.plan.slots.last().filter(|_| is_circular && !self.closes()) else {
            return self;
        };
        let shape = self.plan.shape(last);
        let figure = Figure::from_iter([Note { pitch: Some(0), ticks: shape.ticks }]);
        let Plan { slots, shapes, setting, tonic, .. } = &mut self.plan;
        let last = slots.last_mut().expect("it was just found");
        last.figure = shapes.len() as u16;
        last.chord = setting.key.home_chord().transposed(-i32::from(*tonic));
        shapes.push(Shape { rhythm: Some(Rhythm::of(&figure)), ..shape });
        self.figures.push(figure);
        self
    }

    /// Whether its last note is the tonic, on a beat and over the home chord.
    fn closes(&self) -> bool {
        let plan = &self.plan;
        let on_beat =
            |tick| plan.place_in_bar(tick).is_multiple_of(plan.setting.pulse.beat_ticks());
        let last = plan.onsets(&self.figures).last();
        // A pickup has the chord of the slot before it.
        let chord = plan.slots.iter().rfind(|slot| plan.shape(slot).offset == 0);
        last.is_some_and(|last| last.pitch % 12 == 0 && on_beat(last.tick))
            && chord.is_some_and(|slot| slot.chord.root() == 0)
    }

    /// Its plan, if that would suit a new tune: it is of a usual length, and closes at home on a
    /// beat. Chords then change only where spans start.
    pub fn into_usual_plan(self) -> Option<Plan> {
        let is_usual = self.plan.is_of_usual_length() && self.closes();
        let mut plan = self.plan;
        for index in 0..plan.slots.len() {
            plan.slots[index].later_chords.clear();
            if index > 0 && plan.shape(&plan.slots[index]).offset > 0 {
                plan.slots[index].chord = plan.slots[index - 1].chord;
            }
        }
        is_usual.then_some(plan)
    }
}
