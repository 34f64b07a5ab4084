//! A network's weights, packed for one batch's products.

use rayon::prelude::*;

use crate::cell::Gates;
use crate::dropout::Dropout;
use crate::layout::{Layout, Tensor};
use crate::matrix::{Left, Matrix, Precision, Product, Strided};

/// One weight matrix, ready to multiply by going forward, and by its transpose going back.
pub struct PackedMatrix {
    tensor: Tensor,
    precision: Precision,
    /// Whether dropout thins it (DropConnect), which regularises a recurrence without cutting it.
    is_thinned: bool,
    thinned: Vec<f32>,
    along: Matrix<u32>,
    across: Matrix<u32>,
    transposed: Matrix<u32>,
}

impl PackedMatrix {
    fn new(tensor: Tensor, precision: Precision, is_thinned: bool) -> Self {
        let rows = tensor.padded_rows();
        let width = tensor.width();
        Self {
            tensor,
            precision,
            is_thinned,
            thinned: Vec::new(),
            along: Matrix::zeros(rows, precision.words(width)),
            across: Matrix::zeros(precision.words(rows), width),
            transposed: Matrix::zeros(precision.words(width), rows),
        }
    }

    fn load(&mut self, weights: &[f32], dropout: Dropout) {
        let mut values = &weights[self.tensor.range()];
        if self.is_thinned && dropout.rate > 0.0 {
            values.clone_into(&mut self.thinned);
            dropout.apply_to_weights(self.tensor, &mut self.thinned);
            values = &self.thinned;
        }
        let width = self.tensor.width();
        let pair_step = self.precision.words(2) * width;
        self.precision.pack_across(values, width, &mut self.across.data, pair_step);
        self.precision.pack_along(values, &mut self.along.data);
        self.transpose();
    }

    /// Goes sixteen rows at a time, so that each cache line written is written whole.
    fn transpose(&mut self) {
        let words = self.along.width;
        let rows = self.transposed.width;
        for first in (0..rows).step_by(16) {
            let source = &self.along.data[first * words..][..16 * words];
            for (word, line) in self.transposed.data.chunks_exact_mut(rows).enumerate() {
                for (row, slot) in line[first..first + 16].iter_mut().enumerate() {
                    *slot = source[row * words + word];
                }
            }
        }
    }

    /// `sums += inputs * self`.
    pub fn forward(&self, inputs: Left<'_>, rows: usize, sums: Strided<&mut [f32]>) {
        let right = Strided { data: &*self.across.data, step: self.across.width };
        self.precision.multiply(Product {
            left: inputs,
            right,
            sums,
            rows,
            columns: right.step,
            depth: self.precision.words(self.tensor.rows),
        });
    }

    /// `sums += gradients * transpose(self)`.
    pub fn backward(&self, gradients: Left<'_>, rows: usize, sums: &mut [f32]) {
        let right = Strided { data: &*self.transposed.data, step: self.transposed.width };
        let sums = Strided { data: sums, step: right.step };
        self.precision.multiply(Product {
            left: gradients,
            right,
            sums,
            rows,
            columns: right.step,
            depth: self.along.width,
        });
    }
}

/// One layer's weights, but for its bias.
pub struct PackedLayer {
    pub input: PackedMatrix,
    pub recurrent: PackedMatrix,
}

pub struct Packed {
    pub embedding: PackedMatrix,
    pub layers: Vec<PackedLayer>,
    pub head: PackedMatrix,
    /// The first layer's sums for each character, bias included. Looking these up is far cheaper
    /// than multiplying each character's embedding. A network of features has none.
    pub table: Matrix<f32>,
}

impl Packed {
    pub fn new(layout: &Layout, precision: Precision) -> Self {
        let plain = |tensor| PackedMatrix::new(tensor, precision, false);
        let layers = layout.layers.iter().map(|layer| PackedLayer {
            input: plain(layer.input),
            recurrent: PackedMatrix::new(layer.recurrent, precision, true),
        });
        let characters = if layout.has_table() { layout.embedding.padded_rows() } else { 0 };
        Self {
            embedding: plain(layout.embedding),
            layers: layers.collect(),
            head: plain(layout.head),
            table: Matrix::zeros(characters, layout.layers[0].bias.width()),
        }
    }

    pub fn load(&mut self, layout: &Layout, weights: &[f32], dropout: Dropout) {
        let mut matrices = Vec::new();
        for layer in &mut self.layers {
            matrices.extend([&mut layer.input, &mut layer.recurrent]);
        }
        matrices.push(&mut self.head);
        matrices.into_par_iter().for_each(|matrix| matrix.load(weights, dropout));
        if layout.has_table() {
            self.fill_table(layout, weights);
        }
    }

    fn fill_table(&mut self, layout: &Layout, weights: &[f32]) {
        self.embedding.load(weights, Dropout::default());
        let bias = &weights[layout.layers[0].bias.range()];
        let step = self.table.width;
        for row in self.table.data.chunks_exact_mut(step) {
            row.copy_from_slice(bias);
        }
        let first_column = Gates::of(layout.architecture.cell).input.start * layout.padded_cells();
        let embedding = Left::along(&self.embedding.along.data, self.embedding.along.width);
        let sums = Strided { data: &mut self.table.data[first_column..], step };
        self.layers[0].input.forward(embedding, layout.coding.symbols(), sums);
    }

    /// The embedding's transpose, as a left operand.
    pub fn embedding_transposed(&self) -> Left<'_> {
        Left::across(&self.embedding.across.data, self.embedding.across.width)
    }
}
