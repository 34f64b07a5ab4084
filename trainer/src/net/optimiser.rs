//! Gradient clipping, and the three optimisers that the thesis compared.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tunefinch_evolve::training::Optimiser;

use super::Weights;
use crate::matrix::ALIGN;

const CLIP_NORM: f32 = 5.0;
const ADAM_BETAS: (f32, f32) = (0.9, 0.999);
const ADADELTA_RHO: f32 = 0.95;
const CHUNK: usize = 1 << 15;

/// Adam's mean gradient and mean square; or Adadelta's mean square of updates and of gradients.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    updates: u32,
    first: Weights,
    second: Weights,
}

#[derive(Clone, Copy)]
struct Update {
    optimiser: Optimiser,
    rate: f32,
    /// What weight decay leaves of each weight.
    kept: f32,
    clip: f32,
    /// Adam's corrections for moments that started at zero.
    unbias: (f32, f32),
}

impl Moments {
    /// Returns false, and changes nothing, if the gradient is not finite.
    pub fn update(
        &mut self,
        weights: &mut [f32],
        gradient: &[f32],
        optimiser: Optimiser,
        rate: f32,
        weight_decay: f32,
    ) -> bool {
        let norm = dispatch!(Level::new(), simd => sum_of_squares(simd, gradient)).sqrt();
        if !norm.is_finite() {
            return false;
        }
        self.updates += 1;
        self.first.0.resize(weights.len(), 0.0);
        self.second.0.resize(weights.len(), 0.0);
        let unbias = |beta: f32| 1.0 / (1.0 - libm::powf(beta, self.updates as f32));
        let update = Update {
            optimiser,
            rate,
            kept: 1.0 - rate * weight_decay,
            clip: CLIP_NORM / norm.max(CLIP_NORM),
            unbias: (unbias(ADAM_BETAS.0), unbias(ADAM_BETAS.1)),
        };
        let chunks = (
            weights.par_chunks_mut(CHUNK),
            gradient.par_chunks(CHUNK),
            self.first.0.par_chunks_mut(CHUNK),
            self.second.0.par_chunks_mut(CHUNK),
        );
        chunks.into_par_iter().for_each(|(weights, gradient, first, second)| dispatch!(Level::new(), simd => update.apply(simd, weights, gradient, first, second)));
        true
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
                    (*first, *second) = (
                        blend(*first, gradient, ADAM_BETAS.0),
                        blend(*second, gradient * gradient, ADAM_BETAS.1),
                    );
                    *first * self.unbias.0 / ((*second * self.unbias.1).sqrt() + 1e-8)
                }
                Optimiser::Adadelta => {
                    *second = blend(*second, gradient * gradient, ADADELTA_RHO);
                    let step = gradient * ((*first + 1e-6) / (*second + 1e-6)).sqrt();
                    *first = blend(*first, step * step, ADADELTA_RHO);
                    step
                }
            };
            *weight = *weight * self.kept - self.rate * step;
        }
    }
}
