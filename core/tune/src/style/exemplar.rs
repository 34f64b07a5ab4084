//! What a style keeps of each of its tunes, and which of their plans new tunes may follow.

use serde::{Deserialize, Serialize};

use crate::measure::Pulse;
use crate::melody::{Melody, Plan};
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
    /// Its plan, if that would suit a new tune: it is of a usual length, and closes at home on a
    /// beat. Chords then change only where spans start.
    pub fn into_usual_plan(self) -> Option<Plan> {
        let last = self.plan.onsets(&self.figures).last()?;
        let mut plan = self.plan;
        for index in 0..plan.slots.len() {
            plan.slots[index].later_chords.clear();
            if index > 0 && plan.shape(&plan.slots[index]).offset > 0 {
                plan.slots[index].chord = plan.slots[index - 1].chord;
            }
        }
        let pulse = plan.setting.pulse;
        let is_usual = plan.is_of_usual_length()
            && last.pitch % 12 == 0
            && plan.place_in_bar(last.tick).is_multiple_of(pulse.beat_ticks())
            && plan.slots.last()?.chord.root() == 0;
        is_usual.then_some(plan)
    }
}
