//! The optimisers against their published equations, worked in f64 for one weight at a time.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use strum::VariantArray;
use tunefinch_lstm::{ALIGN, Moments, Optimiser};

/// Kingma and Ba (2015), algorithm 1, with the decay of Loshchilov and Hutter (2019), algorithm 2.
/// The decay is multiplied by the learning rate, as in PyTorch's AdamW.
fn adam(mut theta: f64, gradients: &[f64], alpha: f64, lambda: f64) -> f64 {
    let (beta_1, beta_2) = (0.9, 0.999);
    let (mut m, mut v) = (0.0, 0.0);
    for (t, g) in (1..).zip(gradients) {
        m = beta_1 * m + (1.0 - beta_1) * g;
        v = beta_2 * v + (1.0 - beta_2) * g * g;
        let m_hat = m / (1.0 - f64::powi(beta_1, t));
        let v_hat = v / (1.0 - f64::powi(beta_2, t));
        theta -= alpha * (m_hat / (v_hat.sqrt() + 1e-8) + lambda * theta);
    }
    theta
}

fn sgd(mut theta: f64, gradients: &[f64], alpha: f64, lambda: f64) -> f64 {
    for g in gradients {
        theta -= alpha * (g + lambda * theta);
    }
    theta
}

/// Zeiler (2012), algorithm 1, which is the case of `alpha` 1 and `lambda` 0.
fn adadelta(mut x: f64, gradients: &[f64], alpha: f64, lambda: f64) -> f64 {
    let rho = 0.95;
    let rms = |mean_square: f64| (mean_square + 1e-6).sqrt();
    let (mut mean_g2, mut mean_dx2) = (0.0, 0.0);
    for g in gradients {
        mean_g2 = rho * mean_g2 + (1.0 - rho) * g * g;
        let dx = -rms(mean_dx2) / rms(mean_g2) * g;
        mean_dx2 = rho * mean_dx2 + (1.0 - rho) * dx * dx;
        x += alpha * (dx - lambda * x);
    }
    x
}

/// Pascanu, Mikolov and Bengio (2013), algorithm 1, with a threshold of 5.
fn clipped(gradient: &[f32]) -> Vec<f64> {
    let norm = gradient.iter().map(|&g| f64::from(g).powi(2)).sum::<f64>().sqrt();
    let scale = if norm >= 5.0 { 5.0 / norm } else { 1.0 };
    gradient.iter().map(|&g| scale * f64::from(g)).collect()
}

/// Some starting weights, and a gradient for each update.
struct Run {
    start: Vec<f32>,
    gradients: Vec<Vec<f32>>,
}

impl Run {
    /// The gradient of each update is uniform within the bound given for it.
    fn random(weights: usize, bounds: &[f32]) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut uniform =
            |bound: f32| (0..weights).map(|_| rng.random_range(-bound..bound)).collect();
        Self { start: uniform(0.1), gradients: bounds.iter().copied().map(uniform).collect() }
    }

    fn assert_follows_its_equations(&self, optimiser: Optimiser, rate: f32, decay: f32) {
        let mut weights = self.start.clone();
        let mut moments = Moments::default();
        for gradient in &self.gradients {
            moments.update(&mut weights, gradient, optimiser, rate, decay).unwrap();
        }

        let reference = match optimiser {
            Optimiser::Adam => adam,
            Optimiser::Sgd => sgd,
            Optimiser::Adadelta => adadelta,
        };
        let gradients: Vec<_> = self.gradients.iter().map(|gradient| clipped(gradient)).collect();
        for (index, (&start, found)) in self.start.iter().zip(weights).enumerate() {
            let own: Vec<_> = gradients.iter().map(|gradient| gradient[index]).collect();
            let expected = reference(start.into(), &own, rate.into(), decay.into());
            let is_near = (f64::from(found) - expected).abs() < 1e-6;
            assert!(is_near, "{optimiser}, weight {index}: {found} is not {expected}");
        }
    }
}

/// Gradients too short to be clipped.
fn gentle_run() -> Run {
    Run::random(2 * ALIGN, &[0.5; 30])
}

#[test]
fn adam_follows_its_equations() {
    gentle_run().assert_follows_its_equations(Optimiser::Adam, 0.004, 0.0);
    // Gradients as small as epsilon show whether it is added outside the root.
    Run::random(ALIGN, &[1e-8; 5]).assert_follows_its_equations(Optimiser::Adam, 0.004, 0.0);
}

#[test]
fn sgd_follows_its_equation() {
    gentle_run().assert_follows_its_equations(Optimiser::Sgd, 0.1, 0.0);
}

#[test]
fn adadelta_follows_its_equations() {
    gentle_run().assert_follows_its_equations(Optimiser::Adadelta, 1.0, 0.0);
    gentle_run().assert_follows_its_equations(Optimiser::Adadelta, 0.5, 0.0);
}

#[test]
fn weight_decay_is_decoupled_from_the_gradient() {
    for &optimiser in Optimiser::VARIANTS {
        gentle_run().assert_follows_its_equations(optimiser, 0.01, 0.5);
    }
}

#[test]
fn a_long_gradient_is_cut_to_length_five_and_keeps_its_direction() {
    let mut gradient = [0.0; ALIGN];
    gradient[..2].copy_from_slice(&[24.0, -32.0]);
    let mut weights = [0.0; ALIGN];

    Moments::default().update(&mut weights, &gradient, Optimiser::Sgd, 1.0, 0.0).unwrap();

    assert_eq!(weights[..3], [-3.0, 4.0, 0.0]);
}

#[test]
fn clipping_measures_all_the_weights_together_and_comes_before_the_moments() {
    // Enough weights that threads share them, and gradients on both sides of the threshold.
    let run = Run::random(5000 * ALIGN, &[0.01, 3.0, 0.02, 0.1]);
    for &optimiser in Optimiser::VARIANTS {
        run.assert_follows_its_equations(optimiser, 0.01, 0.0);
    }
}

#[test]
fn a_gradient_that_is_not_finite_is_refused_and_changes_nothing() {
    for &optimiser in Optimiser::VARIANTS {
        let mut weights = [1.0; ALIGN];
        let mut moments = Moments::default();
        moments.update(&mut weights, &[0.5; ALIGN], optimiser, 0.1, 0.1).unwrap();
        let before = (weights, moments.clone());

        // The last is finite, but its square is not.
        for value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30] {
            let mut gradient = [0.5; ALIGN];
            gradient[ALIGN - 1] = value;
            assert!(moments.update(&mut weights, &gradient, optimiser, 0.1, 0.1).is_err());
            assert_eq!((weights, moments.clone()), before, "{optimiser} with {value}");
        }
    }
}

#[test]
fn each_optimiser_finds_the_bottom_of_a_bowl() {
    // The function is the sum of `curvature * (weight - bottom)² / 2`.
    let bottom = |index: usize| index as f32 / 4.0 - 2.0;
    let curvature = |index: usize| 0.5 + index as f32 / 2.0;
    for (optimiser, rate) in
        [(Optimiser::Adam, 0.05), (Optimiser::Sgd, 0.1), (Optimiser::Adadelta, 1.0)]
    {
        let mut weights = [0.7; ALIGN];
        let mut moments = Moments::default();
        const UPDATES: usize = 3000;
        for update in 0..UPDATES {
            let gradient: [f32; ALIGN] =
                std::array::from_fn(|i| curvature(i) * (weights[i] - bottom(i)));
            let rate = rate * (1.0 - update as f32 / UPDATES as f32);
            moments.update(&mut weights, &gradient, optimiser, rate, 0.0).unwrap();
        }
        for (index, weight) in weights.into_iter().enumerate() {
            assert!((weight - bottom(index)).abs() < 1e-3, "{optimiser} ends at {weights:?}");
        }
    }
}
