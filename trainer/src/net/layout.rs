//! Where each of a network's tensors lies in one flat list of numbers.
//!
//! Widths are padded to whole vectors. Padding starts at zero and gets no gradient, so it stays so.

use std::ops::Range;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use tunefinch_evolve::training::{Architecture, CellKind};

use super::cell::Gates;
use crate::matrix::ALIGN;

/// A matrix whose columns come in `blocks`, one for each gate.
#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    start: usize,
    pub rows: usize,
    pub blocks: usize,
    /// Columns in a block, before padding.
    pub block: usize,
}

impl Tensor {
    pub fn padded_rows(self) -> usize {
        if self.rows == 1 { 1 } else { self.rows.next_multiple_of(ALIGN) }
    }

    pub fn width(self) -> usize {
        self.blocks * self.block.next_multiple_of(ALIGN)
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.padded_rows() * self.width()
    }

    /// Without padding.
    pub fn shape(self) -> [usize; 2] {
        [self.rows, self.blocks * self.block]
    }

    /// Where each number that is not padding lies, row by row.
    pub fn indices(self) -> impl Iterator<Item = usize> {
        let block_starts =
            (self.start..).step_by(self.width() / self.blocks).take(self.rows * self.blocks);
        block_starts.flat_map(move |start| start..start + self.block)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Layer {
    /// From the layer below, or from the embedding.
    pub input: Tensor,
    pub recurrent: Tensor,
    pub bias: Tensor,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub architecture: Architecture,
    pub embedding: Tensor,
    pub layers: Vec<Layer>,
    pub head: Tensor,
    pub head_bias: Tensor,
}

impl Layout {
    pub fn new(architecture: Architecture, vocabulary: usize) -> Self {
        let (cells, embedded, gates) = (
            architecture.cells as usize,
            architecture.embedding as usize,
            Gates::of(architecture.cell),
        );
        let mut end = 0;
        let mut next = |rows, blocks, block| {
            let tensor = Tensor { start: end, rows, blocks, block };
            end = tensor.range().end;
            tensor
        };
        let embedding = next(vocabulary, 1, embedded);
        let layer = |index| Layer {
            input: next(if index == 0 { embedded } else { cells }, gates.input.len(), cells),
            recurrent: next(cells, gates.recurrent.len(), cells),
            bias: next(1, gates.count, cells),
        };
        let layers = (0..architecture.layers).map(layer).collect();
        Self {
            architecture,
            embedding,
            layers,
            head: next(cells, 1, vocabulary),
            head_bias: next(1, 1, vocabulary),
        }
    }

    pub fn len(&self) -> usize {
        self.head_bias.range().end
    }

    pub fn vocabulary(&self) -> usize {
        self.embedding.rows
    }

    /// Cells in a layer, with padding.
    pub fn padded_cells(&self) -> usize {
        self.head.padded_rows()
    }

    /// Every tensor in order, with its name in the ONNX file.
    pub fn tensors(&self) -> Vec<(String, Tensor)> {
        let of_layer = |(index, layer): (usize, &Layer)| {
            [("input", layer.input), ("recurrent", layer.recurrent), ("bias", layer.bias)]
                .map(|(name, tensor)| (format!("{name}_{index}"), tensor))
        };
        let ends = [("head".to_owned(), self.head), ("head_bias".to_owned(), self.head_bias)];
        [("embedding".to_owned(), self.embedding)]
            .into_iter()
            .chain(self.layers.iter().enumerate().flat_map(of_layer))
            .chain(ends)
            .collect()
    }

    /// Uniform, at a scale that keeps each layer's sums near 1.
    pub fn random_weights(&self, rng: &mut impl Rng) -> Weights {
        let mut values = vec![0.0; self.len()];
        let mut fill = |tensor: Tensor, bound: f32| {
            tensor.indices().for_each(|index| values[index] = rng.random_range(-bound..bound))
        };
        fill(self.embedding, 3f32.sqrt());
        for tensor in
            self.layers.iter().flat_map(|layer| [layer.input, layer.recurrent]).chain([self.head])
        {
            fill(tensor, 1.0 / (tensor.rows.max(4) as f32).sqrt());
        }
        if self.architecture.cell == CellKind::Lstm {
            // Forget gates start mostly open, so that gradients reach far back from the first step.
            for layer in &self.layers {
                layer
                    .bias
                    .indices()
                    .skip(layer.bias.block)
                    .take(layer.bias.block)
                    .for_each(|index| values[index] = 1.0);
            }
        }
        Weights(values)
    }
}

/// A number for each place of a [`Layout`]. It is stored as bytes, which is far faster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "serde_bytes::ByteBuf", into = "serde_bytes::ByteBuf")]
pub struct Weights(pub Vec<f32>);

impl From<serde_bytes::ByteBuf> for Weights {
    fn from(bytes: serde_bytes::ByteBuf) -> Self {
        Self(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }
}

impl From<Weights> for serde_bytes::ByteBuf {
    fn from(weights: Weights) -> Self {
        weights.0.into_iter().map(f32::to_le_bytes).collect::<Vec<_>>().into_flattened().into()
    }
}
