//! Turns one step's features into the vector that the first layer reads.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use tunefinch_maths::tanh;

use crate::matrix::ALIGN;

/// Sets `embedded` to the tanh of the sum of the rows of `table` that `symbols` number.
pub fn embed(table: &[f32], symbols: &[u16], embedded: &mut [f32]) {
    dispatch!(Level::new(), simd => embed_with(simd, table, symbols, embedded));
}

#[inline(always)]
fn embed_with<S: Simd>(simd: S, table: &[f32], symbols: &[u16], embedded: &mut [f32]) {
    let width = embedded.len();
    for (index, values) in embedded.chunks_exact_mut(ALIGN).enumerate() {
        let mut sum = f32x16::splat(simd, 0.0);
        for &symbol in symbols {
            let start = usize::from(symbol) * width + index * ALIGN;
            sum += f32x16::from_slice(simd, &table[start..start + ALIGN]);
        }
        tanh(sum).store_slice(values);
    }
}

/// Adds `gradient`, which is that of the sum, to each row of `table` that `symbols` number.
pub fn add_gradient(table: &mut [f32], symbols: &[u16], gradient: &[f32]) {
    dispatch!(Level::new(), simd => add_gradient_with(simd, table, symbols, gradient));
}

#[inline(always)]
fn add_gradient_with<S: Simd>(_: S, table: &mut [f32], symbols: &[u16], gradient: &[f32]) {
    for &symbol in symbols {
        let row = &mut table[usize::from(symbol) * gradient.len()..];
        for (sum, value) in row.iter_mut().zip(gradient) {
            *sum += value;
        }
    }
}
