//! Runs a batch of children through one model, each from the first slot in which it is new.

use std::rc::Rc;

use rand::Rng;
use tunefinch_lstm::{Network, Rows, State};
use tunefinch_tune::melody::{Figure, Plan};
use tunefinch_tune::note_model::{Constraints, Decoder, Direction, NoteModels, Reading};

/// A style's two models, ready to be run.
pub struct Critics {
    forward: Network,
    reversed: Network,
    book: u8,
}

impl Critics {
    /// Packs the weights, which takes a few milliseconds.
    pub fn new(models: &NoteModels) -> Self {
        Self {
            forward: Network::new(&models.forward),
            reversed: Network::new(&models.reversed),
            book: models.book,
        }
    }
}

/// What one model made of a variant.
#[derive(Clone, Default)]
pub(super) struct Trace {
    /// The model's state before each slot that it has read. Relatives share those that they can.
    states: Vec<Rc<State>>,
    /// The loss of each slot that it has finished, in nats.
    pub losses: Vec<f32>,
}

/// A variant on its way through both models.
pub(super) struct Child<'p> {
    pub figures: Vec<Figure>,
    /// The figures and traces that it goes on from. A seed has none.
    pub parent: Option<(&'p [Figure], &'p [Trace; 2])>,
    pub traces: [Trace; 2],
    /// The nats by which it may still fall behind its parent before it is dropped.
    pub allowance: f32,
    pub is_dropped: bool,
}

/// One model, and the plan as it reads it.
pub(super) struct Pass<'a> {
    direction: Direction,
    reading: Reading,
    /// For each slot that is read, its figure if that is scored there.
    pub scored: Vec<Option<usize>>,
    rows: Rows<'a>,
}

/// A child in one row of the batch.
struct Running<'r> {
    child: usize,
    decoder: Decoder<'r>,
    /// The slot after the last in which it differs from its parent.
    settled_from: usize,
}

impl<'a> Pass<'a> {
    pub fn new(critics: &'a Critics, plan: &Plan, direction: Direction) -> Self {
        let reading = Reading::new(plan, critics.book, direction);
        let network = match direction {
            Direction::Forward => &critics.forward,
            Direction::Reversed => &critics.reversed,
        };
        let scored: Vec<_> = reading.scored_figures().collect();
        Self { direction, reading, scored, rows: Rows::new(network) }
    }

    /// Runs the `children` that `takes_part`, which draws any figures that they lack. Once a child
    /// is whole, `is_wanted` may turn it away, or take something off its allowance.
    pub fn run(
        &mut self,
        children: &mut [Child<'_>],
        takes_part: impl Fn(usize) -> bool,
        constraints: &Constraints,
        mut is_wanted: impl FnMut(usize, &[Figure], &mut f32) -> bool,
        rng: &mut impl Rng,
    ) {
        let side = self.direction as usize;
        let mut running = Vec::new();
        for (index, child) in children.iter_mut().enumerate() {
            if child.is_dropped || !takes_part(index) {
                continue;
            }
            let is_changed = |figure: &Option<usize>| match (figure, child.parent) {
                (Some(figure), Some((figures, _))) => figures[*figure] != child.figures[*figure],
                _ => child.parent.is_none(),
            };
            let Some(first) = self.scored.iter().position(is_changed) else {
                child.is_dropped = true;
                continue;
            };
            let settled_from = self.scored.iter().rposition(is_changed).unwrap_or(first) + 1;
            child.traces[side] = match child.parent {
                Some((_, traces)) => Trace {
                    states: traces[side].states[..=first].into(),
                    losses: traces[side].losses[..first].into(),
                },
                None => Trace { states: vec![Rc::default()], losses: Vec::new() },
            };
            self.rows.push(&child.traces[side].states[first]);
            let mut decoder =
                Decoder::new(&self.reading, first, std::mem::take(&mut child.figures));
            // The likeliest notes are often the parent's, and a copy would be no use.
            if let Some((figures, _)) = child.parent {
                decoder.differ_from(figures);
            }
            running.push(Running { child: index, decoder, settled_from });
        }

        let mut inputs = Vec::new();
        while !running.is_empty() {
            inputs.clear();
            for row in &running {
                inputs.extend(row.decoder.input());
            }
            self.rows.step(&inputs);
            for row in (0..running.len()).rev() {
                let Running { child: index, decoder, settled_from } = &mut running[row];
                let child = &mut children[*index];
                let slot = decoder.index();
                let logits = self.rows.logits(row);
                let Some(loss) = decoder.step(logits, constraints, 1.0, rng) else {
                    continue;
                };
                child.traces[side].losses.push(loss);
                if let Some((_, traces)) = child.parent {
                    child.allowance -= loss - traces[side].losses[slot];
                }
                child.is_dropped = slot + 1 == *settled_from
                    && !is_wanted(*index, &decoder.figures, &mut child.allowance)
                    || child.allowance < 0.0;
                if child.is_dropped || decoder.is_done() {
                    child.figures = running.swap_remove(row).decoder.figures;
                    self.rows.swap_remove(row);
                } else {
                    child.traces[side].states.push(Rc::new(self.rows.state(row)));
                }
            }
        }
    }
}
