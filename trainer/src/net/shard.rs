//! One thread's rows of a batch, run forward and then backward through time.

use super::cell::{Gates, Step};
use super::functions::soften;
use super::layout::Layout;
use super::packed::Packed;
use super::unrolled::{Dropout, IGNORED};
use crate::matrix::{Left, Matrix, Precision, Strided};

/// A value for each row at each step, packed across pairs of rows for the weights' gradients.
/// It runs pair by pair and then step by step, so that shards laid end to end are in one order
/// however the batch was cut.
pub(super) struct Record {
    pub words: Matrix<u32>,
    precision: Precision,
    steps: usize,
}

impl Record {
    fn new(rows: usize, steps: usize, width: usize, precision: Precision) -> Self {
        Self { words: Matrix::zeros(precision.words(rows * steps), width), precision, steps }
    }

    fn keep(&mut self, step: usize, values: &[f32]) {
        let (width, pair) = (self.words.width, self.precision.words(2) * self.words.width);
        self.precision.pack_across(
            values,
            width,
            &mut self.words.data[step * pair..],
            self.steps * pair,
        );
    }
}

pub(super) struct LayerTape {
    /// `[step][row][gate][cell]`.
    gates: Matrix<f32>,
    /// `[step + 1][row][cell]`; the first is carried from the last batch.
    memory: Matrix<f32>,
    /// The latest step's, `[row][cell]`, like the three gradients below.
    output: Matrix<f32>,
    output_gradient: Matrix<f32>,
    memory_gradient: Matrix<f32>,
    /// What the recurrent weights saw.
    pub outputs_before: Record,
    /// What the layer above saw, after dropout.
    pub outputs_passed: Record,
    pub sum_gradients: Record,
}

/// What a pass needs beside the shard itself.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub layout: &'a Layout,
    pub weights: &'a [f32],
    pub packed: &'a Packed,
    pub dropout: Dropout,
    /// The batch's characters and what should follow each, `[row][step]`.
    pub inputs: &'a [u16],
    pub targets: &'a [u16],
    /// One over the number of targets; `None` to skip all that is only for learning.
    pub learning: Option<f32>,
}

pub(super) struct Shard {
    pub first_row: usize,
    /// Even.
    pub rows: usize,
    steps: usize,
    precision: Precision,
    pub layers: Vec<LayerTape>,
    /// Logits, and when learning, then their gradients: `[step][row][character]`.
    pub logits: Matrix<f32>,
    pub logit_gradients: Record,
    /// What passes between layers at one step, either way.
    between: Matrix<f32>,
    packed_left: Matrix<u32>,
    /// In nats, for each row.
    pub losses: Vec<f64>,
}

impl Shard {
    pub fn new(
        layout: &Layout,
        first_row: usize,
        rows: usize,
        steps: usize,
        precision: Precision,
    ) -> Self {
        let (cells, sums, logits) =
            (layout.padded_cells(), layout.layers[0].bias.width(), layout.head.width());
        let record = |width| Record::new(rows, steps, width, precision);
        let tape = |_| LayerTape {
            gates: Matrix::zeros(steps, rows * sums),
            memory: Matrix::zeros(steps + 1, rows * cells),
            output: Matrix::zeros(rows, cells),
            output_gradient: Matrix::zeros(rows, cells),
            memory_gradient: Matrix::zeros(rows, cells),
            outputs_before: record(cells),
            outputs_passed: record(cells),
            sum_gradients: record(sums),
        };
        Self {
            first_row,
            rows,
            steps,
            precision,
            layers: layout.layers.iter().map(tape).collect(),
            logits: Matrix::zeros(steps, rows * logits),
            logit_gradients: record(logits),
            between: Matrix::zeros(rows, cells),
            packed_left: Matrix::zeros(rows, sums.max(logits)),
            losses: vec![0.0; rows],
        }
    }

    pub fn run(&mut self, pass: Pass<'_>) {
        self.losses.fill(0.0);
        (0..self.steps).for_each(|step| self.forward(pass, step));
        if pass.learning.is_some() {
            for tape in &mut self.layers {
                tape.output_gradient.data.fill(0.0);
                tape.memory_gradient.data.fill(0.0);
            }
            (0..self.steps).rev().for_each(|step| self.backward(pass, step));
        }
        for tape in &mut self.layers {
            tape.memory.data.copy_within(self.steps * tape.memory.width.., 0);
        }
    }

    /// Tells a row's dropout at one step and layer from every other.
    fn dropout_stream(&self, step: usize, layer: usize) -> impl Fn(usize) -> u64 + use<> {
        let (first_row, steps, layers) = (self.first_row, self.steps, self.layers.len());
        move |row| (((first_row + row) * steps + step) * layers + layer) as u64
    }

    fn forward(&mut self, pass: Pass<'_>, step: usize) {
        let (Pass { layout, weights, packed, .. }, rows, precision) =
            (pass, self.rows, self.precision);
        let (kind, cells, at) = (layout.architecture.cell, layout.padded_cells(), |row: usize| {
            (self.first_row + row) * self.steps + step
        });
        let gates = Gates::of(kind);
        for (index, layer) in layout.layers.iter().enumerate() {
            let stream = self.dropout_stream(step, index);
            let (tape, [input, recurrent], width) =
                (&mut self.layers[index], &packed.layers[index], layer.bias.width());
            let sums = tape.gates.rows_mut(step..step + 1);
            for (row, sums) in sums.chunks_exact_mut(width).enumerate() {
                let character = usize::from(pass.inputs[at(row)]);
                sums.copy_from_slice(if index == 0 {
                    packed.table.rows(character..character + 1)
                } else {
                    &weights[layer.bias.range()]
                });
            }
            if index > 0 {
                let below =
                    packed_along(precision, &self.between.data, cells, &mut self.packed_left);
                input.forward(
                    below,
                    rows,
                    Strided { data: &mut sums[gates.input.start * cells..], step: width },
                );
            }
            let before = packed_along(precision, &tape.output.data, cells, &mut self.packed_left);
            recurrent.forward(
                before,
                rows,
                Strided { data: &mut sums[gates.recurrent.start * cells..], step: width },
            );
            if pass.learning.is_some() {
                tape.outputs_before.keep(step, &tape.output.data);
            }

            let (memory_before, memory) =
                tape.memory.rows_mut(step..step + 2).split_at_mut(rows * cells);
            Step { kind, cells, gates: sums, memory_before, memory }.forward(&mut tape.output.data);
            self.between.data.copy_from_slice(&tape.output.data);
            pass.dropout.apply_to_rows(&mut self.between, stream);
            if pass.learning.is_some() {
                tape.outputs_passed.keep(step, &self.between.data);
            }
        }

        let (logits, width) = (self.logits.rows_mut(step..step + 1), layout.head.width());
        logits
            .chunks_exact_mut(width)
            .for_each(|row| row.copy_from_slice(&weights[layout.head_bias.range()]));
        packed.head.forward(
            packed_along(precision, &self.between.data, cells, &mut self.packed_left),
            rows,
            Strided { data: logits, step: width },
        );
        for (row, logits) in logits.chunks_exact_mut(width).enumerate() {
            let target = pass.targets[at(row)];
            if target != IGNORED {
                soften(logits, layout.vocabulary(), 1.0);
                self.losses[row] -= f64::from(logits[usize::from(target)].ln());
                logits[usize::from(target)] -= 1.0;
            }
            if let Some(scale) =
                pass.learning.map(|scale| if target == IGNORED { 0.0 } else { scale })
            {
                logits.iter_mut().for_each(|gradient| *gradient *= scale);
            }
        }
    }

    fn backward(&mut self, pass: Pass<'_>, step: usize) {
        let (Pass { layout, packed, .. }, rows, precision) = (pass, self.rows, self.precision);
        let (kind, cells, gates) =
            (layout.architecture.cell, layout.padded_cells(), Gates::of(layout.architecture.cell));
        let logits = self.logits.rows(step..step + 1);
        self.logit_gradients.keep(step, logits);
        self.between.data.fill(0.0);
        packed.head.backward(
            packed_along(precision, logits, layout.head.width(), &mut self.packed_left),
            rows,
            &mut self.between.data,
        );

        for (index, layer) in layout.layers.iter().enumerate().rev() {
            let stream = self.dropout_stream(step, index);
            pass.dropout.apply_to_rows(&mut self.between, stream);
            let (tape, [input, recurrent]) = (&mut self.layers[index], &packed.layers[index]);
            tape.output_gradient
                .data
                .iter_mut()
                .zip(self.between.data.iter())
                .for_each(|(sum, from_above)| *sum += from_above);
            let sums = tape.gates.rows_mut(step..step + 1);
            let (memory_before, memory) =
                tape.memory.rows_mut(step..step + 2).split_at_mut(rows * cells);
            Step { kind, cells, gates: sums, memory_before, memory }
                .backward(&tape.output_gradient.data, &mut tape.memory_gradient.data);
            tape.sum_gradients.keep(step, sums);

            let all = packed_along(precision, sums, layer.bias.width(), &mut self.packed_left);
            let from_block =
                |block: usize| Left { words: &all.words[precision.words(block * cells)..], ..all };
            if step > 0 {
                tape.output_gradient.data.fill(0.0);
                recurrent.backward(
                    from_block(gates.recurrent.start),
                    rows,
                    &mut tape.output_gradient.data,
                );
            }
            if index > 0 {
                self.between.data.fill(0.0);
                input.backward(from_block(gates.input.start), rows, &mut self.between.data);
            }
        }
    }
}

fn packed_along<'a>(
    precision: Precision,
    values: &[f32],
    width: usize,
    scratch: &'a mut Matrix<u32>,
) -> Left<'a> {
    precision.pack_along(values, &mut scratch.data);
    Left::along(&scratch.data, precision.words(width))
}
