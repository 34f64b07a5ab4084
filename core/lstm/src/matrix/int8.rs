//! The kernel on whole numbers: four unsigned bytes to a word on the left, and four signed ones on
//! the right. The bits of each sum are those of an `i32`, which no CPU rounds.

use fearless_simd::{Level, Simd, dispatch, prelude::*};

use super::kernel::{self, Multiplier};
use super::operands::Product;

pub fn multiply(product: Product<'_>) {
    #[cfg(target_arch = "x86_64")]
    {
        if let Some(avx512) = Level::new().as_avx512() {
            return x86::with_avx512(avx512, product);
        }
        if let Some(avx2) = Level::new().as_avx2() {
            return x86::with_avx2(avx2, product);
        }
    }
    multiply_anywhere(product);
}

fn multiply_anywhere(product: Product<'_>) {
    dispatch!(Level::new(), simd => kernel::multiply(Widened(simd), product));
}

/// Multiplies the even bytes and then the odd ones, each as 16 bits.
#[derive(Clone, Copy)]
struct Widened<S>(S);

impl<S: Simd> Multiplier for Widened<S> {
    type S = S;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn add_product(self, sum: S::f32s, left: S::u32s, right: S::u32s) -> S::f32s {
        let left: S::i16s = left.bitcast();
        let right: S::i16s = right.bitcast();
        let even = (left & 0xff).pairwise_dot_product(right << 8 >> 8);
        let odd = (left >> 8 & 0xff).pairwise_dot_product(right >> 8);
        (sum.bitcast::<S::i32s>() + even + odd).bitcast()
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{
        __m256i, __m512i, _mm256_add_epi32, _mm256_madd_epi16, _mm256_maddubs_epi16,
        _mm256_set1_epi16, _mm512_dpbusd_epi32,
    };

    use fearless_simd::x86::{Avx2, Avx512};
    use fearless_simd::{f32x8, f32x16, i32x8, i32x16, prelude::*, u32x8, u32x16};

    use crate::matrix::kernel::{self, Multiplier};
    use crate::matrix::operands::Product;

    #[derive(Clone, Copy)]
    struct Bytewise<S>(S);

    pub fn with_avx2(avx2: Avx2, product: Product<'_>) {
        avx2.vectorize(
            #[inline(always)]
            || kernel::multiply(Bytewise(avx2), product),
        );
    }

    pub fn with_avx512(avx512: Avx512, product: Product<'_>) {
        avx512.vectorize(
            #[inline(always)]
            || kernel::multiply(Bytewise(avx512), product),
        );
    }

    fearless_simd::kernel!(
        #[inline(always)]
        fn dot_avx2(avx2: Avx2, sum: __m256i, left: __m256i, right: __m256i) -> __m256i {
            let pairs = _mm256_maddubs_epi16(left, right);
            _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        fn dot_avx512(avx512: Avx512, sum: __m512i, left: __m512i, right: __m512i) -> __m512i {
            _mm512_dpbusd_epi32(sum, left, right)
        }
    );

    /// The two differ only in their types, which no trait of the library joins to the intrinsics.
    macro_rules! multiplier {
        ($level:ty, $dot:ident, $floats:ident, $integers:ident, $words:ident) => {
            impl Multiplier for Bytewise<$level> {
                type S = $level;

                #[inline(always)]
                fn simd(self) -> $level {
                    self.0
                }

                #[inline(always)]
                fn add_product(
                    self,
                    sum: $floats<$level>,
                    left: $words<$level>,
                    right: $words<$level>,
                ) -> $floats<$level> {
                    let sum: $integers<$level> = sum.bitcast();
                    let sum = $dot(self.0, sum.into(), left.into(), right.into());
                    $integers::simd_from(self.0, sum).bitcast()
                }
            }
        };
    }

    multiplier!(Avx2, dot_avx2, f32x8, i32x8, u32x8);
    multiplier!(Avx512, dot_avx512, f32x16, i32x16, u32x16);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::operands::{Left, Strided};
    use crate::quantised::LARGEST;

    #[test]
    fn every_kernel_gives_the_exact_sums_even_of_the_largest_values() {
        const COLUMNS: usize = 64;
        const DEPTH: usize = 9;
        let byte = |index: usize| [255, 255, 0, 128, (index * 37) as u8][index / 2 % 5];
        let weight = |index: usize| [LARGEST, -LARGEST, (index % 100) as i8 - 50][index / 4 % 3];
        for kernel in [multiply, multiply_anywhere] {
            for rows in 1..=8 {
                let left: Vec<u8> = (0..4 * rows * DEPTH).map(byte).collect();
                let right: Vec<i8> = (0..4 * DEPTH * COLUMNS).map(weight).collect();
                let mut sums = vec![-7_i32; rows * COLUMNS];
                kernel(Product {
                    left: Left::along(&bytemuck::pod_collect_to_vec(&left), DEPTH),
                    right: Strided { data: &bytemuck::pod_collect_to_vec(&right), step: COLUMNS },
                    sums: Strided { data: bytemuck::cast_slice_mut(&mut sums), step: COLUMNS },
                    rows,
                    columns: COLUMNS,
                    depth: DEPTH,
                });
                for (index, sum) in sums.into_iter().enumerate() {
                    let product = |k: usize| {
                        let weight = right[4 * (k / 4 * COLUMNS + index % COLUMNS) + k % 4];
                        i32::from(left[4 * DEPTH * (index / COLUMNS) + k]) * i32::from(weight)
                    };
                    assert_eq!(sum, (0..4 * DEPTH).map(product).sum::<i32>() - 7);
                }
            }
        }
    }
}
