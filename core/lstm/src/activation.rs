//! Activation functions on vectors, which round alike on every CPU.

use std::f32::consts::{LN_2, LOG2_E};

use fearless_simd::{Level, Simd, dispatch, f32x16, i32x16, prelude::*};
use tunefinch_maths::tanh;

use crate::matrix::ALIGN;

#[inline(always)]
pub(crate) fn sigmoid<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    tanh(x * 0.5).mul_add_precise(0.5, 0.5)
}

/// The exponential of x up to 0, as a power of two times a Taylor series for the rest.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    let x = x.max(-80.0);
    let twos = (x * LOG2_E).round_ties_even();
    let rest = twos.mul_add_precise(-LN_2, x);
    let mut series = f32x16::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add_precise(rest, coefficient);
    }
    series * ((twos.to_int::<i32x16<S>>() + 127) << 23).bitcast::<f32x16<S>>()
}

/// Turns the first `count` of `logits`, times `sharpness`, into probabilities. The rest, which pad
/// it to a multiple of [`ALIGN`], become zero.
pub fn softmax(logits: &mut [f32], count: usize, sharpness: f32) {
    dispatch!(Level::new(), simd => softmax_with(simd, logits, count, sharpness));
}

#[inline(always)]
fn softmax_with<S: Simd>(simd: S, logits: &mut [f32], count: usize, sharpness: f32) {
    logits[count..].fill(f32::MIN);
    let mut highest = f32x16::splat(simd, f32::MIN);
    for chunk in logits.chunks_exact(ALIGN) {
        highest = highest.max(f32x16::from_slice(simd, chunk));
    }
    let highest = highest.reduce_max();
    let mut total = f32x16::splat(simd, 0.0);
    for chunk in logits.chunks_exact_mut(ALIGN) {
        let weights = exp(simd, (f32x16::from_slice(simd, chunk) - highest) * sharpness);
        weights.store_slice(chunk);
        total += weights;
    }
    let scale = 1.0 / total.reduce_sum();
    for chunk in logits.chunks_exact_mut(ALIGN) {
        (f32x16::from_slice(simd, chunk) * scale).store_slice(chunk);
    }
    logits[count..].fill(0.0);
}
