//! Matrix products tuned to a recurrent network's shapes, in f32 or bf16.
//!
//! Operands are packed into 32-bit words, each holding one f32 or two bf16 values that are
//! neighbours along the summed axis. Sums are always f32. Every element of a result is summed in
//! index order, so how the work is tiled or shared between threads never changes a bit of it.

mod bf16;
mod kernel;

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use tunefinch_sound::Aligned;

/// Every matrix's width is a multiple of this, the widest vector.
pub const ALIGN: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    F32,
    Bf16,
}

impl Precision {
    /// bf16 if the CPU multiplies it, which is twice as fast.
    pub fn fastest() -> Self {
        if bf16::is_available() { Self::Bf16 } else { Self::F32 }
    }

    /// The words that hold `values` values.
    pub fn words(self, values: usize) -> usize {
        if self == Self::Bf16 { values.div_ceil(2) } else { values }
    }
}

/// Rows of one width, end to end.
pub struct Matrix<T> {
    pub data: Aligned<T>,
    pub width: usize,
}

impl<T: Copy + Default> Matrix<T> {
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { data: Aligned::zeros(rows * width), width }
    }

    pub fn rows(&self, rows: Range<usize>) -> &[T] {
        &self.data[rows.start * self.width..rows.end * self.width]
    }

    pub fn rows_mut(&mut self, rows: Range<usize>) -> &mut [T] {
        &mut self.data[rows.start * self.width..rows.end * self.width]
    }
}

/// The left operand: word `k` of row `m` is at `m * row_step + k * word_step`.
#[derive(Clone, Copy)]
pub struct Left<'a> {
    pub words: &'a [u32],
    pub row_step: usize,
    pub word_step: usize,
}

impl<'a> Left<'a> {
    /// Rows that were packed along their length.
    pub fn along(words: &'a [u32], row_step: usize) -> Self {
        Self { words, row_step, word_step: 1 }
    }

    /// The transpose of rows that were packed across one another.
    pub fn across(words: &'a [u32], word_step: usize) -> Self {
        Self { words, row_step: 1, word_step }
    }
}

/// Rows that start `step` apart.
#[derive(Clone, Copy)]
pub struct Strided<T> {
    pub data: T,
    pub step: usize,
}

/// `sums[m][n] += sum over k of left[m][k] * right[k][n]`.
pub struct Product<'a> {
    pub left: Left<'a>,
    /// Packed across its rows.
    pub right: Strided<&'a [u32]>,
    pub sums: Strided<&'a mut [f32]>,
    pub rows: usize,
    /// A multiple of [`ALIGN`].
    pub columns: usize,
    /// In words.
    pub depth: usize,
}

#[inline(always)]
fn two_bf16(low: f32, high: f32) -> u32 {
    let rounded = |value: f32| value.to_bits().wrapping_add(0x8000);
    rounded(low) >> 16 | rounded(high) & 0xffff_0000
}

impl Precision {
    pub fn multiply(self, product: Product<'_>) {
        match self {
            Self::F32 => {
                dispatch!(Level::new(), simd => kernel::multiply(kernel::Fused(simd), product))
            }
            Self::Bf16 => bf16::multiply(product),
        }
    }

    /// Packs neighbours within `values`, of which there is an even number.
    pub fn pack_along(self, values: &[f32], words: &mut [u32]) {
        dispatch!(Level::new(), simd => self.pack_along_with(simd, values, words));
    }

    #[inline(always)]
    fn pack_along_with<S: Simd>(self, _: S, values: &[f32], words: &mut [u32]) {
        match self {
            Self::F32 => words[..values.len()].copy_from_slice(bytemuck::cast_slice(values)),
            Self::Bf16 => {
                for (word, &[low, high]) in words.iter_mut().zip(values.as_chunks().0) {
                    *word = two_bf16(low, high);
                }
            }
        }
    }

    /// Packs an even number of rows of `width` across one another. Rows `2 i` and `2 i + 1` go
    /// to the words from `i * pair_step`.
    pub fn pack_across(self, rows: &[f32], width: usize, words: &mut [u32], pair_step: usize) {
        dispatch!(Level::new(), simd => self.pack_across_with(simd, rows, width, words, pair_step));
    }

    #[inline(always)]
    fn pack_across_with<S: Simd>(
        self,
        _: S,
        rows: &[f32],
        width: usize,
        words: &mut [u32],
        pair_step: usize,
    ) {
        for (pair, words) in rows.chunks_exact(2 * width).zip(words.chunks_mut(pair_step)) {
            match self {
                Self::F32 => words[..pair.len()].copy_from_slice(bytemuck::cast_slice(pair)),
                Self::Bf16 => {
                    for ((word, &low), &high) in
                        words.iter_mut().zip(&pair[..width]).zip(&pair[width..])
                    {
                        *word = two_bf16(low, high);
                    }
                }
            }
        }
    }

    /// Adds row `which` (0 or 1) of a pair that was packed across into `sums`.
    #[inline(always)]
    pub fn add_unpacked(self, pair: &[u32], which: usize, sums: &mut [f32]) {
        let (words, shift, mask) = match self {
            Self::F32 => (&pair[which * sums.len()..], 0, u32::MAX),
            Self::Bf16 => (pair, 16 * (1 - which), 0xffff_0000),
        };
        for (sum, word) in sums.iter_mut().zip(words) {
            *sum += f32::from_bits(word << shift & mask);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tile_shape_matches_a_plain_product() {
        // Small whole numbers are exact in bf16 too.
        let value = |index: usize| ((index * 7 + index / 5) % 9) as f32 - 4.0;
        for precision in [Precision::F32, Precision::fastest()] {
            for (rows, columns, inner) in
                (1..=15).map(|rows| (rows, 16 * (1 + rows % 5), [2, 38, 700][rows % 3]))
            {
                let (left, right): (Vec<f32>, Vec<f32>) = (
                    (0..rows * inner).map(value).collect(),
                    (3..inner * columns + 3).map(value).collect(),
                );
                let (mut left_words, mut right_words, mut sums) =
                    (vec![0; left.len()], vec![0; right.len()], vec![1.0; rows * columns]);
                precision.pack_along(&left, &mut left_words);
                precision.pack_across(
                    &right,
                    columns,
                    &mut right_words,
                    precision.words(2) * columns,
                );
                let depth = precision.words(inner);
                precision.multiply(Product {
                    left: Left::along(&left_words, depth),
                    right: Strided { data: &right_words, step: columns },
                    sums: Strided { data: &mut sums, step: columns },
                    rows,
                    columns,
                    depth,
                });
                for (index, sum) in sums.into_iter().enumerate() {
                    let plain: f32 = (0..inner)
                        .map(|k| {
                            left[index / columns * inner + k] * right[k * columns + index % columns]
                        })
                        .sum();
                    assert_eq!(sum, 1.0 + plain, "{precision:?} {rows} x {columns}");
                }
            }
        }
    }
}
