//! Packs operands at either precision, and multiplies them with its kernel.

use fearless_simd::{Level, Simd, dispatch};

use super::operands::Product;
use super::{bf16, kernel};

/// How the operands of matrix products are held. Sums are always f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    F32,
    /// A product at this precision panics unless [`Precision::fastest`] gives it.
    Bf16,
}

#[inline(always)]
fn two_bf16(low: f32, high: f32) -> u32 {
    let rounded = |value: f32| value.to_bits().wrapping_add(0x8000);
    rounded(low) >> 16 | rounded(high) & 0xffff_0000
}

impl Precision {
    /// bf16 if the CPU multiplies it, which is twice as fast.
    pub fn fastest() -> Self {
        if bf16::is_available() { Self::Bf16 } else { Self::F32 }
    }

    /// The words that hold `values` values.
    pub(crate) fn words(self, values: usize) -> usize {
        if self == Self::Bf16 { values.div_ceil(2) } else { values }
    }

    pub(crate) fn multiply(self, product: Product<'_>) {
        match self {
            Self::F32 => {
                dispatch!(Level::new(), simd => kernel::multiply(kernel::Fused(simd), product))
            }
            Self::Bf16 => bf16::multiply(product),
        }
    }

    /// Packs neighbours within `values`, of which there is an even number.
    pub(crate) fn pack_along(self, values: &[f32], words: &mut [u32]) {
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
    pub(crate) fn pack_across(
        self,
        rows: &[f32],
        width: usize,
        words: &mut [u32],
        pair_step: usize,
    ) {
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
                    let (lows, highs) = pair.split_at(width);
                    for ((word, &low), &high) in words.iter_mut().zip(lows).zip(highs) {
                        *word = two_bf16(low, high);
                    }
                }
            }
        }
    }

    /// Adds row `which` (0 or 1) of a pair that was packed across into `sums`.
    #[inline(always)]
    pub(crate) fn add_unpacked(self, pair: &[u32], which: usize, sums: &mut [f32]) {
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
    use crate::matrix::operands::{Left, Strided};

    fn assert_matches_plain_product(
        precision: Precision,
        rows: usize,
        columns: usize,
        inner: usize,
    ) {
        // Small whole numbers are exact in bf16 too.
        let value = |index: usize| ((index * 7 + index / 5) % 9) as f32 - 4.0;
        let left: Vec<f32> = (0..rows * inner).map(value).collect();
        let right: Vec<f32> = (3..inner * columns + 3).map(value).collect();
        let mut left_words = vec![0; left.len()];
        let mut right_words = vec![0; right.len()];
        precision.pack_along(&left, &mut left_words);
        precision.pack_across(&right, columns, &mut right_words, precision.words(2) * columns);

        let mut sums = vec![1.0; rows * columns];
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
            let (m, n) = (index / columns, index % columns);
            let plain: f32 = (0..inner).map(|k| left[m * inner + k] * right[k * columns + n]).sum();
            assert_eq!(sum, 1.0 + plain, "{precision:?} {rows} x {columns}");
        }
    }

    #[test]
    fn every_tile_shape_matches_a_plain_product() {
        for precision in [Precision::F32, Precision::fastest()] {
            for rows in 1..=15 {
                let columns = 16 * (1 + rows % 5);
                let inner = [2, 38, 700][rows % 3];
                assert_matches_plain_product(precision, rows, columns, inner);
            }
        }
    }
}
