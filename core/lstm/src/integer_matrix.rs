//! A quantised matrix, packed to multiply values between -1 and 1 that have been rounded to bytes.

use fearless_simd::{Level, Simd, dispatch};

use crate::layout::Tensor;
use crate::matrix::{ALIGN, Left, Matrix, Product, Strided, int8};
use crate::quantised::Part;

/// The byte that stands for zero, and the steps from there to 1.
const ZERO: i32 = 128;
const STEPS: f32 = 127.0;
/// The columns that are packed together, so that the kernel reads its weights in order.
const PANEL: usize = 3 * ALIGN;

pub struct IntegerMatrix {
    /// `[panel][word][column]`. A word holds four rows of one column.
    words: Matrix<u32>,
    depth: usize,
    /// Each column's sum starts from this, which takes out what the bytes' zero adds.
    offsets: Vec<i32>,
    scales: Vec<f32>,
}

/// Buffers that every product may use.
#[derive(Default)]
pub struct Scratch {
    left: Vec<u32>,
    sums: Vec<i32>,
}

impl IntegerMatrix {
    pub fn new(tensor: Tensor, part: Part<'_>) -> Self {
        let width = tensor.width();
        let depth = tensor.padded_rows() / 4;
        let mut words = Matrix::<u32>::zeros(width.div_ceil(PANEL), depth * PANEL);
        let mut offsets = vec![0; width];
        let mut scales = vec![0.0; width];
        let bytes: &mut [i8] = bytemuck::cast_slice_mut(&mut words.data);
        let first = tensor.range().start;
        let columns: Vec<_> = tensor.indices().take(part.scales.len()).collect();
        for (row, values) in part.values.chunks_exact(columns.len()).enumerate() {
            for ((index, &value), scale) in columns.iter().zip(values).zip(part.scales) {
                let column = index - first;
                let word = (column / PANEL * depth + row / 4) * PANEL + column % PANEL;
                bytes[4 * word + row % 4] = value;
                offsets[column] -= ZERO * i32::from(value);
                scales[column] = scale / STEPS;
            }
        }
        Self { words, depth, offsets, scales }
    }

    /// `sums += inputs * self`, for as many rows as `inputs` has.
    pub fn add_product(&self, inputs: &[f32], sums: Strided<&mut [f32]>, scratch: &mut Scratch) {
        dispatch!(Level::new(), simd => self.add_product_with(simd, inputs, sums, scratch));
    }

    #[inline(always)]
    fn add_product_with<S: Simd>(
        &self,
        _: S,
        inputs: &[f32],
        sums: Strided<&mut [f32]>,
        scratch: &mut Scratch,
    ) {
        let width = self.offsets.len();
        let rows = inputs.len() / (4 * self.depth);
        scratch.left.resize(rows * self.depth, 0);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut scratch.left);
        for (byte, value) in bytes.iter_mut().zip(inputs) {
            // Floats of this size are whole numbers, so the sum is rounded, and ends in its byte.
            const ROUNDER: f32 = (3 << 22 | ZERO) as f32;
            *byte = (value * STEPS + ROUNDER).to_bits() as u8;
        }
        scratch.sums.clear();
        for _ in 0..rows {
            scratch.sums.extend(&self.offsets);
        }
        let whole: &mut [f32] = bytemuck::cast_slice_mut(&mut scratch.sums);
        for (panel, words) in self.words.data.chunks_exact(self.words.width).enumerate() {
            int8::multiply(Product {
                left: Left::along(&scratch.left, self.depth),
                right: Strided { data: words, step: PANEL },
                sums: Strided { data: &mut whole[panel * PANEL..], step: width },
                rows,
                columns: PANEL.min(width - panel * PANEL),
                depth: self.depth,
            });
        }
        for (sums, whole) in sums.data.chunks_mut(sums.step).zip(scratch.sums.chunks_exact(width)) {
            for ((sum, &whole), scale) in sums.iter_mut().zip(whole).zip(&self.scales) {
                *sum += whole as f32 * scale;
            }
        }
    }
}
