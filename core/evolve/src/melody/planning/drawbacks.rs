//! What in a plan is likely to give a tune that no one would keep.

use tunefinch_tune::melody::{PART_BARS, Plan, Scale, Slot, Texture};
use tunefinch_tune::{Chord, Quality};

use super::forms::{is_repeated, turn_of};

/// The ticks of a note in a running figure.
const RUNNING_NOTE: f64 = 6.0;
/// A strain with this share of the notes of one that never stops still flows.
const ENOUGH_FLOW: f64 = 0.8;
/// The share of a second strain that may come from the first.
const USUAL_QUOTED: f64 = 0.4;

/// A plan's first strain, and all that follows it.
fn strains(plan: &Plan) -> [&[Slot]; 2] {
    let turn = turn_of(plan) * plan.setting.pulse.bar_ticks();
    let first = plan.timed_slots().take_while(|(ticks, _)| ticks.start < turn).count();
    plan.slots.split_at(first).into()
}

fn mean(slots: &[Slot], value: impl Fn(&Slot) -> f64) -> f64 {
    slots.iter().map(value).sum::<f64>() / slots.len().max(1) as f64
}

fn flow(plan: &Plan, slots: &[Slot]) -> f64 {
    mean(slots, |slot| {
        let shape = plan.shape(slot);
        let notes = shape.rhythm.map_or(0, |own| own.notes.saturating_sub(own.is_held.into()));
        (f64::from(notes) * RUNNING_NOTE / f64::from(shape.ticks)).min(1.0)
    })
}

/// The bars that only repeat the one before, where a phrase should answer or start afresh.
fn stalled_bars(plan: &Plan) -> usize {
    let bar = plan.setting.pulse.bar_ticks();
    let mut bars = vec![Vec::new(); plan.bars()];
    for (ticks, slot) in plan.timed_slots() {
        if let Some(tick) = ticks.start.checked_sub(plan.pickup.into()) {
            bars[tick / bar].push(slot.figure);
        }
    }
    (1..bars.len()).filter(|&own| own % 4 != 1 && bars[own] == bars[own - 1]).count()
}

/// Whether `chord` needs a note that is neither in `scale` nor the leading note.
fn is_foreign(chord: Chord, scale: Scale) -> bool {
    let is_dominant = chord.root() == 7 && chord.quality() != Quality::Minor;
    !is_dominant && (0..12).any(|class| chord.triad() >> class & 1 == 1 && !scale.has(class))
}

/// Zero is best, and many plans come near it, so that tunes do not all follow a few. The models
/// write running figures far better than a song's long notes, and plain chords better than foreign
/// ones. A player expects each strain twice, and a second that is no lower and has its own matter.
pub(super) fn drawbacks(plan: &Plan) -> f64 {
    let [first, second] = strains(plan);
    let slowest = flow(plan, first).min(if second.is_empty() { 0.0 } else { flow(plan, second) });
    let height = |slots| mean(slots, |slot| slot.height.unwrap_or(0).into());
    let quoted = mean(second, |slot| first.iter().any(|own| own.figure == slot.figure).into());
    let loops = plan.slots.windows(2).filter(|pair| pair[0].figure == pair[1].figure).count();
    let scale = Scale::of(plan.setting.key.mode);
    let turn = turn_of(plan);
    let unrepeated = u8::from(turn == PART_BARS) + u8::from(!is_repeated(plan, turn));
    2.0 * (ENOUGH_FLOW - slowest).max(0.0)
        + 0.1 * (height(first) + 0.5 - height(second)).clamp(0.0, 1.5)
        + (quoted - USUAL_QUOTED).max(0.0)
        + (loops + 4 * stalled_bars(plan)) as f64 / plan.slots.len() as f64
        + mean(&plan.slots, |slot| is_foreign(slot.chord, scale).into())
        + 0.05 * f64::from(unrepeated)
}

/// How badly the second strain of `source` would follow the first of `plan`: in its pace and lilt,
/// and in the height of the strain that it used to follow.
pub(super) fn mismatch(plan: &Plan, source: &Plan) -> f64 {
    let [first, _] = strains(plan);
    let [their_first, second] = strains(source);
    let lilt = |plan: &Plan, slots| {
        mean(slots, |slot| {
            plan.shape(slot).rhythm.is_some_and(|own| own.texture != Texture::Plain).into()
        })
    };
    let height = |slots| mean(slots, |slot| slot.height.unwrap_or(0).into());
    2.0 * (flow(plan, first) - flow(source, second)).abs()
        + (lilt(plan, first) - lilt(source, second)).abs()
        + 0.1 * (height(first) - height(their_first)).abs()
}
