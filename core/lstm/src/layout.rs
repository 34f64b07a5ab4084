//! Where each of a network's tensors lies in one flat list of numbers.
//!
//! Widths are padded to whole vectors. Padding starts at zero and gets no gradient, so it stays so.

use std::ops::Range;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::architecture::{Architecture, CellKind};
use crate::cell::Gates;
use crate::coding::Coding;
use crate::matrix::ALIGN;

/// A matrix whose columns come in `blocks`, one for each gate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tensor {
    start: usize,
    pub rows: usize,
    pub blocks: usize,
    /// Columns in a block, before padding.
    pub block: usize,
    /// A bias is one row. The rows of weights are padded, even if there is only one.
    is_bias: bool,
}

impl Tensor {
    pub(crate) fn padded_rows(self) -> usize {
        if self.is_bias { 1 } else { self.rows.next_multiple_of(ALIGN) }
    }

    pub(crate) fn width(self) -> usize {
        self.blocks * self.block.next_multiple_of(ALIGN)
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.start + self.padded_rows() * self.width()
    }

    /// Its rows and columns, without padding.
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

/// The tensors of one recurrent layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// The weights from the layer below, or from the embedding.
    pub input: Tensor,
    pub recurrent: Tensor,
    pub bias: Tensor,
}

/// The tensors of a whole network, which lie end to end in this order.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub architecture: Architecture,
    pub coding: Coding,
    pub embedding: Tensor,
    pub layers: Vec<Layer>,
    pub head: Tensor,
    pub head_bias: Tensor,
}

impl Layout {
    /// The layout of a network that reads and predicts by `coding`.
    pub fn new(architecture: Architecture, coding: Coding) -> Self {
        let cells = architecture.cells as usize;
        let embedded = architecture.embedding as usize;
        let gates = Gates::of(architecture.cell);
        let mut end = 0;
        // A tensor with no rows of its own is a bias.
        let mut next = |rows: Option<usize>, blocks, block| {
            let is_bias = rows.is_none();
            let tensor = Tensor { start: end, rows: rows.unwrap_or(1), blocks, block, is_bias };
            end = tensor.range().end;
            tensor
        };
        let embedding = next(Some(coding.symbols()), 1, embedded);
        let layer = |index| Layer {
            input: next(Some(if index == 0 { embedded } else { cells }), gates.input.len(), cells),
            recurrent: next(Some(cells), gates.recurrent.len(), cells),
            bias: next(None, gates.count, cells),
        };
        let layers = (0..architecture.layers).map(layer).collect();
        Self {
            architecture,
            coding,
            embedding,
            layers,
            head: next(Some(cells), 1, coding.logits()),
            head_bias: next(None, 1, coding.logits()),
        }
    }

    /// How many numbers it holds, with padding.
    #[expect(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.head_bias.range().end
    }

    /// Whether its first layer's sums can be looked up, one row for each symbol.
    pub fn has_table(&self) -> bool {
        matches!(self.coding, Coding::Text(_))
    }

    /// Cells in a layer, with padding.
    pub(crate) fn padded_cells(&self) -> usize {
        self.head.padded_rows()
    }

    /// Every tensor in order, with its name in the ONNX file.
    pub fn tensors(&self) -> Vec<(String, Tensor)> {
        let mut tensors = vec![("embedding".to_owned(), self.embedding)];
        for (index, layer) in self.layers.iter().enumerate() {
            tensors.push((format!("input_{index}"), layer.input));
            tensors.push((format!("recurrent_{index}"), layer.recurrent));
            tensors.push((format!("bias_{index}"), layer.bias));
        }
        tensors.push(("head".to_owned(), self.head));
        tensors.push(("head_bias".to_owned(), self.head_bias));
        tensors
    }

    /// Weights drawn uniformly, at a scale that keeps each layer's sums near 1.
    pub fn random_weights(&self, rng: &mut impl Rng) -> Weights {
        let mut values = vec![0.0; self.len()];
        let mut fill = |tensor: Tensor, bound: f32| {
            for index in tensor.indices() {
                values[index] = rng.random_range(-bound..bound);
            }
        };
        fill(self.embedding, (3.0 / self.coding.per_step() as f32).sqrt());
        let matrices = self.layers.iter().flat_map(|layer| [layer.input, layer.recurrent]);
        for tensor in matrices.chain([self.head]) {
            fill(tensor, 1.0 / (tensor.rows.max(4) as f32).sqrt());
        }
        if self.architecture.cell == CellKind::Lstm {
            // Forget gates start mostly open, so that gradients reach far back from the first step.
            for Layer { bias, .. } in &self.layers {
                for index in bias.indices().skip(bias.block).take(bias.block) {
                    values[index] = 1.0;
                }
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
