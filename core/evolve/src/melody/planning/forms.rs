//! Recombines plans, and gives them the form, length or chords that are asked for.

use tunefinch_tune::melody::{PART_BARS, Plan, Renumbering, Slot};

use crate::melody::{Form, Progression};

/// The bars at the end of a part in which its two passes may differ.
const ENDING_BARS: usize = 2;

fn bar_ticks(plan: &Plan) -> usize {
    plan.setting.pulse.bar_ticks()
}

/// The bar at which a plan's first strain gives way to its second.
pub(super) fn turn_of(plan: &Plan) -> usize {
    if is_repeated(plan, 0) { 2 * PART_BARS } else { PART_BARS }
}

/// Whether the part that starts at `bar` is played again straight away, its ending aside.
pub(super) fn is_repeated(plan: &Plan, bar: usize) -> bool {
    let part = PART_BARS * bar_ticks(plan);
    let start = usize::from(plan.pickup) + bar * bar_ticks(plan);
    let body = start..start + part - ENDING_BARS * bar_ticks(plan);
    let mut in_body = plan.timed_slots().filter(|(ticks, _)| body.contains(&ticks.start));
    bar + 2 * PART_BARS <= plan.bars()
        && in_body.all(|(ticks, slot)| plan.slot_at(ticks.start + part).1.figure == slot.figure)
}

/// Has `plan` go on until `end` as `source` does, `bars_ahead` of it. Where the source comes back
/// to its own earlier bars, the plan comes back to its own.
pub(super) fn go_on_as(plan: &mut Plan, source: &Plan, bars_ahead: i64, end: usize) {
    let start = plan.ticks();
    let part = PART_BARS * bar_ticks(plan);
    let mut numbers = Renumbering::default();
    let mut quoted = Vec::new();
    let theirs = |tick: usize| {
        let tick = tick as i64 + bars_ahead * bar_ticks(plan) as i64;
        let tick =
            usize::try_from(tick + i64::from(source.pickup) - i64::from(plan.pickup)).ok()?;
        let (start, slot) = source.slot_at(tick);
        (start == tick && bar_ticks(source) == bar_ticks(plan)).then_some(slot)
    };
    for (ticks, own) in plan.timed_slots().collect::<Vec<_>>().into_iter().rev() {
        let later = (ticks.start..end).step_by(part).find(|&tick| tick >= start);
        if let (Some(earlier), Some(later)) = (theirs(ticks.start), later.and_then(theirs))
            && earlier.figure == later.figure
            && source.shape(earlier).ticks == plan.shape(own).ticks
        {
            numbers.stand_in(source, earlier.figure, own.figure);
            quoted.push((own.figure, own.chord));
        }
    }
    let first_new = plan.slots.len();
    plan.follow(source, bars_ahead, end, &mut numbers);
    for slot in &mut plan.slots[first_new..] {
        if let Some(&(_, chord)) = quoted.iter().find(|(figure, _)| *figure == slot.figure) {
            slot.chord = chord;
        }
    }
}

/// The first strain of `first`, and then all that follows that of `second`. Their pickups and
/// turns must be the same.
pub(super) fn recombined(first: &Plan, second: &Plan) -> Plan {
    let mut plan = first.emptied();
    plan.follow(first, 0, turn_of(first) * bar_ticks(first), &mut Renumbering::default());
    go_on_as(&mut plan, second, 0, second.ticks());
    plan.compass =
        [first.compass[0].min(second.compass[0]), first.compass[1].max(second.compass[1])];
    plan
}

/// `source` cut short or played over, with new figures, to fill `bars`. It keeps its last two.
pub(super) fn of_length(mut plan: Plan, source: &Plan, bars: usize) -> Plan {
    let bar = bar_ticks(&plan);
    let ending = usize::from(plan.pickup) + bars.saturating_sub(ENDING_BARS) * bar;
    let mut numbers = Renumbering::default();
    for first in (0..bars).step_by(source.bars()) {
        numbers = Renumbering::default();
        plan.follow(
            source,
            -(first as i64),
            ending.min((first + source.bars()) * bar),
            &mut numbers,
        );
    }
    plan.follow(source, source.bars() as i64 - bars as i64, bars * bar, &mut numbers);
    plan
}

/// The parts of `form`: the two strains of the first source, and then the second strain of each
/// other one. A part takes its second ending unless it is about to be played again.
pub(super) fn in_form(mut plan: Plan, form: &Form, sources: &[Plan]) -> Plan {
    let mut numbers = vec![Renumbering::default(); sources.len() + 1];
    for (index, &part) in form.0.iter().enumerate() {
        let which = usize::from(part).saturating_sub(1);
        let source = &sources[which];
        let mut from = if part == 0 { 0 } else { turn_of(source).min(source.bars() - PART_BARS) };
        if form.0.get(index + 1) != Some(&part) && is_repeated(source, from) {
            from += PART_BARS;
        }
        // A source with only one strain lends its plan to both parts, and its figures to one.
        let which =
            if part == 0 && turn_of(source) >= source.bars() { sources.len() } else { which };
        let end = (index + 1) * PART_BARS * bar_ticks(&plan);
        plan.follow(source, from as i64 - (index * PART_BARS) as i64, end, &mut numbers[which]);
    }
    plan
}

/// Lays `progression` over the played bars. A figure is heard again only over its own chords.
pub(super) fn set_chords(plan: &mut Plan, Progression(bars): &Progression) {
    let pulse = plan.setting.pulse;
    // A second chord comes in on the beat at or after the middle of the bar.
    let middle = (pulse.bar_ticks() / 2).next_multiple_of(pulse.beat_ticks());
    let down = -i32::from(plan.tonic);
    let pickup = usize::from(plan.pickup);
    let timed: Vec<_> = plan.timed_slots().map(|(ticks, _)| ticks).collect();
    for (ticks, slot) in timed.into_iter().zip(&mut plan.slots) {
        let start = ticks.start.saturating_sub(pickup);
        let chords = &bars[start / pulse.bar_ticks() % bars.len()];
        let place = start % pulse.bar_ticks();
        let second = chords[chords.len() - 1].transposed(down);
        slot.chord = if place < middle { chords[0].transposed(down) } else { second };
        slot.later_chords.clear();
        if place < middle && middle < place + ticks.len() && second != slot.chord {
            slot.later_chords.push(((middle - place) as u8, second));
        }
    }
    plan.split_figures(|_, Slot { chord, later_chords, .. }, shape| {
        (shape.offset == 0).then(|| (chord.triad(), later_chords.clone()))
    });
}

/// Has the tune end on its home chord, as a part that did not end its own tune may not.
pub(super) fn close_at_home(plan: &mut Plan) {
    let home = plan.setting.key.home_chord().transposed(-i32::from(plan.tonic));
    let Some(figure) = plan.closing_slot().map(|slot| slot.figure) else { return };
    let from = plan.slots.iter().rposition(|slot| slot.figure == figure).unwrap_or(0);
    if plan.slots[plan.slots.len() - 1].chord.root() == 0 {
        return;
    }
    for slot in &mut plan.slots[from..] {
        slot.chord = home;
    }
    plan.split_figures(|index, _, _| index == from);
}
