//! Random networks, and clones mutated inversely to their parent's fitness.

use std::f32::consts::SQRT_2;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rand::{Rng, RngExt};
use tunefinch_sound::ctrnn::{Network, Shape};

/// The dt gene spans these on a log scale, which reaches from 31 Hz to 8 kHz.
const LEAST_DT: f32 = 0.003;
const MOST_DT: f32 = 0.5;
/// The paper has one beta for both the chance and the step, and gives it no value.
const BETA_FOR_CHANCE: f32 = 2.0;
const BETA_FOR_STEP: f32 = 10.0;
const STEP_SCALES: RangeInclusive<f32> = 0.01..=2.0;
const QUANTILES: usize = 1024;

/// Whether a network's dt is one of its genes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TimeStep {
    /// Every network has the paper's time step.
    Fixed,
    Evolved,
}

/// The genes that a search varies.
#[derive(Clone, Copy)]
pub(super) struct Genome {
    /// The shape of random networks. A clone keeps its parent's.
    pub shape: Shape,
    pub time_step: TimeStep,
}

/// How much a clone differs from its parent.
#[derive(Clone, Copy)]
pub(super) struct MutationRate {
    /// The probability that a gene mutates.
    chance: f32,
    /// The standard deviation of a gene's change, if it does.
    step: f32,
}

impl MutationRate {
    /// Fitter parents mutate less: a = exp(-f) / β (eq. 2), for a fitness f from 0 to 1.
    pub fn new(fitness: f32, step_scale: f32) -> Self {
        let decay = libm::expf(-fitness);
        Self { chance: decay / BETA_FOR_CHANCE, step: step_scale * decay / BETA_FOR_STEP }
    }
}

impl Genome {
    /// A network with uniform genes.
    pub fn random(self, rng: &mut impl Rng) -> Network {
        let genes = (0..self.shape.gene_count()).map(|_| rng.random()).collect();
        let dt = match self.time_step {
            TimeStep::Fixed => Network::PAPER_DT,
            TimeStep::Evolved => dt_from_gene(rng.random()),
        };
        Network::new(self.shape, genes, dt).expect("uniform genes lie in range")
    }

    /// A clone of `parent` in which each gene that mutates becomes c + a N(0, 1) (eq. 3).
    pub fn mutate(self, parent: &Network, rate: MutationRate, rng: &mut impl Rng) -> Network {
        // One draw says by its high bits whether a gene mutates, and by its low bits how far.
        let mut draws = vec![0u32; parent.genes().len() + 1];
        rng.fill(draws.as_mut_slice());
        let cutoff = (f64::from(rate.chance) * f64::from(u32::MAX)) as u32;
        let normal = &*NORMAL;
        let shift = |draw: u32| {
            // A branch here would be mispredicted for a third of the genes.
            let bits = (rate.step * normal[draw as usize % QUANTILES]).to_bits();
            f32::from_bits(std::hint::select_unpredictable(draw < cutoff, bits, 0))
        };

        // The look-ups have a pass of their own, so that the second pass vectorises.
        let mut genes: Vec<f32> = draws[1..].iter().map(|&draw| shift(draw)).collect();
        for (gene, inherited) in genes.iter_mut().zip(parent.genes()) {
            *gene = reflect(inherited + *gene);
        }
        let dt = if self.time_step == TimeStep::Evolved && draws[0] < cutoff {
            dt_from_gene(reflect(gene_from_dt(parent.dt()) + shift(draws[0])))
        } else {
            parent.dt()
        };
        Network::new(parent.shape(), genes, dt).expect("reflected genes lie in range")
    }
}

/// A self-adapting clone's step scale, which is from half its parent's to twice.
pub(super) fn adapted_step_scale(step_scale: f32, rng: &mut impl Rng) -> f32 {
    let factor = libm::exp2f(rng.random_range(-1.0..1.0));
    (step_scale * factor).clamp(*STEP_SCALES.start(), *STEP_SCALES.end())
}

fn dt_from_gene(gene: f32) -> f32 {
    LEAST_DT * libm::powf(MOST_DT / LEAST_DT, gene)
}

fn gene_from_dt(dt: f32) -> f32 {
    libm::logf(dt / LEAST_DT) / libm::logf(MOST_DT / LEAST_DT)
}

/// Folds a gene into [0, 1]. Clamping would pile genes up at the ends.
fn reflect(gene: f32) -> f32 {
    let off_zero = gene.abs();
    let off_one = 2.0 - off_zero;
    // Plain comparisons vectorise; `min` and `max` would also have to look for NaN.
    let folded = if off_zero < off_one { off_zero } else { off_one };
    if folded > 0.0 { folded } else { 0.0 }
}

/// The standard normal distribution as evenly spaced quantiles. A table needs no branch, and no
/// logarithm from the platform, whose last bit would differ from machine to machine.
static NORMAL: LazyLock<[f32; QUANTILES]> = LazyLock::new(|| {
    std::array::from_fn(|index| normal_quantile((index as f32 + 0.5) / QUANTILES as f32))
});

/// Finds by bisection the value that `share` of the standard normal distribution lies below.
fn normal_quantile(share: f32) -> f32 {
    let (mut low, mut high) = (-4.0, 4.0);
    for _ in 0..20 {
        let middle = (low + high) / 2.0;
        if libm::erfcf(-middle / SQRT_2) / 2.0 < share {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::novelty::fixtures::{along, rng, sound};

    /// Every gene is 0.5, so far from the ends that a small step is not reflected.
    fn parent() -> Network {
        sound(along(0.0)).network
    }

    fn genome(time_step: TimeStep) -> Genome {
        Genome { shape: parent().shape(), time_step }
    }

    fn clones(time_step: TimeStep, rate: MutationRate) -> Vec<Network> {
        let rng = &mut rng(1);
        (0..500).map(|_| genome(time_step).mutate(&parent(), rate, rng)).collect()
    }

    #[test]
    fn genes_mutate_as_often_and_as_far_as_equations_2_and_3_say() {
        for (fitness, step_scale) in [(0.0f32, 1.0), (0.5, 0.4), (1.0, 2.0)] {
            let clones = clones(TimeStep::Fixed, MutationRate::new(fitness, step_scale));
            let genes: Vec<f32> = clones.iter().flat_map(Network::genes).copied().collect();
            let steps: Vec<f32> =
                genes.iter().map(|gene| gene - 0.5).filter(|&step| step != 0.0).collect();
            let count = steps.len() as f32;
            let chance = count / genes.len() as f32;
            let mean = steps.iter().sum::<f32>() / count;
            let deviation = (steps.iter().map(|step| step * step).sum::<f32>() / count).sqrt();

            let decay = (-fitness).exp();
            assert!((chance / (decay / 2.0) - 1.0).abs() < 0.03, "{chance}");
            assert!((deviation / (step_scale * decay / 10.0) - 1.0).abs() < 0.03, "{deviation}");
            assert!(mean.abs() < 0.05 * deviation, "{mean}");
        }
    }

    #[test]
    fn dt_varies_only_where_it_is_a_gene() {
        let changed = |time_step| {
            let clones = clones(time_step, MutationRate::new(0.0, 1.0));
            clones.iter().filter(|clone| clone.dt() != parent().dt()).count()
        };
        assert_eq!(changed(TimeStep::Fixed), 0);
        assert!((200..300).contains(&changed(TimeStep::Evolved)));
        assert_eq!(genome(TimeStep::Fixed).random(&mut rng(1)).dt(), Network::PAPER_DT);
        assert_ne!(genome(TimeStep::Evolved).random(&mut rng(1)).dt(), Network::PAPER_DT);
    }

    #[test]
    fn the_dt_gene_is_logarithmic_and_reads_back() {
        assert!((dt_from_gene(0.5) - (LEAST_DT * MOST_DT).sqrt()).abs() < 1e-6);
        assert!((gene_from_dt(dt_from_gene(0.3)) - 0.3).abs() < 1e-6);
    }

    #[test]
    fn a_gene_past_either_end_is_reflected() {
        assert_eq!(
            [-0.25, 0.0, 0.5, 1.0, 1.25, 2.5].map(reflect),
            [0.25, 0.0, 0.5, 1.0, 0.75, 0.0]
        );
    }

    #[test]
    fn an_adapted_step_scale_stays_within_its_limits() {
        let rng = &mut rng(1);
        for _ in 0..200 {
            assert!((0.25..=1.0).contains(&adapted_step_scale(0.5, rng)));
            assert!(adapted_step_scale(0.01, rng) >= 0.01);
            assert!(adapted_step_scale(2.0, rng) <= 2.0);
        }
    }
}
