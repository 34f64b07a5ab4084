//! The one register-tiled kernel behind every product.

#![allow(unsafe_code, reason = "a bounds check on every load would halve the kernel's speed")]

use fearless_simd::{Simd, prelude::*};

use super::operands::Product;

/// Words of depth at a time, so that the right operand's slab stays in the L2 cache.
const DEPTH_BLOCK: usize = 256;
const TILE_VECTORS: usize = 3;

/// One instruction that multiplies words and adds them to sums of 32 bits.
pub(super) trait Multiplier: Copy {
    type S: Simd;

    fn simd(self) -> Self::S;
    fn add_product(self, sum: Sums<Self>, left: Words<Self>, right: Words<Self>) -> Sums<Self>;
}

pub(super) type Sums<M> = <<M as Multiplier>::S as Simd>::f32s;
pub(super) type Words<M> = <<M as Multiplier>::S as Simd>::u32s;

/// Multiplies one f32 to a word, by fused multiply-add.
#[derive(Clone, Copy)]
pub(super) struct Fused<S>(pub S);

impl<S: Simd> Multiplier for Fused<S> {
    type S = S;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn add_product(self, sum: S::f32s, left: S::u32s, right: S::u32s) -> S::f32s {
        S::f32s::from_bits(left).mul_add(S::f32s::from_bits(right), sum)
    }
}

/// A tile's first row, column and word, and how many words it sums.
#[derive(Clone, Copy)]
struct Corner {
    row: usize,
    column: usize,
    word: usize,
    depth: usize,
}

#[inline(always)]
pub(super) fn multiply<M: Multiplier>(multiplier: M, mut product: Product<'_>) {
    let lanes = Sums::<M>::LEN;
    for word in (0..product.depth).step_by(DEPTH_BLOCK) {
        let depth = DEPTH_BLOCK.min(product.depth - word);
        for column in (0..product.columns).step_by(TILE_VECTORS * lanes) {
            let corner = Corner { row: 0, column, word, depth };
            match (product.columns - column) / lanes {
                1 => strip::<M, 1>(multiplier, &mut product, corner),
                2 => strip::<M, 2>(multiplier, &mut product, corner),
                _ => strip::<M, TILE_VECTORS>(multiplier, &mut product, corner),
            }
        }
    }
}

#[inline(always)]
fn strip<M: Multiplier, const VECTORS: usize>(
    multiplier: M,
    product: &mut Product<'_>,
    mut corner: Corner,
) {
    // A tile's sums and both its operands must fit the registers: 32 of them, or 16 on AVX2.
    let most_rows = if Sums::<M>::LEN == 8 { 3 } else { 7 };
    while corner.row < product.rows {
        // Rows are shared evenly between tiles, since a thin last one could not keep the CPU busy.
        let rows_left = product.rows - corner.row;
        let tiles_left = rows_left.div_ceil(most_rows);
        corner.row += match rows_left.div_ceil(tiles_left).min(most_rows) {
            1 => tile::<M, 1, VECTORS>(multiplier, product, corner),
            2 => tile::<M, 2, VECTORS>(multiplier, product, corner),
            3 => tile::<M, 3, VECTORS>(multiplier, product, corner),
            4 => tile::<M, 4, VECTORS>(multiplier, product, corner),
            5 => tile::<M, 5, VECTORS>(multiplier, product, corner),
            6 => tile::<M, 6, VECTORS>(multiplier, product, corner),
            _ => tile::<M, 7, VECTORS>(multiplier, product, corner),
        };
    }
}

/// Adds one tile of the product to its sums, and returns `ROWS`.
#[inline(always)]
fn tile<M: Multiplier, const ROWS: usize, const VECTORS: usize>(
    multiplier: M,
    product: &mut Product<'_>,
    corner: Corner,
) -> usize {
    let simd = multiplier.simd();
    let lanes = Sums::<M>::LEN;
    let Corner { row, column, word, depth } = corner;
    let row_step = product.left.row_step;
    let word_step = product.left.word_step;
    let right_step = product.right.step;
    let sum_step = product.sums.step;
    let left = &product.left.words[row * row_step + word * word_step..]
        [..=(ROWS - 1) * row_step + (depth - 1) * word_step];
    let right = &product.right.data[word * right_step + column..]
        [..(depth - 1) * right_step + VECTORS * lanes];
    let stored = &mut product.sums.data[row * sum_step + column..]
        [..(ROWS - 1) * sum_step + VECTORS * lanes];

    let mut sums = [[Sums::<M>::splat(simd, 0.0); VECTORS]; ROWS];
    for (m, sums) in sums.iter_mut().enumerate() {
        for (v, sum) in sums.iter_mut().enumerate() {
            *sum = Sums::<M>::from_slice(simd, &stored[m * sum_step + v * lanes..][..lanes]);
        }
    }
    for k in 0..depth {
        let mut rights = [Words::<M>::splat(simd, 0); VECTORS];
        for (v, vector) in rights.iter_mut().enumerate() {
            let start = k * right_step + v * lanes;
            // SAFETY: `right` was cut to end with the last vector of the last k.
            *vector =
                Words::<M>::from_slice(simd, unsafe { right.get_unchecked(start..start + lanes) });
        }
        for (m, sums) in sums.iter_mut().enumerate() {
            // SAFETY: `left` was cut to end with the last word of the last row.
            let word = Words::<M>::splat(simd, unsafe {
                *left.get_unchecked(m * row_step + k * word_step)
            });
            for (v, sum) in sums.iter_mut().enumerate() {
                *sum = multiplier.add_product(*sum, word, rights[v]);
            }
        }
    }
    for (m, sums) in sums.iter().enumerate() {
        for (v, sum) in sums.iter().enumerate() {
            sum.store_slice(&mut stored[m * sum_step + v * lanes..][..lanes]);
        }
    }
    ROWS
}
