//! A network's weights as small whole numbers, which is how they are kept and run.

use crate::architecture::Architecture;
use crate::coding::Coding;
use crate::layout::{Layout, Weights};

/// The largest weight. AVX2 adds two products of a weight and a byte in 16 bits, which must not
/// saturate if its sums are to be those of other CPUs.
pub const LARGEST: i8 = 63;

/// Each tensor of a [`Layout`] in turn, without padding. A weight is its value times the scale of
/// its column.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantised {
    layout: Layout,
    values: Vec<i8>,
    scales: Vec<f32>,
}

/// Values and scales that are not those of the network that they are said to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("its weights do not fit its architecture")]
pub struct Misfit;

/// One tensor's values, row by row, and a scale for each column.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub values: &'a [i8],
    pub scales: &'a [f32],
}

impl Quantised {
    /// Rounds `weights`.
    pub fn of(layout: &Layout, Weights(weights): &Weights) -> Self {
        let mut values = Vec::new();
        let mut scales = Vec::new();
        for (_, tensor) in layout.tensors() {
            let [_, columns] = tensor.shape();
            let mut own = vec![f32::MIN_POSITIVE; columns];
            for (at, index) in tensor.indices().enumerate() {
                let least = weights[index].abs() / f32::from(LARGEST);
                own[at % columns] = own[at % columns].max(least);
            }
            let scaled = tensor.indices().zip(own.iter().cycle());
            values.extend(scaled.map(|(index, scale)| (weights[index] / scale).round() as i8));
            scales.extend(own);
        }
        Self { layout: layout.clone(), values, scales }
    }

    /// Takes back what [`Self::values`] and [`Self::scales`] gave.
    pub fn new(
        architecture: Architecture,
        coding: Coding,
        values: Vec<i8>,
        scales: Vec<f32>,
    ) -> Result<Self, Misfit> {
        // No count can be above the number of weights, so a false one cannot exhaust memory.
        let counts = [architecture.layers, architecture.cells, architecture.embedding];
        if !counts.iter().all(|&count| (1..=scales.len()).contains(&(count as usize))) {
            return Err(Misfit);
        }
        let layout = Layout::new(architecture, coding);
        let shapes = || layout.tensors().into_iter().map(|(_, tensor)| tensor.shape());
        let fits = values.len() == shapes().map(|[rows, columns]| rows * columns).sum()
            && scales.len() == shapes().map(|[_, columns]| columns).sum()
            && values.iter().all(|value| (-LARGEST..=LARGEST).contains(value))
            && scales.iter().all(|scale| (0.0..1e6).contains(scale));
        if fits { Ok(Self { layout, values, scales }) } else { Err(Misfit) }
    }

    /// The shape of the network.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The whole numbers of every tensor.
    pub fn values(&self) -> &[i8] {
        &self.values
    }

    /// The scales of every tensor.
    pub fn scales(&self) -> &[f32] {
        &self.scales
    }

    /// The tensors, in the layout's order.
    pub(crate) fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let mut values = self.values.as_slice();
        let mut scales = self.scales.as_slice();
        self.layout.tensors().into_iter().map(move |(_, tensor)| {
            let [rows, columns] = tensor.shape();
            Part {
                values: values.split_off(..rows * columns).expect("the length was checked"),
                scales: scales.split_off(..columns).expect("the length was checked"),
            }
        })
    }

    /// The weights that it stands for.
    pub fn weights(&self) -> Weights {
        let mut weights = vec![0.0; self.layout.len()];
        for ((_, tensor), part) in self.layout.tensors().into_iter().zip(self.parts()) {
            let scaled = part.values.iter().zip(part.scales.iter().cycle());
            for (index, (&value, scale)) in tensor.indices().zip(scaled) {
                weights[index] = f32::from(value) * scale;
            }
        }
        Weights(weights)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;

    use super::*;
    use crate::CellKind;

    const SMALL: Architecture =
        Architecture { cell: CellKind::Lstm, layers: 2, cells: 5, embedding: 3 };

    fn rounded() -> (Weights, Quantised) {
        let layout = Layout::new(SMALL, Coding::Text(7));
        let weights = layout.random_weights(&mut ChaCha8Rng::seed_from_u64(1));
        let quantised = Quantised::of(&layout, &weights);
        (weights, quantised)
    }

    #[test]
    fn rounding_moves_no_weight_by_over_half_a_step() {
        let (Weights(weights), quantised) = rounded();
        let largest = weights.iter().fold(0.0, |most, weight| weight.abs().max(most));
        for (before, after) in weights.iter().zip(quantised.weights().0) {
            assert!((before - after).abs() <= 0.501 * largest / 63.0, "{before} became {after}");
        }
    }

    #[test]
    fn weights_of_another_shape_or_size_are_refused() {
        let (_, whole) = rounded();
        let read = |architecture, values: &[i8]| {
            Quantised::new(architecture, Coding::Text(7), values.into(), whole.scales.clone())
        };
        assert_eq!(read(SMALL, &whole.values).as_ref(), Ok(&whole));
        assert_eq!(read(SMALL, &whole.values[1..]), Err(Misfit));
        assert_eq!(read(SMALL, &vec![64; whole.values.len()]), Err(Misfit));
        assert_eq!(read(Architecture { layers: u32::MAX, ..SMALL }, &whole.values), Err(Misfit));
    }
}
