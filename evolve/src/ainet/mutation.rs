//! Random networks, and clones mutated inversely to their parent's fitness.

use rand::{Rng, RngExt};
use tunefinch_sound::ctrnn::Network;

use super::Discover;

/// The dt gene spans this range on a log scale, which reaches from 31 Hz to 8 kHz.
const DT_RANGE: (f32, f32) = (0.003, 0.5);
/// The paper has one beta for both, and gives it no value.
const BETA_FOR_CHANCE: f32 = 2.0;
const BETA_FOR_STEP: f32 = 10.0;

pub(super) fn random_network(discover: &Discover, rng: &mut impl Rng) -> Network {
    let genes = (0..discover.shape.gene_count()).map(|_| rng.random()).collect();
    let dt =
        if discover.method.is_paper() { Network::PAPER_DT } else { dt_from_gene(rng.random()) };
    Network::new(discover.shape, genes, dt).expect("uniform genes lie in range")
}

/// `fitness` runs from 0 to 1, and fitter parents mutate less (eq. 2 and 3).
pub(super) fn mutated_clone(
    discover: &Discover,
    parent: &Network,
    fitness: f32,
    rng: &mut impl Rng,
) -> Network {
    let decay = libm::expf(-fitness);
    let (chance, step) = (decay / BETA_FOR_CHANCE, decay / BETA_FOR_STEP);
    let mut mutate = |gene: f32| {
        (rng.random::<f32>() < chance).then(|| reflect(gene + step * standard_normal(rng)))
    };
    let genes = parent.genes().iter().map(|&gene| mutate(gene).unwrap_or(gene)).collect();
    let dt_gene = if discover.method.is_paper() { None } else { mutate(gene_from_dt(parent.dt())) };
    Network::new(parent.shape(), genes, dt_gene.map_or(parent.dt(), dt_from_gene))
        .expect("reflected genes lie in range")
}

fn dt_from_gene(gene: f32) -> f32 {
    DT_RANGE.0 * libm::powf(DT_RANGE.1 / DT_RANGE.0, gene)
}

fn gene_from_dt(dt: f32) -> f32 {
    libm::logf(dt / DT_RANGE.0) / libm::logf(DT_RANGE.1 / DT_RANGE.0)
}

/// Folds into [0, 1]. Clamping would pile genes up at the ends.
fn reflect(gene: f32) -> f32 {
    let within_two = gene.abs() - 2.0 * (gene.abs() / 2.0) as u32 as f32;
    within_two.min(2.0 - within_two)
}

/// Marsaglia's polar method. `rand_distr` would call the platform's logarithm, whose last bit
/// differs from machine to machine.
fn standard_normal(rng: &mut impl Rng) -> f32 {
    loop {
        let [x, y] = [(); 2].map(|()| 2.0 * rng.random::<f32>() - 1.0);
        let square = x * x + y * y;
        if square > 0.0 && square < 1.0 {
            return x * (-2.0 * libm::logf(square) / square).sqrt();
        }
    }
}
