//! tanh and sine on vectors, from operations that round alike on every CPU.
//!
//! One ulp changes the sound of most sine networks, and a stored network must sound the same for
//! ever. So no result here may change, and nothing here may call the platform's maths library or
//! an approximate instruction. Both fits are minimax. Their polynomials are monic, which turns a
//! multiplication into an addition; callers fold the scale into a factor that they apply anyway.

use fearless_simd::{Simd, SimdFloat};

const TANH_LIMIT: f32 = 7.2;
const TANH_NUMERATOR: [f64; 4] = [3.821384789e-6, 2.253728992e-3, 1.227596074e-1, 9.999947033e-1];
const TANH_DENOMINATOR: [f64; 4] = [1.398363604e-4, 2.096331885e-2, 4.560750199e-1, 1.0];
const SINE: [f64; 6] =
    [-12.271215107, 41.205365549, -76.580093985, 81.596183244, -41.341421374, 6.283182818];

/// Long division leaves `tanh(x) = x (TANH_QUOTIENT + remainder / denominator)`.
const TANH_QUOTIENT: f64 = TANH_NUMERATOR[0] / TANH_DENOMINATOR[0];
const TANH_REMAINDER: [f64; 3] = [
    TANH_NUMERATOR[1] - TANH_QUOTIENT * TANH_DENOMINATOR[1],
    TANH_NUMERATOR[2] - TANH_QUOTIENT * TANH_DENOMINATOR[2],
    TANH_NUMERATOR[3] - TANH_QUOTIENT * TANH_DENOMINATOR[3],
];
/// The factor that [`add_sine`] leaves out. The sine is good to 1e-6.
pub const SINE_SCALE: f64 = SINE[0];

/// An array like the first argument, with the expression's value at each index.
///
/// It lets a kernel go operation by operation, not vector by vector, which is faster because the
/// CPU overlaps only instructions that lie close together.
#[macro_export]
macro_rules! each {
    ($like:expr, |$v:ident| $value:expr) => {{
        let mut result = $like;
        for $v in 0..result.len() {
            result[$v] = $value;
        }
        result
    }};
}

/// A polynomial divided by its leading coefficient, by Horner's rule.
#[inline(always)]
fn monic<S: Simd, V: SimdFloat<S, Element = f32>, const N: usize, const TERMS: usize>(
    z: [V; N],
    highest_first: [f64; TERMS],
) -> [V; N] {
    let coefficient = |index: usize| (highest_first[index] / highest_first[0]) as f32;
    let mut sum = each!(z, |v| z[v] + coefficient(1));
    for index in 2..TERMS {
        sum = each!(z, |v| sum[v].mul_add_precise(z[v], coefficient(index)));
    }
    sum
}

/// The two coefficients with which [`scaled_tanh`] gives `scale * tanh(x)`.
#[inline(always)]
pub fn tanh_coefficients(scale: f64) -> (f32, f32) {
    ((scale * TANH_QUOTIENT) as f32, (scale * TANH_REMAINDER[0] / TANH_DENOMINATOR[0]) as f32)
}

/// `scale * tanh(x)`, where `quotient` and `remainder` are the [`tanh_coefficients`] of `scale`.
#[inline(always)]
pub fn scaled_tanh<S: Simd, V: SimdFloat<S, Element = f32>, const N: usize>(
    x: [V; N],
    quotient: &[V; N],
    remainder: &[V; N],
) -> [V; N] {
    let x = each!(x, |v| x[v].max(-TANH_LIMIT).min(TANH_LIMIT));
    let z = each!(x, |v| x[v] * x[v]);
    let top = monic(z, TANH_REMAINDER);
    let bottom = monic(z, TANH_DENOMINATOR);
    each!(x, |v| x[v] * (top[v] / bottom[v]).mul_add_precise(remainder[v], quotient[v]))
}

/// The hyperbolic tangent to 1.5e-6, with the same bits on every CPU.
#[inline(always)]
pub fn tanh<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    let (quotient, remainder) = tanh_coefficients(1.0);
    scaled_tanh([x], &[V::splat(x.token(), quotient)], &[V::splat(x.token(), remainder)])[0]
}

/// `addend + sin(2 pi turns) / SINE_SCALE`.
#[inline(always)]
pub fn add_sine<S: Simd, V: SimdFloat<S, Element = f32>, const N: usize>(
    turns: [V; N],
    addend: &[V; N],
) -> [V; N] {
    let phase = each!(turns, |v| turns[v] - turns[v].round_ties_even());
    let series = monic(each!(phase, |v| phase[v] * phase[v]), SINE);
    each!(phase, |v| phase[v].mul_add_precise(series[v], addend[v]))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use fearless_simd::{Level, dispatch, f32x4, prelude::*};

    use super::*;

    /// The greatest difference between two functions, at every thousandth from -20 to 20.
    fn greatest_error(fitted: impl Fn(f32) -> f64, exact: impl Fn(f64) -> f64) -> f64 {
        let points = (-20_000..=20_000).map(|index| index as f32 / 1000.0);
        points.map(|x| (fitted(x) - exact(x.into())).abs()).fold(0.0, f64::max)
    }

    #[test]
    fn tanh_is_as_accurate_as_stated() {
        let fitted = |x: f32| dispatch!(Level::new(), simd => tanh(f32x4::splat(simd, x))[0]);
        let error = greatest_error(|x| fitted(x).into(), f64::tanh);
        assert!(error < 1.5e-6, "{error}");
    }

    #[test]
    fn sine_is_as_accurate_as_stated() {
        let unscaled = |turns: f32| {
            dispatch!(Level::new(), simd => {
                add_sine([f32x4::splat(simd, turns)], &[f32x4::splat(simd, 0.0)])[0][0]
            })
        };
        let fitted = |turns| SINE_SCALE * f64::from(unscaled(turns));
        let error = greatest_error(fitted, |turns| (TAU * turns).sin());
        assert!(error < 1e-6, "{error}");
    }
}
