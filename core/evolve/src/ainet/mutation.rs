//! Random networks, and clones mutated inversely to their parent's fitness.

use std::f32::consts::SQRT_2;
use std::sync::LazyLock;

use rand::{Rng, RngExt};
use tunefinch_sound::ctrnn::Network;

use super::Discover;

/// The dt gene spans this range on a log scale, which reaches from 31 Hz to 8 kHz.
const DT_RANGE: (f32, f32) = (0.003, 0.5);
/// The paper has one beta for both, and gives it no value.
const BETA_FOR_CHANCE: f32 = 2.0;
const BETA_FOR_STEP: f32 = 10.0;

const STRIDES: (f32, f32) = (0.01, 2.0);

const QUANTILES: usize = 1024;

/// Of the search's shape, with uniform genes.
pub fn random_network(discover: &Discover, rng: &mut impl Rng) -> Network {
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
    stride: f32,
    rng: &mut impl Rng,
) -> Network {
    let decay = libm::expf(-fitness);
    let (chance, step) = (decay / BETA_FOR_CHANCE, stride * decay / BETA_FOR_STEP);
    let (normal, mut dice) = (&*NORMAL, vec![0u32; parent.genes().len() + 1]);
    rng.fill(dice.as_mut_slice());
    // One draw says by its high bits whether a gene mutates, and by its low bits how far.
    let cutoff = (f64::from(chance) * f64::from(u32::MAX)) as u32;
    let shift = |die: u32| {
        // A branch here would be mispredicted for a third of the genes.
        let bits = (step * normal[die as usize % QUANTILES]).to_bits();
        f32::from_bits(std::hint::select_unpredictable(die < cutoff, bits, 0))
    };
    let mut genes: Vec<f32> = dice[1..].iter().map(|&die| shift(die)).collect();
    // Apart from the look-ups, this vectorises.
    genes.iter_mut().zip(parent.genes()).for_each(|(shift, gene)| *shift = reflect(gene + *shift));
    let dt_gene = (dice[0] < cutoff && !discover.method.is_paper())
        .then(|| reflect(gene_from_dt(parent.dt()) + shift(dice[0])));
    Network::new(parent.shape(), genes, dt_gene.map_or(parent.dt(), dt_from_gene))
        .expect("reflected genes lie in range")
}

/// A clone's stride: from half its parent's to twice.
pub(super) fn adapted_stride(stride: f32, rng: &mut impl Rng) -> f32 {
    (stride * libm::exp2f(rng.random_range(-1.0..1.0))).clamp(STRIDES.0, STRIDES.1)
}

fn dt_from_gene(gene: f32) -> f32 {
    DT_RANGE.0 * libm::powf(DT_RANGE.1 / DT_RANGE.0, gene)
}

fn gene_from_dt(dt: f32) -> f32 {
    libm::logf(dt / DT_RANGE.0) / libm::logf(DT_RANGE.1 / DT_RANGE.0)
}

/// Folds into [0, 1]. Clamping would pile genes up at the ends.
fn reflect(gene: f32) -> f32 {
    // Plain comparisons vectorise; `min` and `max` would also have to look for NaN.
    let (inside, beyond) = (gene.abs(), 2.0 - gene.abs());
    let folded = if inside < beyond { inside } else { beyond };
    if folded > 0.0 { folded } else { 0.0 }
}

/// The standard normal distribution as evenly spaced quantiles. A table needs no branch, and no
/// logarithm from the platform, whose last bit would differ from machine to machine.
static NORMAL: LazyLock<[f32; QUANTILES]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let share = (index as f32 + 0.5) / QUANTILES as f32;
        let halve = |(low, high): (f32, f32), _| {
            let middle = (low + high) / 2.0;
            if libm::erfcf(-middle / SQRT_2) / 2.0 < share { (middle, high) } else { (low, middle) }
        };
        (0..20).fold((-4.0, 4.0), halve).0
    })
});
