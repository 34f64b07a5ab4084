//! A network made ready to run: its coefficients and its state.
//!
//! The authors update `y += dt (sum(w out) - y) / t` and then take `a = gain (y - bias)`.
//! Substituting gives `a = decay a + offset + sum(weight out)`, which needs fewer operations.
//! For the same reason each output is kept in units of its sine's share, and the weights that
//! read it carry the unit.

use std::f64::consts::TAU;

use tunefinch_maths::{SINE_SCALE, tanh_coefficients};

use super::network::{Network, NetworkError, Shape, SineGenes};

/// Stands in for a share of zero, which cannot be a unit. It is far below what f32 resolves.
const LEAST_SINE_SHARE: f64 = 1e-12;

/// One neuron's coefficients and state; `T` is a number, or a vector with a network per lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Neuron<T> {
    pub decay: T,
    pub offset: T,
    pub tanh_quotient: T,
    pub tanh_remainder: T,
    pub sine_turns: T,
    pub activation: T,
    pub output: T,
}

impl<T> Neuron<T> {
    /// Builds each field from a way to read that field of a plain neuron.
    pub fn from_fields(build: impl Fn(fn(&Neuron<f32>) -> f32) -> T) -> Self {
        Self {
            decay: build(|neuron| neuron.decay),
            offset: build(|neuron| neuron.offset),
            tanh_quotient: build(|neuron| neuron.tanh_quotient),
            tanh_remainder: build(|neuron| neuron.tanh_remainder),
            sine_turns: build(|neuron| neuron.sine_turns),
            activation: build(|neuron| neuron.activation),
            output: build(|neuron| neuron.output),
        }
    }
}

/// A network under constant inputs, at some point in its run.
#[derive(Clone, Debug, PartialEq)]
pub struct Voice {
    pub(super) shape: Shape,
    pub(super) neurons: Vec<Neuron<f32>>,
    /// Shape `[hidden][neurons]`.
    pub(super) weights: Vec<f32>,
    /// Turns the first hidden neuron's output into a sample.
    pub(super) output_unit: f32,
    /// The unit of each neuron's output.
    units: Vec<f64>,
}

impl Voice {
    /// The network at rest, about to be driven by `inputs`.
    pub fn new(network: &Network, inputs: &[f32]) -> Result<Self, NetworkError> {
        let expected = network.shape().inputs();
        if inputs.len() != expected {
            return Err(NetworkError::InputCount { expected, found: inputs.len() });
        }
        match inputs.iter().find(|input| !(-1000.0..=1000.0).contains(*input)) {
            Some(&input) => Err(NetworkError::Input(input)),
            None => Ok(Self::driven_by(network, inputs)),
        }
    }

    /// The network at rest, about to be driven by [`Shape::standard_inputs`].
    pub fn standard(network: &Network) -> Self {
        Self::driven_by(network, &network.shape().standard_inputs())
    }

    /// The network at rest, about to be driven by the standard inputs times a small `scale`.
    pub fn scaled(network: &Network, scale: f32) -> Self {
        let mut inputs = network.shape().standard_inputs();
        for input in &mut inputs {
            *input *= scale;
        }
        Self::driven_by(network, &inputs)
    }

    fn driven_by(network: &Network, inputs: &[f32]) -> Self {
        let shape = network.shape();
        let span = |gene: f32, low: f64, high: f64| low + f64::from(gene) * (high - low);
        let weight = |gene: f32| span(gene, -10.0, 10.0);
        let unit = |sine: SineGenes| f64::from(sine.share).max(LEAST_SINE_SHARE) * SINE_SCALE;
        let units: Vec<f64> = network.neurons().map(|genes| genes.sine.map_or(1.0, unit)).collect();
        let mut neurons = Vec::with_capacity(shape.neurons());
        let mut weights = Vec::with_capacity(shape.hidden() * shape.neurons());
        for (index, genes) in network.neurons().enumerate() {
            let decay =
                (1.0 - f64::from(network.dt()) / span(genes.time_constant, 1.0, 3.0)) as f32;
            let gain = span(genes.gain, 0.0, 3.0);
            let bias = span(genes.bias, -4.0, 4.0);
            // Taking the rate from the rounded decay keeps the resting point exact.
            let rate = gain * (1.0 - f64::from(decay));
            let drive = match inputs.get(index) {
                Some(&input) => weight(genes.weights[0]) * f64::from(input),
                None => {
                    weights.extend(
                        genes
                            .weights
                            .iter()
                            .zip(&units)
                            .map(|(&gene, unit)| (rate * weight(gene) * unit) as f32),
                    );
                    0.0
                }
            };
            let SineGenes { share, frequency } = genes.sine.unwrap_or_default();
            let (tanh_quotient, tanh_remainder) =
                tanh_coefficients((1.0 - f64::from(share)) / units[index]);
            neurons.push(Neuron {
                decay,
                offset: (rate * (drive - bias)) as f32,
                tanh_quotient,
                tanh_remainder,
                sine_turns: (span(frequency, 0.0, 10.0) / TAU) as f32,
                activation: (-gain * bias) as f32,
                output: 0.0,
            });
        }
        Self { shape, neurons, weights, output_unit: units[shape.inputs()] as f32, units }
    }

    /// Takes up where `earlier`, which has the same shape, left off.
    pub(crate) fn carry_on_from(&mut self, earlier: &Self) {
        for (index, (neuron, before)) in self.neurons.iter_mut().zip(&earlier.neurons).enumerate() {
            neuron.activation = before.activation;
            neuron.output = before.output * (earlier.units[index] / self.units[index]) as f32;
        }
    }

    /// Orders voices so that neighbours share a shape, and their inputs settle at about one time.
    pub(crate) fn lane_order(&self) -> (Shape, u32) {
        let inputs = &self.neurons[..self.shape.inputs()];
        let slowest = inputs.iter().map(|neuron| neuron.decay).fold(0.0, f32::max);
        (self.shape, slowest.to_bits())
    }
}
