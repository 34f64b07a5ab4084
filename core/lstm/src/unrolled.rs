//! The network unrolled over a batch, with its state carried from one batch to the next.

use rayon::prelude::*;

use crate::coding::IGNORED;
use crate::dropout::Dropout;
use crate::gradient::Gatherer;
use crate::layout::Layout;
use crate::matrix::Precision;
use crate::packed::Packed;
use crate::shard::{Pass, Shard};

/// A thread with fewer rows would spend its time reading weights.
const LEAST_ROWS_PER_SHARD: usize = 8;

/// A network's buffers and state, for batches of one size.
///
/// The threads of the current rayon pool share the rows. Results do not depend on how many do.
pub struct Unrolled<'a> {
    layout: &'a Layout,
    precision: Precision,
    steps: usize,
    packed: Packed,
    shards: Vec<Shard>,
    is_called_off: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Unrolled<'a> {
    /// `rows` must be even. The state starts at zero.
    pub fn new(layout: &'a Layout, rows: usize, steps: usize, precision: Precision) -> Self {
        let pairs = rows / 2;
        let count = rayon::current_num_threads().min(rows / LEAST_ROWS_PER_SHARD).max(1);
        let first_row = |shard: usize| 2 * (pairs * shard / count);
        let shard = |index| {
            let rows = first_row(index + 1) - first_row(index);
            Shard::new(layout, first_row(index), rows, steps, precision)
        };
        Self {
            layout,
            precision,
            steps,
            packed: Packed::new(layout, precision),
            shards: (0..count).map(shard).collect(),
            is_called_off: &|| false,
        }
    }

    /// Has each batch ask `is_called_off` at every step, since a large network's takes seconds.
    /// Once that says so, it must go on saying so.
    pub fn until(self, is_called_off: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { is_called_off, ..self }
    }

    /// The summed loss in nats, or `None` if it was called off. `inputs` and `targets` go by
    /// row and then by step, as the layout's coding says. A target is a character's place among the
    /// logits.
    pub fn score(&mut self, weights: &[f32], inputs: &[u16], targets: &[u16]) -> Option<f64> {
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
    ) -> Option<f64> {
        self.run(weights, inputs, targets, dropout, Some(gradient))
    }

    fn run(
        &mut self,
        weights: &[f32],
        inputs: &[u16],
        targets: &[u16],
        dropout: Dropout,
        gradient: Option<&mut [f32]>,
    ) -> Option<f64> {
        self.packed.load(self.layout, weights, dropout);
        let learning = if gradient.is_some() {
            let scored = targets.iter().filter(|&&target| target != IGNORED).count();
            Some(1.0 / scored.max(1) as f32)
        } else {
            None
        };
        let pass = Pass {
            layout: self.layout,
            weights,
            packed: &self.packed,
            dropout,
            inputs,
            targets,
            learning,
            is_called_off: self.is_called_off,
        };
        self.shards.par_iter_mut().for_each(|shard| shard.run(pass));
        if let Some(gradient) = gradient {
            Gatherer { pass, shards: &self.shards, precision: self.precision, steps: self.steps }
                .gather(gradient);
        }
        if (self.is_called_off)() {
            return None;
        }
        Some(self.shards.iter().flat_map(|shard| &shard.losses).sum())
    }

    /// The first row's logits at `step`, if the last batch was scored with that target ignored.
    pub fn logits(&self, step: usize) -> &[f32] {
        &self.shards[0].logits.rows(step..step + 1)[..self.layout.coding.logits()]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};
    use strum::VariantArray;

    use super::*;
    use crate::architecture::{Architecture, CellKind};
    use crate::coding::Coding;

    const VOCABULARY: u16 = 19;
    const STEPS: usize = 5;
    const DROPOUT: Dropout = Dropout { rate: 0.25, seed: 3 };

    struct Case {
        layout: Layout,
        weights: Vec<f32>,
        inputs: Vec<u16>,
        targets: Vec<u16>,
        rows: usize,
    }

    #[derive(PartialEq)]
    struct Learned {
        mean_loss: f64,
        gradient: Vec<f32>,
    }

    impl Case {
        fn new(cell: CellKind, rows: usize) -> Self {
            Self::of(Architecture { cell, layers: 2, cells: 21, embedding: 5 }, rows)
        }

        fn of(architecture: Architecture, rows: usize) -> Self {
            let mut rng = ChaCha8Rng::seed_from_u64(1);
            let layout = Layout::new(architecture, Coding::Text(VOCABULARY.into()));
            let weights = layout.random_weights(&mut rng).0.iter().map(|w| w * 2.0).collect();
            let mut text = || (0..rows * STEPS).map(|_| rng.random_range(0..VOCABULARY)).collect();
            let inputs = text();
            let mut targets: Vec<u16> = text();
            targets[3] = IGNORED;
            Self { layout, weights, inputs, targets, rows }
        }

        /// Two symbols and two pointers a step, two heads, and a break in the first row.
        fn of_features(cell: CellKind, rows: usize) -> Self {
            let mut rng = ChaCha8Rng::seed_from_u64(1);
            let coding =
                Coding::Features { symbols: 9, per_step: 2, heads: &[16, 16], pointers: 2 };
            let architecture = Architecture { cell, layers: 2, cells: 21, embedding: 5 };
            let layout = Layout::new(architecture, coding);
            let weights = layout.random_weights(&mut rng).0.iter().map(|w| w * 2.0).collect();
            let mut inputs = Vec::new();
            let mut targets = Vec::new();
            for _ in 0..rows * STEPS {
                inputs.extend([0..9, 0..9, 0..3, 16..19].map(|among| rng.random_range(among)));
                targets.extend([0..3, 16..19].map(|among| rng.random_range(among)));
            }
            inputs[8..12].fill(IGNORED);
            targets[4..6].fill(IGNORED);
            Self { layout, weights, inputs, targets, rows }
        }

        /// Learns the batch at `weights`, from a state that an earlier batch left.
        fn learn(&self, weights: &[f32], precision: Precision) -> Learned {
            let mut net = Unrolled::new(&self.layout, self.rows, STEPS, precision);
            net.score(&self.weights, &self.inputs, &self.targets);
            let mut gradient = vec![0.0; weights.len()];
            let loss = net.learn(weights, &self.inputs, &self.targets, DROPOUT, &mut gradient);
            let scored = self.targets.iter().filter(|&&target| target != IGNORED).count();
            Learned { mean_loss: loss.unwrap() / scored as f64, gradient }
        }

        /// The loss's slope along one weight, by central differences.
        fn slope(&self, index: usize) -> f32 {
            let loss_at = |nudge: f32| {
                let mut weights = self.weights.clone();
                weights[index] += nudge;
                self.learn(&weights, Precision::F32).mean_loss
            };
            ((loss_at(0.005) - loss_at(-0.005)) / 0.01) as f32
        }
    }

    #[test]
    fn gradients_match_finite_differences_for_every_cell_and_coding() {
        let both = |&cell| [Case::new(cell, 4), Case::of_features(cell, 4)];
        for case in CellKind::VARIANTS.iter().flat_map(both) {
            let cell = case.layout.architecture.cell;
            let gradient = case.learn(&case.weights, Precision::F32).gradient;
            for (name, tensor) in case.layout.tensors() {
                let largest =
                    tensor.indices().map(|index| gradient[index].abs()).fold(0.0, f32::max);
                assert!(largest > 1e-3, "{cell} {name} has no gradient");
                for index in tensor.indices().step_by(1 + tensor.indices().count() / 40) {
                    let found = gradient[index];
                    let slope = case.slope(index);
                    let is_near = (slope - found).abs() < 0.005 * largest;
                    assert!(is_near, "{cell} {name}: {found} is not {slope}");
                }
            }
        }
    }

    #[test]
    fn a_sequence_after_a_break_starts_afresh() {
        let Case { layout, weights, mut inputs, rows, .. } = Case::of_features(CellKind::Lstm, 2);
        let logits_at = |inputs: &[u16], step| {
            let mut net = Unrolled::new(&layout, rows, STEPS, Precision::F32);
            net.score(&weights, inputs, &[IGNORED; 4 * STEPS]);
            net.logits(step).to_vec()
        };
        let after_break = logits_at(&inputs, 3);
        inputs.copy_within(12..16, 0);
        assert_eq!(logits_at(&inputs, 0), after_break);
    }

    #[test]
    fn a_network_of_one_cell_has_true_gradients() {
        for &cell in CellKind::VARIANTS {
            let case = Case::of(Architecture { cell, layers: 2, cells: 1, embedding: 1 }, 4);
            let gradient = case.learn(&case.weights, Precision::F32).gradient;
            assert!(gradient.iter().any(|value| value.abs() > 1e-2));
            for (name, tensor) in case.layout.tensors() {
                for index in tensor.indices() {
                    assert!((case.slope(index) - gradient[index]).abs() < 2e-4, "{cell} {name}");
                }
            }
        }
    }

    #[test]
    fn a_batch_that_is_called_off_part_way_goes_no_further() {
        let Case { layout, weights, inputs, targets, rows } = Case::new(CellKind::Lstm, 4);
        let asked = AtomicUsize::new(0);
        let after_two_steps = || asked.fetch_add(1, Ordering::Relaxed) >= 2;
        let mut net = Unrolled::new(&layout, rows, STEPS, Precision::F32).until(&after_two_steps);
        let mut gradient = vec![0.0; weights.len()];

        assert_eq!(net.learn(&weights, &inputs, &targets, DROPOUT, &mut gradient), None);

        assert!(net.logits(1).iter().any(|&logit| logit != 0.0));
        assert!(net.logits(2).iter().all(|&logit| logit == 0.0));
        assert!(gradient.iter().all(|&value| value == 0.0));
    }

    #[test]
    fn padding_gets_no_gradient() {
        for &cell in CellKind::VARIANTS {
            let case = Case::new(cell, 4);
            let tensors = case.layout.tensors();
            let real: BTreeSet<_> = tensors.iter().flat_map(|(_, each)| each.indices()).collect();
            let gradient = case.learn(&case.weights, Precision::F32).gradient;
            for (index, value) in gradient.into_iter().enumerate() {
                assert!(value == 0.0 || real.contains(&index), "{cell} learns its padding");
            }
        }
    }

    #[test]
    fn fastest_precision_is_near_f32_and_has_the_same_bits_on_any_threads() {
        assert_precisions_agree(&Case::new(CellKind::Lstm, 26));
        assert_precisions_agree(&Case::of_features(CellKind::Lstm, 26));
    }

    fn assert_precisions_agree(case: &Case) {
        let on = |threads, precision| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| case.learn(&case.weights, precision))
        };
        let exact = on(1, Precision::F32);
        let fast = on(1, Precision::fastest());
        assert!(on(3, Precision::F32) == exact);
        assert!(on(3, Precision::fastest()) == fast);

        let pairs = exact.gradient.iter().zip(&fast.gradient);
        let error: f32 = pairs.map(|(exact, fast)| (exact - fast).powi(2)).sum();
        let size: f32 = exact.gradient.iter().map(|exact| exact.powi(2)).sum();
        assert!(error < 4e-4 * size);
    }
}
