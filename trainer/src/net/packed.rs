//! A network's weights, packed for one batch's products.

use rayon::prelude::*;

use super::cell::Gates;
use super::layout::{Layout, Tensor};
use super::unrolled::Dropout;
use crate::matrix::{Left, Matrix, Precision, Product, Strided};

/// One weight matrix, ready to multiply by going forward, and by its transpose going back.
pub(super) struct PackedMatrix {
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
        let (rows, width) = (tensor.padded_rows(), tensor.width());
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
        let (mut values, width) = (&weights[self.tensor.range()], self.tensor.width());
        if self.is_thinned && dropout.rate > 0.0 {
            values.clone_into(&mut self.thinned);
            dropout.apply_to_weights(self.tensor, &mut self.thinned);
            values = &self.thinned;
        }
        self.precision.pack_across(
            values,
            width,
            &mut self.across.data,
            self.precision.words(2) * width,
        );
        self.precision.pack_along(values, &mut self.along.data);
        // Sixteen rows at a time, so that each cache line written is written whole.
        let (along, words, rows) = (&*self.along.data, self.along.width, self.transposed.width);
        for first in (0..rows).step_by(16) {
            let source = &along[first * words..][..16 * words];
            for (word, line) in self.transposed.data.chunks_exact_mut(rows).enumerate() {
                line[first..first + 16]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(row, slot)| *slot = source[row * words + word]);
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

pub(super) struct Packed {
    pub embedding: PackedMatrix,
    /// Each layer's input and recurrent weights.
    pub layers: Vec<[PackedMatrix; 2]>,
    pub head: PackedMatrix,
    /// The first layer's sums for each character, bias included. Looking these up is far cheaper
    /// than multiplying each character's embedding.
    pub table: Matrix<f32>,
}

impl Packed {
    pub fn new(layout: &Layout, precision: Precision) -> Self {
        let plain = |tensor| PackedMatrix::new(tensor, precision, false);
        Self {
            embedding: plain(layout.embedding),
            layers: layout
                .layers
                .iter()
                .map(|layer| {
                    [plain(layer.input), PackedMatrix::new(layer.recurrent, precision, true)]
                })
                .collect(),
            head: plain(layout.head),
            table: Matrix::zeros(layout.embedding.padded_rows(), layout.layers[0].bias.width()),
        }
    }

    pub fn load(&mut self, layout: &Layout, weights: &[f32], dropout: Dropout) {
        let matrices: Vec<_> =
            self.layers.iter_mut().flatten().chain([&mut self.embedding, &mut self.head]).collect();
        matrices.into_par_iter().for_each(|matrix| matrix.load(weights, dropout));

        let (bias, step) = (&weights[layout.layers[0].bias.range()], self.table.width);
        self.table.data.chunks_exact_mut(step).for_each(|row| row.copy_from_slice(bias));
        let first_column = Gates::of(layout.architecture.cell).input.start * layout.padded_cells();
        let embedding = Left::along(&self.embedding.along.data, self.embedding.along.width);
        self.layers[0][0].forward(
            embedding,
            layout.vocabulary(),
            Strided { data: &mut self.table.data[first_column..], step },
        );
    }

    /// The embedding's transpose, as a left operand.
    pub fn embedding_transposed(&self) -> Left<'_> {
        Left::across(&self.embedding.across.data, self.embedding.across.width)
    }
}
