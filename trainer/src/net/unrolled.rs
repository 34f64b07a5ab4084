//! The network unrolled over a batch, with its state carried from one batch to the next.

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use super::gradient::Gatherer;
use super::layout::{Layout, Tensor};
use super::packed::Packed;
use super::shard::{Pass, Shard};
use crate::matrix::{Matrix, Precision};

/// A target that is neither scored nor learned.
pub const IGNORED: u16 = u16::MAX;
/// A thread with fewer rows would spend its time reading weights.
const LEAST_ROWS_PER_SHARD: usize = 8;

/// Masks come from hashing, so the backward pass and any thread can make the same one again.
#[derive(Clone, Copy, Default)]
pub struct Dropout {
    pub rate: f32,
    pub seed: u64,
}

impl Dropout {
    pub(super) fn apply_to_rows(self, rows: &mut Matrix<f32>, stream: impl Fn(usize) -> u64) {
        let width = rows.width;
        rows.data
            .chunks_exact_mut(width)
            .enumerate()
            .for_each(|(row, values)| self.apply(values, stream(row)));
    }

    pub(super) fn apply_to_weights(self, tensor: Tensor, values: &mut [f32]) {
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
        let (cutoff, gain) =
            ((f64::from(self.rate) * f64::from(u32::MAX)) as u32, 1.0 / (1.0 - self.rate));
        for (index, value) in values.iter_mut().enumerate() {
            let mut hash = key.wrapping_add(index as u32).wrapping_mul(0x9e37_79b1);
            hash = (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b);
            hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
            *value *= if hash < cutoff { 0.0 } else { gain };
        }
    }
}

/// Results do not depend on how many threads share the rows.
pub struct Unrolled<'a> {
    layout: &'a Layout,
    precision: Precision,
    steps: usize,
    packed: Packed,
    shards: Vec<Shard>,
}

impl<'a> Unrolled<'a> {
    /// `rows` must be even. The state starts at zero.
    pub fn new(layout: &'a Layout, rows: usize, steps: usize, precision: Precision) -> Self {
        let (pairs, count) =
            (rows / 2, rayon::current_num_threads().min(rows / LEAST_ROWS_PER_SHARD).max(1));
        let first_row = |shard: usize| 2 * (pairs * shard / count);
        let shard = |index| {
            Shard::new(
                layout,
                first_row(index),
                first_row(index + 1) - first_row(index),
                steps,
                precision,
            )
        };
        Self {
            layout,
            precision,
            steps,
            packed: Packed::new(layout, precision),
            shards: (0..count).map(shard).collect(),
        }
    }

    /// The summed loss in nats. `inputs` and `targets` are `[row][step]`.
    pub fn score(&mut self, weights: &[f32], inputs: &[u16], targets: &[u16]) -> f64 {
        self.run(weights, inputs, targets, Dropout::default(), None)
    }

    /// Like [`Self::score`], and sets `gradient` to that of the mean loss.
    pub fn learn(
        &mut self,
        weights: &[f32],
        inputs: &[u16],
        targets: &[u16],
        dropout: Dropout,
        gradient: &mut [f32],
    ) -> f64 {
        self.run(weights, inputs, targets, dropout, Some(gradient))
    }

    fn run(
        &mut self,
        weights: &[f32],
        inputs: &[u16],
        targets: &[u16],
        dropout: Dropout,
        gradient: Option<&mut [f32]>,
    ) -> f64 {
        self.packed.load(self.layout, weights, dropout);
        let learning = gradient.is_some().then(|| {
            1.0 / targets.iter().filter(|&&target| target != IGNORED).count().max(1) as f32
        });
        let pass = Pass {
            layout: self.layout,
            weights,
            packed: &self.packed,
            dropout,
            inputs,
            targets,
            learning,
        };
        self.shards.par_iter_mut().for_each(|shard| shard.run(pass));
        if let Some(gradient) = gradient {
            Gatherer { pass, shards: &self.shards, precision: self.precision, steps: self.steps }
                .gather(gradient);
        }
        self.shards.iter().flat_map(|shard| &shard.losses).sum()
    }

    /// The first row's logits at `step`, if the last batch was scored with that target ignored.
    #[cfg(test)]
    pub fn logits(&self, step: usize) -> &[f32] {
        &self.shards[0].logits.rows(step..step + 1)[..self.layout.vocabulary()]
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};
    use tunefinch_evolve::training::{Architecture, CellKind};

    use super::*;

    const VOCABULARY: u16 = 19;
    const DROPOUT: Dropout = Dropout { rate: 0.25, seed: 3 };

    struct Case {
        layout: Layout,
        weights: Vec<f32>,
        text: [Vec<u16>; 2],
        rows: usize,
    }

    impl Case {
        fn new(cell: CellKind, rows: usize) -> Self {
            let mut rng = ChaCha8Rng::seed_from_u64(1);
            let layout = Layout::new(
                Architecture { cell, layers: 2, cells: 21, embedding: 5 },
                VOCABULARY.into(),
            );
            let weights =
                layout.random_weights(&mut rng).0.into_iter().map(|weight| weight * 2.0).collect();
            let mut text = [(); 2].map(|()| {
                (0..rows * 5).map(|_| rng.random_range(0..VOCABULARY)).collect::<Vec<_>>()
            });
            text[1][3] = IGNORED;
            Self { layout, weights, text, rows }
        }

        /// The mean loss and its gradient at `weights`, from a state that an earlier batch left.
        fn learn(&self, weights: &[f32], precision: Precision) -> (f64, Vec<f32>) {
            let (mut net, mut gradient, [inputs, targets]) = (
                Unrolled::new(&self.layout, self.rows, 5, precision),
                vec![0.0; weights.len()],
                &self.text,
            );
            net.score(&self.weights, inputs, targets);
            (
                net.learn(weights, inputs, targets, DROPOUT, &mut gradient)
                    / (targets.len() - 1) as f64,
                gradient,
            )
        }
    }

    #[test]
    fn gradients_match_finite_differences_for_every_cell() {
        for cell in [CellKind::Lstm, CellKind::Gru, CellKind::Rnn] {
            let case = Case::new(cell, 4);
            let (_, gradient) = case.learn(&case.weights, Precision::F32);
            for (name, tensor) in case.layout.tensors() {
                let largest =
                    tensor.indices().map(|index| gradient[index].abs()).fold(0.0, f32::max);
                assert!(largest > 1e-3, "{cell:?} {name} has no gradient");
                for index in tensor.indices().step_by(1 + tensor.indices().count() / 40) {
                    let loss_at = |nudge: f32| {
                        let mut weights = case.weights.clone();
                        weights[index] += nudge;
                        case.learn(&weights, Precision::F32).0
                    };
                    let slope = ((loss_at(0.005) - loss_at(-0.005)) / 0.01) as f32;
                    assert!(
                        (slope - gradient[index]).abs() < 0.005 * largest,
                        "{cell:?} {name}: {} is not {slope}",
                        gradient[index]
                    );
                }
            }
            let real: std::collections::BTreeSet<_> = case
                .layout
                .tensors()
                .into_iter()
                .flat_map(|(_, tensor)| tensor.indices())
                .collect();
            assert!(
                gradient
                    .iter()
                    .enumerate()
                    .all(|(index, &value)| value == 0.0 || real.contains(&index)),
                "{cell:?} learns its padding"
            );
        }
    }

    #[test]
    fn fastest_precision_is_near_f32_and_has_the_same_bits_on_any_threads() {
        let case = Case::new(CellKind::Lstm, 26);
        let on = |threads, precision| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| case.learn(&case.weights, precision))
        };
        let (exact, fast) = (on(1, Precision::F32), on(1, Precision::fastest()));
        assert!(on(3, Precision::F32) == exact && on(3, Precision::fastest()) == fast);
        let squares =
            |values: &mut dyn Iterator<Item = f32>| values.map(|value| value * value).sum::<f32>();
        assert!(
            squares(&mut exact.1.iter().zip(&fast.1).map(|(a, b)| a - b))
                < 4e-4 * squares(&mut exact.1.iter().copied())
        );
    }
}
