//! The kernel on AVX-512's bf16 dot product, which `fearless_simd` does not wrap.

#![allow(unsafe_code, reason = "the instruction needs a CPU feature that is checked at run time")]

#[cfg(not(target_arch = "x86_64"))]
pub(super) use elsewhere::{is_available, multiply};
#[cfg(target_arch = "x86_64")]
pub(super) use x86::{is_available, multiply};

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m512bh, __m512i, _mm512_dpbf16_ps};
    use std::mem::transmute;

    use fearless_simd::x86::Avx512;
    use fearless_simd::{Level, SimdInto, f32x16, u32x16};

    use crate::matrix::kernel::{self, Multiplier};
    use crate::matrix::operands::Product;

    /// Multiplies two bf16 values to a word. One exists only where the CPU has the instruction.
    #[derive(Clone, Copy)]
    struct Paired(Avx512);

    fn detect() -> Option<Paired> {
        let avx512 = Level::new().as_avx512()?;
        is_x86_feature_detected!("avx512bf16").then_some(Paired(avx512))
    }

    pub fn is_available() -> bool {
        detect().is_some()
    }

    pub fn multiply(product: Product<'_>) {
        let paired = detect().expect("bf16 is chosen only where it is available");
        // SAFETY: `paired` shows that the CPU has these features.
        unsafe { multiply_with(paired, product) }
    }

    // The list has every feature of an `Avx512` token, or its operations would not be inlined.
    #[target_feature(enable = "adx,aes,avx512bitalg,avx512bw,avx512cd,avx512dq,avx512f,avx512ifma")]
    #[target_feature(
        enable = "avx512vbmi,avx512vbmi2,avx512vl,avx512vnni,avx512vpopcntdq,bmi1,bmi2"
    )]
    #[target_feature(enable = "cmpxchg16b,fma,fxsr,gfni,lzcnt,movbe,pclmulqdq,popcnt,rdrand")]
    #[target_feature(enable = "rdseed,sha,vaes,vpclmulqdq,xsave,xsavec,xsaveopt,xsaves,avx512bf16")]
    fn multiply_with(paired: Paired, product: Product<'_>) {
        kernel::multiply(paired, product);
    }

    impl Multiplier for Paired {
        type S = Avx512;

        #[inline(always)]
        fn simd(self) -> Avx512 {
            self.0
        }

        #[inline(always)]
        fn add_product(
            self,
            sum: f32x16<Avx512>,
            left: u32x16<Avx512>,
            right: u32x16<Avx512>,
        ) -> f32x16<Avx512> {
            // SAFETY: `self` shows that the CPU has the instruction, and any bits are valid bf16.
            unsafe {
                let left = transmute::<__m512i, __m512bh>(left.into());
                let right = transmute::<__m512i, __m512bh>(right.into());
                _mm512_dpbf16_ps(sum.into(), left, right).simd_into(self.0)
            }
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod elsewhere {
    pub fn is_available() -> bool {
        false
    }

    pub fn multiply(_: crate::matrix::operands::Product<'_>) {
        unreachable!("bf16 is chosen only where it is available");
    }
}
