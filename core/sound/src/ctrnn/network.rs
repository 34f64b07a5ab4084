//! A network's shape and genes.

use serde::{Deserialize, Serialize};

use super::input::between;

/// The most input neurons in a network.
pub const MAX_INPUTS: usize = 16;
/// The most hidden neurons in a network.
pub const MAX_HIDDEN: usize = 64;

/// How a neuron's activation `a` becomes its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Transfer {
    /// `tanh(a)`, as in the paper.
    Tanh,
    /// `(1 - s) tanh(a) + s sin(f a)`, from the authors' later program.
    TanhSine,
}

/// The value that makes a network or its inputs invalid.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NetworkError {
    #[error("a network has 1 to {MAX_INPUTS} input neurons, not {0}")]
    Inputs(usize),
    #[error("a network has 1 to {MAX_HIDDEN} hidden neurons, not {0}")]
    Hidden(usize),
    #[error("a network of this shape has {expected} genes, not {found}")]
    GeneCount { expected: usize, found: usize },
    #[error("every gene lies between 0 and 1, but one is {0}")]
    Gene(f32),
    #[error("dt must be above 0 and at most 1, not {0}")]
    Dt(f32),
    #[error("the network takes {expected} inputs, but {found} were given")]
    InputCount { expected: usize, found: usize },
    #[error("an input lies between -1000 and 1000, but one is {0}")]
    Input(f32),
}

/// Neuron counts and transfer function. Networks of one shape can share SIMD lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "(usize, usize, Transfer)", into = "(usize, usize, Transfer)")]
pub struct Shape {
    inputs: usize,
    hidden: usize,
    transfer: Transfer,
}

impl Shape {
    /// Fails if either count is zero or over its limit.
    pub fn new(inputs: usize, hidden: usize, transfer: Transfer) -> Result<Self, NetworkError> {
        if !(1..=MAX_INPUTS).contains(&inputs) {
            return Err(NetworkError::Inputs(inputs));
        }
        if !(1..=MAX_HIDDEN).contains(&hidden) {
            return Err(NetworkError::Hidden(hidden));
        }
        Ok(Self { inputs, hidden, transfer })
    }

    /// The number of input neurons.
    pub fn inputs(self) -> usize {
        self.inputs
    }

    /// The number of hidden neurons.
    pub fn hidden(self) -> usize {
        self.hidden
    }

    /// The transfer function of every neuron.
    pub fn transfer(self) -> Transfer {
        self.transfer
    }

    /// The number of neurons, input and hidden together.
    pub fn neurons(self) -> usize {
        self.inputs + self.hidden
    }

    /// The number of genes in a network of this shape, not counting dt.
    pub fn gene_count(self) -> usize {
        self.inputs + self.hidden * self.neurons() + self.neurons() * self.traits_per_neuron()
    }

    /// The constant inputs under which sounds are searched for and played.
    pub fn standard_inputs(self) -> Vec<f32> {
        [0.5, -0.5, 1.0, -1.0].into_iter().cycle().take(self.inputs).collect()
    }

    fn traits_per_neuron(self) -> usize {
        match self.transfer {
            Transfer::Tanh => 3,
            Transfer::TanhSine => 5,
        }
    }
}

impl TryFrom<(usize, usize, Transfer)> for Shape {
    type Error = NetworkError;

    fn try_from((inputs, hidden, transfer): (usize, usize, Transfer)) -> Result<Self, Self::Error> {
        Self::new(inputs, hidden, transfer)
    }
}

impl From<Shape> for (usize, usize, Transfer) {
    fn from(shape: Shape) -> Self {
        (shape.inputs, shape.hidden, shape.transfer)
    }
}

/// One neuron's genes, each in [0, 1].
pub(super) struct NeuronGenes<'a> {
    /// One for an input neuron; for a hidden one, one from every neuron, inputs first.
    pub weights: &'a [f32],
    pub time_constant: f32,
    pub gain: f32,
    pub bias: f32,
    pub sine: Option<SineGenes>,
}

/// The two genes that a neuron has only under [`Transfer::TanhSine`].
#[derive(Clone, Copy, Default)]
pub(super) struct SineGenes {
    /// The sine's share of the output.
    pub share: f32,
    /// What the activation is multiplied by inside the sine.
    pub frequency: f32,
}

/// A fully connected CTRNN. Hidden neuron 0 is its output.
///
/// Genes run neuron by neuron, inputs first: weights, time constant, gain, bias, and for
/// [`Transfer::TanhSine`] the sine's share and frequency.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Network {
    shape: Shape,
    genes: Vec<f32>,
    dt: f32,
}

#[derive(Deserialize)]
struct Unchecked {
    shape: Shape,
    genes: Vec<f32>,
    dt: f32,
}

impl TryFrom<Unchecked> for Network {
    type Error = NetworkError;

    fn try_from(parts: Unchecked) -> Result<Self, Self::Error> {
        Self::new(parts.shape, parts.genes, parts.dt)
    }
}

impl Network {
    /// The time step of the paper, and of a file that states none.
    pub const PAPER_DT: f32 = 0.01;

    /// Fails unless the genes fit the shape and lie from 0 to 1, and `dt` is above 0 and at most 1.
    pub fn new(shape: Shape, genes: Vec<f32>, dt: f32) -> Result<Self, NetworkError> {
        if genes.len() != shape.gene_count() {
            return Err(NetworkError::GeneCount {
                expected: shape.gene_count(),
                found: genes.len(),
            });
        }
        // Counting vectorises, where a search that can stop early does not.
        let strays = || genes.iter().filter(|gene| !(0.0..=1.0).contains(*gene));
        if strays().count() > 0
            && let Some(&gene) = strays().next()
        {
            return Err(NetworkError::Gene(gene));
        }
        if !(dt > 0.0 && dt <= 1.0) {
            return Err(NetworkError::Dt(dt));
        }
        Ok(Self { shape, genes, dt })
    }

    /// The same genes under another time step.
    pub fn with_dt(self, dt: f32) -> Result<Self, NetworkError> {
        Self::new(self.shape, self.genes, dt)
    }

    /// The network `progress` of the way to `other`, from 0 to 1; `None` if their shapes differ.
    pub fn towards(&self, other: &Self, progress: f32) -> Option<Self> {
        if self.shape != other.shape {
            return None;
        }
        let genes =
            self.genes.iter().zip(&other.genes).map(|(&own, &other)| between(own, other, progress));
        let dt = libm::expf(between(libm::logf(self.dt), libm::logf(other.dt), progress)).min(1.0);
        Some(Self { shape: self.shape, genes: genes.collect(), dt })
    }

    /// Its neuron counts and transfer function.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Its genes, each from 0 to 1.
    pub fn genes(&self) -> &[f32] {
        &self.genes
    }

    /// The time that one sample advances it by.
    pub fn dt(&self) -> f32 {
        self.dt
    }

    pub(super) fn neurons(&self) -> impl Iterator<Item = NeuronGenes<'_>> {
        let shape = self.shape;
        let mut rest = self.genes.as_slice();
        (0..shape.neurons()).map(move |index| {
            let fan_in = if index < shape.inputs { 1 } else { shape.neurons() };
            let (weights, after) = rest.split_at(fan_in);
            let (traits, after) = after.split_at(shape.traits_per_neuron());
            rest = after;
            NeuronGenes {
                weights,
                time_constant: traits[0],
                gain: traits[1],
                bias: traits[2],
                sine: match shape.transfer {
                    Transfer::Tanh => None,
                    Transfer::TanhSine => {
                        Some(SineGenes { share: traits[3], frequency: traits[4] })
                    }
                },
            }
        })
    }
}
