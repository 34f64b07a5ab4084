//! Dropout, of a layer's outputs and of its recurrent weights.

use fearless_simd::{Level, Simd, dispatch};

use crate::layout::Tensor;
use crate::matrix::Matrix;

/// Zeroes a share of some values, and scales the rest up to keep their mean.
///
/// Masks come from hashing, so the backward pass and any thread can make the same one again.
#[derive(Clone, Copy, Default)]
pub struct Dropout {
    /// The share that is zeroed, from 0 and below 1.
    pub rate: f32,
    pub seed: u64,
}

impl Dropout {
    /// `stream` gives each row the number of its mask.
    pub(crate) fn apply_to_rows(self, rows: &mut Matrix<f32>, stream: impl Fn(usize) -> u64) {
        for (row, values) in rows.data.chunks_exact_mut(rows.width).enumerate() {
            self.apply(values, stream(row));
        }
    }

    /// Weights number their masks down from the top, so that none is shared with a row.
    pub(crate) fn apply_to_weights(self, tensor: Tensor, values: &mut [f32]) {
        self.apply(values, !(tensor.range().start as u64));
    }

    fn apply(self, values: &mut [f32], stream: u64) {
        if self.rate > 0.0 {
            let key = ((self.seed ^ stream).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
            dispatch!(Level::new(), simd => self.apply_with(simd, values, key));
        }
    }

    #[inline(always)]
    fn apply_with<S: Simd>(self, _: S, values: &mut [f32], key: u32) {
        let cutoff = (f64::from(self.rate) * f64::from(u32::MAX)) as u32;
        let gain = 1.0 / (1.0 - self.rate);
        for (index, value) in values.iter_mut().enumerate() {
            let mut hash = key.wrapping_add(index as u32).wrapping_mul(0x9e37_79b1);
            hash = (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b);
            hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
            *value *= if hash < cutoff { 0.0 } else { gain };
        }
    }
}
