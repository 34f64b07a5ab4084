//! Gradient clipping, and the three optimisers that the thesis compared.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::layout::Weights;
use crate::matrix::ALIGN;

/// A longer gradient is scaled down to this length (Pascanu, Mikolov and Bengio, 2013).
const CLIP_NORM: f32 = 5.0;
const ADAM_BETA_1: f32 = 0.9;
const ADAM_BETA_2: f32 = 0.999;
const ADAM_EPSILON: f32 = 1e-8;
const ADADELTA_RHO: f32 = 0.95;
const ADADELTA_EPSILON: f32 = 1e-6;
/// The weights that one thread updates at a time.
const CHUNK: usize = 1 << 15;

/// The three optimisers that the thesis compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Optimiser {
    /// Adam (Kingma and Ba, 2015).
    Adam,
    /// Gradient descent, without momentum.
    Sgd,
    /// Adadelta (Zeiler, 2012), with its step multiplied by the learning rate.
    Adadelta,
}

/// A gradient that no step can be taken along.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the gradient's length is {norm}")]
pub struct NonFiniteGradient {
    pub norm: f32,
}

/// What an optimiser remembers from one update to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    updates: u32,
    /// Adam's mean gradient, or Adadelta's mean squared step.
    first: Weights,
    /// The mean squared gradient.
    second: Weights,
}

/// The numbers that are the same for every weight in one update.
#[derive(Clone, Copy)]
struct Update {
    optimiser: Optimiser,
    rate: f32,
    /// What weight decay leaves of each weight.
    kept: f32,
    /// What clipping leaves of the gradient.
    clip: f32,
    /// Adam's correction for a first moment that started at zero.
    first_correction: f32,
    /// Adam's correction for a second moment that started at zero.
    second_correction: f32,
}

impl Moments {
    /// Clips the gradient and takes one step against it, or fails and changes nothing.
    ///
    /// Weight decay is decoupled from the gradient (Loshchilov and Hutter, 2019): each weight first
    /// shrinks by `rate * weight_decay` of itself.
    ///
    /// # Panics
    /// Unless `weights` and `gradient` have one length, which is a multiple of [`ALIGN`].
    pub fn update(
        &mut self,
        weights: &mut [f32],
        gradient: &[f32],
        optimiser: Optimiser,
        rate: f32,
        weight_decay: f32,
    ) -> Result<(), NonFiniteGradient> {
        assert!(weights.len() == gradient.len() && weights.len().is_multiple_of(ALIGN));
        let norm = dispatch!(Level::new(), simd => sum_of_squares(simd, gradient)).sqrt();
        if !norm.is_finite() {
            return Err(NonFiniteGradient { norm });
        }
        self.updates += 1;
        self.first.0.resize(weights.len(), 0.0);
        self.second.0.resize(weights.len(), 0.0);
        let correction = |beta: f32| 1.0 / (1.0 - libm::powf(beta, self.updates as f32));
        let update = Update {
            optimiser,
            rate,
            kept: 1.0 - rate * weight_decay,
            clip: CLIP_NORM / norm.max(CLIP_NORM),
            first_correction: correction(ADAM_BETA_1),
            second_correction: correction(ADAM_BETA_2),
        };
        let chunks = (
            weights.par_chunks_mut(CHUNK),
            gradient.par_chunks(CHUNK),
            self.first.0.par_chunks_mut(CHUNK),
            self.second.0.par_chunks_mut(CHUNK),
        );
        chunks.into_par_iter().for_each(|(weights, gradient, first, second)| {
            dispatch!(Level::new(), simd => update.apply(simd, weights, gradient, first, second));
        });
        Ok(())
    }
}

#[inline(always)]
fn sum_of_squares<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for chunk in values.chunks_exact(ALIGN) {
        sum += f32x16::from_slice(simd, chunk) * f32x16::from_slice(simd, chunk);
    }
    sum.reduce_sum()
}

impl Update {
    #[inline(always)]
    fn apply<S: Simd>(
        self,
        _: S,
        weights: &mut [f32],
        gradient: &[f32],
        first: &mut [f32],
        second: &mut [f32],
    ) {
        let blend = |old: f32, new: f32, kept: f32| kept * old + (1.0 - kept) * new;
        for (((weight, gradient), first), second) in
            weights.iter_mut().zip(gradient).zip(first).zip(second)
        {
            let gradient = gradient * self.clip;
            let step = match self.optimiser {
                Optimiser::Sgd => gradient,
                Optimiser::Adam => {
                    *first = blend(*first, gradient, ADAM_BETA_1);
                    *second = blend(*second, gradient * gradient, ADAM_BETA_2);
                    let mean = *first * self.first_correction;
                    let mean_square = *second * self.second_correction;
                    mean / (mean_square.sqrt() + ADAM_EPSILON)
                }
                Optimiser::Adadelta => {
                    *second = blend(*second, gradient * gradient, ADADELTA_RHO);
                    let ratio = (*first + ADADELTA_EPSILON) / (*second + ADADELTA_EPSILON);
                    let step = gradient * ratio.sqrt();
                    *first = blend(*first, step * step, ADADELTA_RHO);
                    step
                }
            };
            *weight = *weight * self.kept - self.rate * step;
        }
    }
}
