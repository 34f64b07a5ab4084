//! One thread's rows of a batch, run forward and then backward through time.

use crate::activation::softmax;
use crate::cell::{Gates, Step};
use crate::coding::IGNORED;
use crate::dropout::Dropout;
use crate::embedding::embed;
use crate::layout::Layout;
use crate::matrix::{ALIGN, Left, Matrix, Precision, Strided};
use crate::packed::Packed;

/// A value for each row at each step, packed across pairs of rows for the weights' gradients.
/// It runs pair by pair and then step by step, so that shards laid end to end are in one order
/// however the batch was cut.
pub struct Record {
    pub words: Matrix<u32>,
    precision: Precision,
    steps: usize,
}

impl Record {
    fn new(rows: usize, steps: usize, width: usize, precision: Precision) -> Self {
        Self { words: Matrix::zeros(precision.words(rows * steps), width), precision, steps }
    }

    fn keep(&mut self, step: usize, values: &[f32]) {
        let width = self.words.width;
        let pair = self.precision.words(2) * width;
        let words = &mut self.words.data[step * pair..];
        self.precision.pack_across(values, width, words, self.steps * pair);
    }
}

/// What one layer keeps from the forward pass for the backward pass, and from that for the weights.
pub struct LayerTape {
    /// `[step][row][gate][cell]`.
    gates: Matrix<f32>,
    /// `[step + 1][row][cell]`; the first is carried from the last batch.
    memory: Matrix<f32>,
    /// The latest step's output, `[row][cell]`. The two gradients below have the same shape.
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
pub struct Pass<'a> {
    pub layout: &'a Layout,
    pub weights: &'a [f32],
    pub packed: &'a Packed,
    pub dropout: Dropout,
    /// What the batch reads, and what each head should predict, both by `[row][step]`.
    pub inputs: &'a [u16],
    pub targets: &'a [u16],
    /// One over the number of targets; `None` to skip all that is only for learning.
    pub learning: Option<f32>,
    /// Once it says so, the rest of the pass is skipped.
    pub is_called_off: &'a (dyn Fn() -> bool + Sync),
}

pub struct Shard {
    pub first_row: usize,
    /// How many rows it has, which is even.
    pub rows: usize,
    steps: usize,
    precision: Precision,
    /// A network of features has their embeddings here, and when learning, then the gradients of
    /// their sums: `[step][row][place]`.
    pub embedded: Matrix<f32>,
    /// One step's embeddings after dropout, or their gradients.
    embedded_now: Matrix<f32>,
    embedded_passed: Record,
    pub layers: Vec<LayerTape>,
    /// Logits, and when learning, then their gradients: `[step][row][character]`.
    pub logits: Matrix<f32>,
    pub logit_gradients: Record,
    /// What passes between layers at one step, either way.
    between: Matrix<f32>,
    packed_left: Matrix<u32>,
    /// Each row's summed loss, in nats.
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
        let cells = layout.padded_cells();
        let sums = layout.layers[0].bias.width();
        let logits = layout.head.width();
        let embedded = if layout.has_table() { 0 } else { layout.embedding.width() };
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
            embedded: Matrix::zeros(steps, rows * embedded),
            embedded_now: Matrix::zeros(rows, embedded),
            embedded_passed: record(embedded),
            layers: layout.layers.iter().map(tape).collect(),
            logits: Matrix::zeros(steps, rows * logits),
            logit_gradients: record(logits),
            between: Matrix::zeros(rows, cells),
            packed_left: Matrix::zeros(rows, sums.max(logits).max(embedded)),
            losses: vec![0.0; rows],
        }
    }

    pub fn run(&mut self, pass: Pass<'_>) {
        self.losses.fill(0.0);
        for step in 0..self.steps {
            if (pass.is_called_off)() {
                return;
            }
            if !pass.layout.has_table() {
                self.embed_forward(pass, step);
            }
            for layer in 0..self.layers.len() {
                self.layer_forward(pass, step, layer);
            }
            self.part_sequences(pass, step, |tape| {
                [&mut tape.output.data, tape.memory.rows_mut(step + 1..step + 2)]
            });
            self.head_forward(pass, step);
        }
        if pass.learning.is_some() {
            for tape in &mut self.layers {
                tape.output_gradient.data.fill(0.0);
                tape.memory_gradient.data.fill(0.0);
            }
            for step in (0..self.steps).rev() {
                if (pass.is_called_off)() {
                    return;
                }
                self.part_sequences(pass, step, |tape| {
                    [&mut tape.output_gradient.data, &mut tape.memory_gradient.data]
                });
                self.head_backward(pass, step);
                for layer in (0..self.layers.len()).rev() {
                    self.layer_backward(pass, step, layer);
                }
                if !pass.layout.has_table() {
                    self.embed_backward(pass, step);
                }
            }
        }
        for tape in &mut self.layers {
            tape.memory.data.copy_within(self.steps * tape.memory.width.., 0);
        }
    }

    /// What one of its rows reads at `step`.
    pub fn input<'a>(&self, pass: Pass<'a>, row: usize, step: usize) -> &'a [u16] {
        let length = pass.layout.coding.input_len();
        &pass.inputs[((self.first_row + row) * self.steps + step) * length..][..length]
    }

    /// What `layer` saw from below.
    pub fn passed_to(&self, layer: usize) -> &Record {
        match layer.checked_sub(1) {
            Some(below) => &self.layers[below].outputs_passed,
            None => &self.embedded_passed,
        }
    }

    /// Zeroes two of each layer's values, in the rows where `step` parts two sequences.
    fn part_sequences(
        &mut self,
        pass: Pass<'_>,
        step: usize,
        values: impl Fn(&mut LayerTape) -> [&mut [f32]; 2],
    ) {
        let cells = pass.layout.padded_cells();
        for row in 0..self.rows {
            if self.input(pass, row, step)[0] == IGNORED {
                for values in self.layers.iter_mut().flat_map(&values) {
                    values[row * cells..][..cells].fill(0.0);
                }
            }
        }
    }

    fn embed_forward(&mut self, pass: Pass<'_>, step: usize) {
        let table = &pass.weights[pass.layout.embedding.range()];
        for row in 0..self.rows {
            let input = self.input(pass, row, step);
            let count = if input[0] == IGNORED { 0 } else { pass.layout.coding.per_step() };
            embed(table, &input[..count], self.embedded_now.rows_mut(row..row + 1));
        }
        self.embedded.rows_mut(step..step + 1).copy_from_slice(&self.embedded_now.data);
        self.drop_embedded(pass, step);
        if pass.learning.is_some() {
            self.embedded_passed.keep(step, &self.embedded_now.data);
        }
    }

    /// Takes the embeddings' gradients back through their dropout and their tanh.
    fn embed_backward(&mut self, pass: Pass<'_>, step: usize) {
        self.drop_embedded(pass, step);
        let gradients = self.embedded_now.data.iter();
        for (value, gradient) in self.embedded.rows_mut(step..step + 1).iter_mut().zip(gradients) {
            *value = gradient * (1.0 - *value * *value);
        }
    }

    /// The embedding has far fewer places than a layer, so it can spare only half the share.
    fn drop_embedded(&mut self, pass: Pass<'_>, step: usize) {
        let dropout = Dropout { rate: pass.dropout.rate / 2.0, seed: !pass.dropout.seed };
        let stream = self.dropout_stream(step, 0);
        dropout.apply_to_rows(&mut self.embedded_now, stream);
    }

    /// Tells a row's dropout at one step and layer from every other.
    fn dropout_stream(&self, step: usize, layer: usize) -> impl Fn(usize) -> u64 + use<> {
        let Self { first_row, steps, .. } = *self;
        let layers = self.layers.len();
        move |row| (((first_row + row) * steps + step) * layers + layer) as u64
    }

    /// Takes the layer below's output from `between`, and leaves its own there.
    fn layer_forward(&mut self, pass: Pass<'_>, step: usize, layer: usize) {
        let Self { first_row, rows, steps, precision, .. } = *self;
        let kind = pass.layout.architecture.cell;
        let gates = Gates::of(kind);
        let cells = pass.layout.padded_cells();
        let bias = &pass.weights[pass.layout.layers[layer].bias.range()];
        let width = bias.len();
        let packed = &pass.packed.layers[layer];
        let stream = self.dropout_stream(step, layer);
        let tape = &mut self.layers[layer];

        let sums = tape.gates.rows_mut(step..step + 1);
        if layer == 0 && pass.layout.has_table() {
            for (row, sums) in sums.chunks_exact_mut(width).enumerate() {
                let character = usize::from(pass.inputs[(first_row + row) * steps + step]);
                sums.copy_from_slice(pass.packed.table.rows(character..character + 1));
            }
        } else {
            for sums in sums.chunks_exact_mut(width) {
                sums.copy_from_slice(bias);
            }
            let below = if layer == 0 { &self.embedded_now } else { &self.between };
            let below = packed_along(precision, &below.data, below.width, &mut self.packed_left);
            let fed = Strided { data: &mut sums[gates.input.start * cells..], step: width };
            packed.input.forward(below, rows, fed);
        }
        let before = packed_along(precision, &tape.output.data, cells, &mut self.packed_left);
        let fed_back = Strided { data: &mut sums[gates.recurrent.start * cells..], step: width };
        packed.recurrent.forward(before, rows, fed_back);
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

    /// Turns the top layer's output into logits, and those into losses and their gradients.
    fn head_forward(&mut self, pass: Pass<'_>, step: usize) {
        let layout = pass.layout;
        let bias = &pass.weights[layout.head_bias.range()];
        let width = bias.len();
        let logits = self.logits.rows_mut(step..step + 1);
        for row in logits.chunks_exact_mut(width) {
            row.copy_from_slice(bias);
        }
        let cells = layout.padded_cells();
        let top = packed_along(self.precision, &self.between.data, cells, &mut self.packed_left);
        pass.packed.head.forward(top, self.rows, Strided { data: logits, step: width });

        let coding = layout.coding;
        for (row, logits) in logits.chunks_exact_mut(width).enumerate() {
            let at = (self.first_row + row) * self.steps + step;
            let input = &pass.inputs[at * coding.input_len()..][..coding.input_len()];
            let targets = &pass.targets[at * coding.heads().len()..];
            coding.add_bonuses(input, logits);
            for (head, &target) in coding.heads().zip(targets) {
                let padded = head.start..head.end.next_multiple_of(ALIGN);
                if target != IGNORED {
                    softmax(&mut logits[padded.clone()], head.len(), 1.0);
                    self.losses[row] -= f64::from(logits[usize::from(target)].ln());
                    logits[usize::from(target)] -= 1.0;
                }
                if let Some(scale) = pass.learning {
                    let scale = if target == IGNORED { 0.0 } else { scale };
                    for gradient in &mut logits[padded] {
                        *gradient *= scale;
                    }
                }
            }
            if pass.learning.is_some() {
                coding.bonus_gradients(input, logits);
            }
        }
    }

    /// Leaves the gradient of the top layer's output in `between`.
    fn head_backward(&mut self, pass: Pass<'_>, step: usize) {
        let logits = self.logits.rows(step..step + 1);
        self.logit_gradients.keep(step, logits);
        let width = pass.layout.head.width();
        let gradients = packed_along(self.precision, logits, width, &mut self.packed_left);
        self.between.data.fill(0.0);
        pass.packed.head.backward(gradients, self.rows, &mut self.between.data);
    }

    /// Takes the gradient of its output from `between`, and leaves that of its input there.
    fn layer_backward(&mut self, pass: Pass<'_>, step: usize, layer: usize) {
        let Self { rows, precision, .. } = *self;
        let kind = pass.layout.architecture.cell;
        let gates = Gates::of(kind);
        let cells = pass.layout.padded_cells();
        let width = pass.layout.layers[layer].bias.width();
        let packed = &pass.packed.layers[layer];
        let stream = self.dropout_stream(step, layer);
        let tape = &mut self.layers[layer];

        pass.dropout.apply_to_rows(&mut self.between, stream);
        for (sum, above) in tape.output_gradient.data.iter_mut().zip(self.between.data.iter()) {
            *sum += above;
        }
        let sums = tape.gates.rows_mut(step..step + 1);
        let (memory_before, memory) =
            tape.memory.rows_mut(step..step + 2).split_at_mut(rows * cells);
        Step { kind, cells, gates: sums, memory_before, memory }
            .backward(&tape.output_gradient.data, &mut tape.memory_gradient.data);
        tape.sum_gradients.keep(step, sums);

        let all = packed_along(precision, sums, width, &mut self.packed_left);
        let from_block =
            |block: usize| Left { words: &all.words[precision.words(block * cells)..], ..all };
        if step > 0 {
            let earlier = &mut tape.output_gradient.data;
            earlier.fill(0.0);
            packed.recurrent.backward(from_block(gates.recurrent.start), rows, earlier);
        }
        if layer > 0 || !pass.layout.has_table() {
            let below = if layer == 0 { &mut self.embedded_now } else { &mut self.between };
            below.data.fill(0.0);
            packed.input.backward(from_block(gates.input.start), rows, &mut below.data);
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
