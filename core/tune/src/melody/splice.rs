//! Builds a plan from passages of others, which may have another pickup or meter.

use std::collections::BTreeMap;

use super::{Link, Plan, Shape, Slot};
use crate::measure::Pulse;

/// A source's figure, as it is cut to fit a slot: its number, and the slot's span in the bar (if
/// the meters differ), offset and ticks.
type Cutting = (u16, usize, u8, u8);

/// The number that each figure of one source has been given in the plan that is being built.
#[derive(Clone, Default)]
pub struct Renumbering(BTreeMap<Cutting, u16>);

impl Renumbering {
    /// Has `figure` of the plan being built stand for `original` of `source`, if none does yet.
    pub fn stand_in(&mut self, source: &Plan, original: u16, figure: u16) {
        let Shape { offset, ticks, .. } = source.shapes[usize::from(original)];
        self.0.entry((original, 0, offset, ticks)).or_insert(figure);
    }

    fn whole(&self, source: &Plan, original: u16) -> Option<u16> {
        let Shape { offset, ticks, .. } = source.shapes[usize::from(original)];
        self.0.get(&(original, 0, offset, ticks)).copied()
    }
}

impl Plan {
    /// A plan in the same setting, with no slots yet.
    pub fn emptied(&self) -> Self {
        Self { slots: Vec::new(), shapes: Vec::new(), links: Vec::new(), ..self.clone() }
    }

    /// The slot that `tick` is in, with its start. A later tick counts as in the last slot.
    pub fn slot_at(&self, tick: usize) -> (usize, &Slot) {
        let begun = self.timed_slots().take_while(|(ticks, _)| ticks.start <= tick);
        let (ticks, slot) = begun.last().expect("a plan has a slot");
        (ticks.start, slot)
    }

    /// Goes on until tick `end` as `source` does, `bars_ahead` of it. A figure that `numbers` has
    /// is heard again, and any other is added with its links.
    pub fn follow(
        &mut self,
        source: &Self,
        bars_ahead: i64,
        end: usize,
        numbers: &mut Renumbering,
    ) {
        let pulse = self.setting.pulse;
        let theirs = source.setting.pulse;
        let is_in_time =
            pulse.bar_ticks() == theirs.bar_ticks() && pulse.span_ticks() == theirs.span_ticks();
        let spans = |pulse: Pulse| pulse.bar() / pulse.span();
        let mut tick = self.ticks();
        while tick < end {
            let place = self.place_in_bar(tick);
            let offset = place % pulse.span_ticks();
            let span = place / pulse.span_ticks();
            let bar = (tick as i64 - i64::from(self.pickup)).div_euclid(pulse.bar_ticks() as i64);
            let their_place = if is_in_time {
                place
            } else {
                span * spans(theirs) / spans(pulse) * theirs.span_ticks()
            };
            let their_tick = (bar + bars_ahead) * theirs.bar_ticks() as i64
                + (their_place + usize::from(source.pickup)) as i64;
            let (start, slot) = source.slot_at(their_tick.max(0) as usize);
            let shape = source.shape(slot);
            let mut ticks = (pulse.span_ticks() - offset).min(end - tick);
            let their_room = (start + usize::from(shape.ticks)) as i64 - their_tick;
            if is_in_time && their_room > 0 {
                ticks = ticks.min(their_room as usize);
            }
            let (offset, ticks) = (offset as u8, ticks as u8);
            let cutting = (slot.figure, if is_in_time { 0 } else { span }, offset, ticks);
            let is_whole = is_in_time && (offset, ticks) == (shape.offset, shape.ticks);
            let is_new = !numbers.0.contains_key(&cutting);
            let figure = *numbers.0.entry(cutting).or_insert(self.shapes.len() as u16);
            if is_new && is_whole {
                self.shapes.push(shape);
                self.copy_links(source, slot.figure, numbers);
            } else if is_new {
                self.shapes.push(Shape { offset, ticks, rhythm: None });
            }
            let later_chords = if is_whole { slot.later_chords.clone() } else { Vec::new() };
            self.slots.push(Slot { figure, later_chords, ..*slot });
            tick += usize::from(ticks);
        }
    }

    fn copy_links(&mut self, source: &Self, original: u16, numbers: &Renumbering) {
        for link in source.links.iter().filter(|link| link.figures.contains(&original)) {
            // A figure that stands in for one of another rhythm cannot take over its links.
            let renumbered = link.figures.map(|old| {
                let new = numbers.whole(source, old)?;
                let was = source.shapes[usize::from(old)].rhythm;
                (self.shapes[usize::from(new)].rhythm == was).then_some(new)
            });
            if let [Some(one), Some(other)] = renumbered {
                self.links.push(Link { figures: [one, other], ..*link });
            }
        }
    }

    /// Gives a figure of its own to each slot that differs from others of its figure in `key`.
    pub fn split_figures<K: Ord>(&mut self, key: impl Fn(usize, &Slot, Shape) -> K) {
        let mut numbers = BTreeMap::new();
        let mut is_taken = vec![false; self.shapes.len()];
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let old = usize::from(slot.figure);
            let shape = self.shapes[old];
            let number = numbers.entry((old, key(index, slot, shape))).or_insert_with(|| {
                if !std::mem::replace(&mut is_taken[old], true) {
                    return old;
                }
                self.shapes.push(shape);
                self.shapes.len() - 1
            });
            slot.figure = *number as u16;
        }
    }

    /// Leaves its rhythms to the model, and with them its links.
    pub fn free_rhythms(&mut self) {
        self.links.clear();
        for shape in &mut self.shapes {
            shape.rhythm = None;
        }
    }

    /// Leaves to the model how high its phrases lie.
    pub fn free_heights(&mut self) {
        for slot in &mut self.slots {
            slot.height = None;
        }
    }
}
