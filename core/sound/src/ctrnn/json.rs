//! Networks in the JSON of the paper's authors, to which we add `dt` and `inputs`.

use std::fmt;

use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::network::{Network, NetworkError, Shape, Transfer};

/// Four times what the largest network takes, with a line for each number.
const MAX_NETWORK_BYTES: usize = 1 << 20;

/// Why networks could not be read from JSON.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("not a network in JSON: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the file holds no network")]
    Empty,
    #[error("a network is over the limit of {} MiB of JSON", MAX_NETWORK_BYTES >> 20)]
    TooLarge,
    #[error("{key} is {stated}, but {found} such neurons are listed")]
    NeuronCount { key: &'static str, stated: usize, found: usize },
    #[error("hidden neuron {index} has {found} weights; it needs {expected}")]
    HiddenWeights { index: usize, expected: usize, found: usize },
    #[error("input neuron {0} has no weight")]
    InputWeight(usize),
    #[error(transparent)]
    Network(#[from] NetworkError),
}

/// A network with the inputs that it is played under.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    pub network: Network,
    pub inputs: Vec<f32>,
}

/// Each key is spelt out, since users' files and the authors' program depend on it.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "a network with inputNodes and hiddenNodes")]
struct Config {
    #[serde(rename = "iNs")]
    input_neurons: Option<usize>,
    #[serde(rename = "hNs")]
    hidden_neurons: Option<usize>,
    #[serde(rename = "oNs")]
    output_neurons: Option<usize>,
    #[serde(rename = "dt")]
    dt: Option<f32>,
    #[serde(rename = "inputs")]
    inputs: Option<Vec<f32>>,
    #[serde(rename = "inputNodes")]
    input_nodes: Vec<Node>,
    #[serde(rename = "hiddenNodes")]
    hidden_nodes: Vec<Node>,
}

#[derive(Serialize, Deserialize)]
struct Node {
    #[serde(rename = "w")]
    weights: Vec<f32>,
    #[serde(rename = "t")]
    time_constant: f32,
    #[serde(rename = "gain")]
    gain: f32,
    #[serde(rename = "bias")]
    bias: f32,
    #[serde(rename = "sineCoefficient", skip_serializing_if = "Option::is_none")]
    sine_coefficient: Option<f32>,
    #[serde(rename = "frequencyMultiplier", skip_serializing_if = "Option::is_none")]
    frequency_multiplier: Option<f32>,
}

/// The paper's authors keep their list under this key.
#[derive(Deserialize)]
struct Wrapper<'a> {
    #[serde(borrow)]
    configs: Option<&'a RawValue>,
}

/// Reads one network, a list of them, or `{"configs": [...]}`.
pub fn read_json(text: &str) -> Result<Vec<Patch>, JsonError> {
    let mut document: &RawValue = serde_json::from_str(text)?;
    if document.get().starts_with('{') {
        document = Wrapper::deserialize(document)?.configs.unwrap_or(document);
    }
    if document.get().starts_with('[') {
        document.deserialize_seq(ListReader)?
    } else {
        Ok(vec![read_patch(document)?])
    }
}

/// Reads a list a network at a time, since a tree of values takes 40 times the room of its text.
struct ListReader;

impl<'de> Visitor<'de> for ListReader {
    type Value = Result<Vec<Patch>, JsonError>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of networks")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut patches = Vec::new();
        while let Some(config) = list.next_element()? {
            match read_patch(config) {
                Ok(patch) => patches.push(patch),
                Err(error) => {
                    // A list that is left unfinished would give an error of its own.
                    while list.next_element::<IgnoredAny>()?.is_some() {}
                    return Ok(Err(error));
                }
            }
        }
        Ok(if patches.is_empty() { Err(JsonError::Empty) } else { Ok(patches) })
    }
}

fn read_patch(config: &RawValue) -> Result<Patch, JsonError> {
    if config.get().len() > MAX_NETWORK_BYTES {
        return Err(JsonError::TooLarge);
    }
    // A number is read as a double and then narrowed. Reading it as an f32 could round otherwise,
    // and so change a network's id.
    serde_json::from_value::<Config>(Value::deserialize(config)?)?.into_patch()
}

impl Config {
    fn into_patch(self) -> Result<Patch, JsonError> {
        let inputs = self.input_nodes.len();
        let hidden = self.hidden_nodes.len();
        for (key, stated, found) in
            [("iNs", self.input_neurons, inputs), ("hNs", self.hidden_neurons, hidden)]
        {
            if let Some(stated) = stated.filter(|&stated| stated != found) {
                return Err(JsonError::NeuronCount { key, stated, found });
            }
        }
        let nodes = || self.input_nodes.iter().chain(&self.hidden_nodes);
        let has_sine = nodes().any(|node| node.sine_coefficient.is_some());
        let transfer = if has_sine { Transfer::TanhSine } else { Transfer::Tanh };
        let shape = Shape::new(inputs, hidden, transfer)?;

        let mut genes = Vec::with_capacity(shape.gene_count());
        for (index, node) in nodes().enumerate() {
            if index < inputs {
                genes.push(*node.weights.first().ok_or(JsonError::InputWeight(index))?);
            } else if node.weights.len() == shape.neurons() {
                genes.extend(&node.weights);
            } else {
                return Err(JsonError::HiddenWeights {
                    index: index - inputs,
                    expected: shape.neurons(),
                    found: node.weights.len(),
                });
            }
            genes.extend([node.time_constant, node.gain, node.bias]);
            if has_sine {
                genes.push(node.sine_coefficient.unwrap_or_default());
                genes.push(node.frequency_multiplier.unwrap_or_default());
            }
        }
        Ok(Patch {
            network: Network::new(shape, genes, self.dt.unwrap_or(Network::PAPER_DT))?,
            inputs: self.inputs.unwrap_or_else(|| shape.standard_inputs()),
        })
    }
}

impl Network {
    /// The network as [`read_json`] reads it and the authors' program loads it.
    pub fn to_json(&self) -> Value {
        let shape = self.shape();
        let mut nodes = self.neurons().map(|neuron| Node {
            weights: neuron.weights.to_vec(),
            time_constant: neuron.time_constant,
            gain: neuron.gain,
            bias: neuron.bias,
            sine_coefficient: neuron.sine.map(|sine| sine.share),
            frequency_multiplier: neuron.sine.map(|sine| sine.frequency),
        });
        let config = Config {
            input_neurons: Some(shape.inputs()),
            hidden_neurons: Some(shape.hidden()),
            output_neurons: Some(1),
            dt: Some(self.dt()),
            inputs: Some(shape.standard_inputs()),
            input_nodes: nodes.by_ref().take(shape.inputs()).collect(),
            hidden_nodes: nodes.collect(),
        };
        serde_json::to_value(config).expect("plain data always encodes")
    }
}
