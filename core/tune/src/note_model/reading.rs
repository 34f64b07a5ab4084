//! A plan as one of the two networks goes through it.

use std::ops::Range;

use super::features::{SlotSymbols, slot_symbols};
use crate::measure::Pulse;
use crate::melody::{Figure, Likeness, Link, Note, Plan, Scale, Shape, Slot};

/// How many bars back a network is shown the notes, beside the last span and a linked figure.
const LAGS: [usize; 5] = [1, 2, 4, 8, 16];
pub(super) const SOURCES: usize = LAGS.len() + 2;

/// Which way a network reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Reversed,
}

impl Direction {
    /// Note `index` of a figure, counted from the end that is read first.
    pub(super) fn note(self, figure: &Figure, index: usize) -> Option<Note> {
        match self {
            Self::Forward => figure.get(index).copied(),
            Self::Reversed => figure.iter().nth_back(index).copied(),
        }
    }
}

/// An earlier place whose notes a network is shown.
#[derive(Clone, Copy)]
pub(super) struct Source {
    /// Its slot, in the order of reading.
    pub slot: usize,
    /// The ticks of that slot that come before the place.
    pub skipped: u8,
}

/// A slot that is read.
pub(super) struct ReadSlot {
    /// Its place among all the slots, in the order of reading.
    pub slot: usize,
    pub figure: usize,
    pub shape: Shape,
    /// Ticks from the last bar line that was passed.
    pub place: u8,
    /// Whether it starts the tune or a bar, as it is played.
    pub opens_bar: bool,
    /// Whether its figure is met here for the first time. Only then is it scored.
    pub is_new: bool,
    pub height: Option<i8>,
    pub chord_root: u8,
    pub sources: [Option<Source>; SOURCES],
    /// The figure that comes next, if that has been read already.
    pub leads_to: Option<usize>,
    pub symbols: SlotSymbols,
}

/// All that a network is told of one plan, worked out once.
pub struct Reading {
    pub(super) direction: Direction,
    pub(super) pulse: Pulse,
    pub(super) scale: Scale,
    pub(super) tonic: u8,
    /// The figure of every slot, in the order of reading.
    pub(super) order: Vec<usize>,
    pub(super) slots: Vec<ReadSlot>,
}

/// One slot in its plan, for [`slot_symbols`].
pub(super) struct SlotContext<'a> {
    pub plan: &'a Plan,
    pub book: u8,
    /// The plan's slots in the order of reading, and this one's place among them.
    pub slots: &'a [&'a Slot],
    pub index: usize,
    /// Its start, in ticks from the start of the pickup.
    pub start: usize,
    pub is_new: bool,
    pub is_next_new: Option<bool>,
    pub likeness: Option<Likeness>,
}

impl Reading {
    /// `book` is the one that the network is told to write in.
    pub fn new(plan: &Plan, book: u8, direction: Direction) -> Self {
        let pulse = plan.setting.pulse;
        let (mut ticks, mut slots): (Vec<Range<usize>>, Vec<_>) = plan.timed_slots().unzip();
        if direction == Direction::Reversed {
            ticks.reverse();
            slots.reverse();
        }
        let order: Vec<usize> = slots.iter().map(|slot| slot.figure.into()).collect();
        let mut first_read = vec![usize::MAX; plan.shapes.len()];
        for (index, &figure) in order.iter().enumerate().rev() {
            first_read[figure] = index;
        }
        let is_new = |index: usize| order.get(index).map(|&figure| first_read[figure] == index);
        let total = plan.ticks();
        let elapsed: Vec<usize> = match direction {
            Direction::Forward => ticks.iter().map(|ticks| ticks.start).collect(),
            Direction::Reversed => ticks.iter().map(|ticks| total - ticks.end).collect(),
        };

        let read_slot = |index: usize| {
            let figure = order[index];
            let lagged = |lag: usize| {
                let tick = elapsed[index].checked_sub(lag)?;
                let slot = elapsed.partition_point(|&start| start <= tick) - 1;
                Some(Source { slot, skipped: (tick - elapsed[slot]) as u8 })
            };
            let kin = closest_link(plan, figure, |other| first_read[other] < index);
            let mut sources = [None; SOURCES];
            sources[0] = kin.map(|(_, other)| Source { slot: first_read[other], skipped: 0 });
            sources[1] = lagged(pulse.span_ticks());
            for (source, bars) in sources[2..].iter_mut().zip(LAGS) {
                *source = lagged(bars * pulse.bar_ticks());
            }
            let place = match direction {
                Direction::Forward => plan.place_in_bar(ticks[index].start),
                Direction::Reversed => {
                    (pulse.bar_ticks() - plan.place_in_bar(ticks[index].end)) % pulse.bar_ticks()
                }
            };
            let context = SlotContext {
                plan,
                book,
                slots: &slots,
                index,
                start: ticks[index].start,
                is_new: first_read[figure] == index,
                is_next_new: is_new(index + 1),
                likeness: kin.map(|(likeness, _)| likeness),
            };
            ReadSlot {
                slot: index,
                figure,
                shape: plan.shapes[figure],
                place: place as u8,
                opens_bar: ticks[index].start == 0 || plan.place_in_bar(ticks[index].start) == 0,
                is_new: context.is_new,
                height: slots[index].height,
                chord_root: slots[index].chord.root(),
                sources,
                leads_to: order.get(index + 1).copied().filter(|&next| first_read[next] < index),
                symbols: slot_symbols(&context),
            }
        };
        let is_read =
            |&index: &usize| is_new(index) == Some(true) || is_new(index + 1) == Some(true);
        let read = (0..order.len()).filter(is_read).map(read_slot).collect();
        let scale = Scale::of(plan.setting.key.mode);
        Self { direction, pulse, scale, tonic: plan.tonic, order, slots: read }
    }

    /// For each slot that is read, its figure if that is scored there.
    pub fn scored_figures(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        self.slots.iter().map(|slot| slot.is_new.then_some(slot.figure))
    }
}

/// The closest of the figure's links to one that `has_been_read`, and that other figure.
fn closest_link(
    plan: &Plan,
    figure: usize,
    has_been_read: impl Fn(usize) -> bool,
) -> Option<(Likeness, usize)> {
    let other_end = |link: &Link| match link.figures.map(usize::from) {
        [own, other] | [other, own] if own == figure => Some((link.likeness, other)),
        _ => None,
    };
    plan.links.iter().filter_map(other_end).filter(|&(_, other)| has_been_read(other)).min()
}
