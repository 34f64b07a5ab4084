//! Runs a quantised network of features on a batch of sequences, a step at a time.
//!
//! Products are sums of whole numbers, and all else rounds as IEEE 754 says. So a row's logits have
//! the same bits on every CPU, whatever else is in its batch.

use crate::cell::{Gates, Step};
use crate::embedding::embed;
use crate::integer_matrix::{IntegerMatrix, Scratch};
use crate::layout::{Layout, Weights};
use crate::matrix::Strided;
use crate::quantised::Quantised;

struct IntegerLayer {
    input: IntegerMatrix,
    recurrent: IntegerMatrix,
}

/// A network that is ready to be run, by any number of threads.
pub struct Network {
    layout: Layout,
    /// Of these only the embedding and the biases are read.
    weights: Weights,
    layers: Vec<IntegerLayer>,
    head: IntegerMatrix,
}

impl Network {
    /// Packs the weights for the kernel.
    pub fn new(quantised: &Quantised) -> Self {
        let layout = quantised.layout().clone();
        let parts: Vec<_> = quantised.parts().collect();
        // The embedding comes first, then three tensors a layer, and then the head's two.
        let layers =
            layout.layers.iter().zip(parts[1..].chunks(3)).map(|(layer, parts)| IntegerLayer {
                input: IntegerMatrix::new(layer.input, parts[0]),
                recurrent: IntegerMatrix::new(layer.recurrent, parts[1]),
            });
        Self {
            layers: layers.collect(),
            head: IntegerMatrix::new(layout.head, parts[parts.len() - 2]),
            weights: quantised.weights(),
            layout,
        }
    }
}

/// What one sequence remembers: each layer's output and memory. The default is a sequence's start.
#[derive(Clone, Default)]
pub struct State(Vec<f32>);

/// Sequences that a network reads side by side, one in each row.
pub struct Rows<'a> {
    network: &'a Network,
    /// Each layer's outputs and then its memories, each `[row][cell]`.
    states: Vec<Vec<f32>>,
    memory_before: Vec<f32>,
    embedded: Vec<f32>,
    sums: Vec<f32>,
    logits: Vec<f32>,
    scratch: Scratch,
}

impl<'a> Rows<'a> {
    /// It starts with no rows.
    pub fn new(network: &'a Network) -> Self {
        Self {
            network,
            states: vec![Vec::new(); 2 * network.layers.len()],
            memory_before: Vec::new(),
            embedded: Vec::new(),
            sums: Vec::new(),
            logits: Vec::new(),
            scratch: Scratch::default(),
        }
    }

    fn cells(&self) -> usize {
        self.network.layout.padded_cells()
    }

    /// Adds a last row, which goes on from `state`.
    pub fn push(&mut self, state: &State) {
        let cells = self.cells();
        let mut saved = state.0.chunks_exact(cells);
        for values in &mut self.states {
            match saved.next() {
                Some(saved) => values.extend(saved),
                None => values.resize(values.len() + cells, 0.0),
            }
        }
    }

    /// Removes a row, and gives its place to the last. The logits stay where they were.
    pub fn swap_remove(&mut self, row: usize) {
        let cells = self.cells();
        for values in &mut self.states {
            let last = values.len() - cells;
            values.copy_within(last.., row * cells);
            values.truncate(last);
        }
    }

    /// What `row` remembers now.
    pub fn state(&self, row: usize) -> State {
        let cells = self.cells();
        let mut state = Vec::with_capacity(self.states.len() * cells);
        for values in &self.states {
            state.extend(&values[row * cells..][..cells]);
        }
        State(state)
    }

    /// Feeds every row its next input. `inputs` are end to end.
    pub fn step(&mut self, inputs: &[u16]) {
        let Network { layout, weights: Weights(weights), layers, head } = self.network;
        let cells = layout.padded_cells();
        let kind = layout.architecture.cell;
        let gates = Gates::of(kind);
        let inputs = inputs.chunks_exact(layout.coding.input_len());
        let rows = inputs.len();

        self.embedded.resize(rows * layout.embedding.width(), 0.0);
        let embedded = self.embedded.chunks_exact_mut(layout.embedding.width());
        for (input, embedded) in inputs.zip(embedded) {
            embed(&weights[layout.embedding.range()], &input[..layout.coding.per_step()], embedded);
        }
        let mut below = &self.embedded;
        let states = self.states.as_chunks_mut().0;
        for ((layer, tensors), [output, memory]) in layers.iter().zip(&layout.layers).zip(states) {
            let step = tensors.bias.width();
            fill_rows(&mut self.sums, &weights[tensors.bias.range()], rows);
            let fed = Strided { data: &mut self.sums[gates.input.start * cells..], step };
            layer.input.add_product(below, fed, &mut self.scratch);
            let fed_back = Strided { data: &mut self.sums[gates.recurrent.start * cells..], step };
            layer.recurrent.add_product(output, fed_back, &mut self.scratch);
            self.memory_before.clone_from(memory);
            Step { kind, cells, gates: &mut self.sums, memory_before: &self.memory_before, memory }
                .forward(output);
            below = output;
        }
        fill_rows(&mut self.logits, &weights[layout.head_bias.range()], rows);
        let logits = Strided { data: self.logits.as_mut_slice(), step: layout.head.width() };
        head.add_product(below, logits, &mut self.scratch);
    }

    /// The logits of the last step, without the pointers' bonuses added.
    pub fn logits(&self, row: usize) -> &[f32] {
        let layout = &self.network.layout;
        &self.logits[row * layout.head.width()..][..layout.coding.logits()]
    }
}

fn fill_rows(matrix: &mut Vec<f32>, row: &[f32], rows: usize) {
    matrix.clear();
    for _ in 0..rows {
        matrix.extend(row);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;
    use strum::VariantArray;

    use super::*;
    use crate::{Architecture, CellKind, Coding, IGNORED, Precision, Unrolled};

    const CODING: Coding = Coding::Features { symbols: 30, per_step: 3, heads: &[16], pointers: 0 };
    const STEPS: usize = 12;

    fn quantised(cell: CellKind) -> Quantised {
        let architecture = Architecture { cell, layers: 2, cells: 21, embedding: 18 };
        let layout = Layout::new(architecture, CODING);
        let Weights(weights) = layout.random_weights(&mut ChaCha8Rng::seed_from_u64(1));
        Quantised::of(&layout, &Weights(weights.iter().map(|weight| 2.0 * weight).collect()))
    }

    fn inputs() -> Vec<u16> {
        (0..3 * STEPS as u16).map(|index| index * 7 % 30).collect()
    }

    #[test]
    fn logits_are_near_those_of_the_training_pass_for_every_cell() {
        for &cell in CellKind::VARIANTS {
            let quantised = quantised(cell);
            let mut exact = Unrolled::new(quantised.layout(), 2, STEPS, Precision::F32);
            exact.score(&quantised.weights().0, &inputs().repeat(2), &[IGNORED; 2 * STEPS]);

            let network = Network::new(&quantised);
            let mut rows = Rows::new(&network);
            rows.push(&State::default());
            for (step, input) in inputs().chunks(3).enumerate() {
                rows.step(input);
                let pairs = rows.logits(0).iter().zip(exact.logits(step));
                let error: f32 = pairs.map(|(found, exact)| (found - exact).powi(2)).sum();
                let size: f32 = exact.logits(step).iter().map(|exact| exact.powi(2)).sum();
                assert!(error < 0.01 * size, "{cell} at {step}: {error} against {size}");
            }
        }
    }

    #[test]
    fn a_row_has_the_same_bits_from_a_saved_state_in_any_batch() {
        let network = Network::new(&quantised(CellKind::Lstm));
        let mut alone = Rows::new(&network);
        alone.push(&State::default());
        alone.step(&[1, 2, 3]);

        let mut crowded = Rows::new(&network);
        for _ in 0..9 {
            crowded.push(&State::default());
        }
        crowded.push(&alone.state(0));
        crowded.swap_remove(4);
        crowded.step(&inputs()[..27]);
        alone.step(&inputs()[12..15]);

        assert_eq!(crowded.logits(4), alone.logits(0));
    }
}
