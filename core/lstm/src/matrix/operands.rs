//! Matrices, and the views of them that a product takes.

use std::ops::Range;

use aligned_vec::{AVec, avec};

/// Every matrix's width is a multiple of this, the widest vector.
pub const ALIGN: usize = 16;

/// Rows of one width, end to end.
pub struct Matrix<T> {
    /// Aligned, so that no vector straddles two cache lines.
    pub data: AVec<T>,
    pub width: usize,
}

impl<T: Copy + Default> Matrix<T> {
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { data: avec![T::default(); rows * width], width }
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
    /// The width of the result, which is a multiple of [`ALIGN`].
    pub columns: usize,
    /// The length of the summed axis, in words.
    pub depth: usize,
}
