//! One step of an LSTM, GRU or plain recurrent cell, forward and backward.
//!
//! A row of `gates` is a block of cells for each gate. Going forward, sums become activations in
//! place; going backward, activations become the sums' gradients.
//!
//! ```text
//! LSTM  [i f o g]   memory = f memory' + i g         output = o tanh(memory)
//! GRU   [n r z u]   n = tanh(sum + r u)              output = memory = n + z (memory' - n)
//! RNN   [n]                                          output = n
//! ```

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use tunefinch_maths::tanh;

use crate::activation::sigmoid;
use crate::architecture::CellKind;
use crate::matrix::ALIGN;

/// A cell's blocks, and which are fed from below and from its own last output.
pub struct Gates {
    pub count: usize,
    pub input: Range<usize>,
    pub recurrent: Range<usize>,
}

impl Gates {
    pub fn of(kind: CellKind) -> Self {
        match kind {
            CellKind::Lstm => Self { count: 4, input: 0..4, recurrent: 0..4 },
            CellKind::Gru => Self { count: 4, input: 0..3, recurrent: 1..4 },
            CellKind::Rnn => Self { count: 1, input: 0..1, recurrent: 0..1 },
        }
    }
}

/// One step of a batch. All but `gates` are `[row][cells]`.
pub struct Step<'a> {
    pub kind: CellKind,
    pub cells: usize,
    pub gates: &'a mut [f32],
    pub memory_before: &'a [f32],
    pub memory: &'a mut [f32],
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..at + ALIGN])
}

#[inline(always)]
fn store<S: Simd>(vector: f32x16<S>, values: &mut [f32], at: usize) {
    vector.store_slice(&mut values[at..at + ALIGN]);
}

impl Step<'_> {
    pub fn forward(self, outputs: &mut [f32]) {
        dispatch!(Level::new(), simd => self.forward_with(simd, outputs));
    }

    /// `memory_gradient` comes from the step after, and leaves as that for the step before.
    pub fn backward(self, output_gradient: &[f32], memory_gradient: &mut [f32]) {
        dispatch!(Level::new(), simd => self.backward_with(simd, output_gradient, memory_gradient));
    }

    #[inline(always)]
    fn forward_with<S: Simd>(self, simd: S, outputs: &mut [f32]) {
        let cells = self.cells;
        let width = Gates::of(self.kind).count * cells;
        for (row, gates) in self.gates.chunks_exact_mut(width).enumerate() {
            // The logistic gates go first, in a loop whose turns do not wait on one another.
            let logistic = match self.kind {
                CellKind::Lstm => 0..3 * cells,
                CellKind::Gru => cells..3 * cells,
                CellKind::Rnn => 0..0,
            };
            for gate in gates[logistic].chunks_exact_mut(ALIGN) {
                sigmoid(f32x16::from_slice(simd, gate)).store_slice(gate);
            }
            for cell in (0..cells).step_by(ALIGN) {
                let at = row * cells + cell;
                let block = |block: usize| block * cells + cell;
                let before = load(simd, self.memory_before, at);
                let memory = match self.kind {
                    CellKind::Lstm => {
                        let g = tanh(load(simd, gates, block(3)));
                        store(g, gates, block(3));
                        let i = load(simd, gates, block(0));
                        let f = load(simd, gates, block(1));
                        f.mul_add_precise(before, i * g)
                    }
                    CellKind::Gru => {
                        let sum = load(simd, gates, block(0));
                        let r = load(simd, gates, block(1));
                        let u = load(simd, gates, block(3));
                        let n = tanh(r.mul_add_precise(u, sum));
                        store(n, gates, block(0));
                        let z = load(simd, gates, block(2));
                        z.mul_add_precise(before - n, n)
                    }
                    CellKind::Rnn => tanh(load(simd, gates, cell)),
                };
                store(memory, self.memory, at);
            }
            for cell in (0..cells).step_by(ALIGN) {
                let memory = load(simd, self.memory, row * cells + cell);
                let output = if self.kind == CellKind::Lstm {
                    load(simd, gates, 2 * cells + cell) * tanh(memory)
                } else {
                    memory
                };
                store(output, outputs, row * cells + cell);
            }
        }
    }

    #[inline(always)]
    fn backward_with<S: Simd>(self, simd: S, output_gradient: &[f32], memory_gradient: &mut [f32]) {
        let one = f32x16::splat(simd, 1.0);
        let cells = self.cells;
        let width = Gates::of(self.kind).count * cells;
        for (row, gates) in self.gates.chunks_exact_mut(width).enumerate() {
            for cell in (0..cells).step_by(ALIGN) {
                let at = row * cells + cell;
                let block = |block: usize| block * cells + cell;
                let before = load(simd, self.memory_before, at);
                let memory = load(simd, self.memory, at);
                let d_output = load(simd, output_gradient, at);
                let d_later = load(simd, memory_gradient, at);
                if self.kind == CellKind::Rnn {
                    store(d_output * (one - memory * memory), gates, cell);
                    continue;
                }
                let activations = (
                    load(simd, gates, block(0)),
                    load(simd, gates, block(1)),
                    load(simd, gates, block(2)),
                    load(simd, gates, block(3)),
                );
                let (d_sums, d_before) = if self.kind == CellKind::Lstm {
                    let (i, f, o, g) = activations;
                    let squashed = tanh(memory);
                    let d_memory = d_later + d_output * o * (one - squashed * squashed);
                    let d_sums = [
                        d_memory * g * i * (one - i),
                        d_memory * before * f * (one - f),
                        d_output * squashed * o * (one - o),
                        d_memory * i * (one - g * g),
                    ];
                    (d_sums, d_memory * f)
                } else {
                    let (n, r, z, u) = activations;
                    let d_memory = d_output + d_later;
                    let d_n = d_memory * (one - z) * (one - n * n);
                    let d_r = d_n * u * r * (one - r);
                    let d_z = d_memory * (before - n) * z * (one - z);
                    ([d_n, d_r, d_z, d_n * r], d_memory * z)
                };
                for (index, d_sum) in d_sums.iter().enumerate() {
                    store(*d_sum, gates, block(index));
                }
                store(d_before, memory_gradient, at);
            }
        }
    }
}
