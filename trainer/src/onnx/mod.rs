//! A trained model as a standard ONNX file, and running that file through ort.

mod backend;
mod graph;
mod session;
mod wire;

use prost::Message;
use serde::{Deserialize, Serialize};
use tunefinch_evolve::training::{Variant, check_architecture};
use tunefinch_lstm::{Architecture, Layout, Weights};

pub use backend::Backend;
pub use session::{Batch, Sessions};

use crate::text::{Dialect, Plan, Vocabulary};

const IR_VERSION: i64 = 8;
const OPSET: i64 = 17;
/// The metadata's keys: the characters in the order of their numbers, and a [`Card`] as JSON.
const VOCABULARY: &str = "vocabulary";
const CARD: &str = "tunefinch";

/// Why a model could not be read or run.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the style's model is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Backend(String),
}

impl<T> From<ort::Error<T>> for ModelError {
    fn from(error: ort::Error<T>) -> Self {
        Self::Backend(format!("ort failed: {error}"))
    }
}

/// What must be known of a model, beside its vocabulary, to sample it or train it further.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub architecture: Architecture,
    pub variant: Variant,
    pub dialect: Dialect,
    pub validation_loss: Option<f64>,
    pub plans: Vec<Plan>,
}

/// A trained network, with its characters and how it was made.
#[derive(Clone, Debug)]
pub struct Model {
    pub card: Card,
    pub vocabulary: Vocabulary,
    pub(crate) weights: Weights,
}

impl Model {
    pub(crate) fn layout(&self) -> Layout {
        Layout::new(self.card.architecture, self.vocabulary.len())
    }

    /// One step of it, for a batch of any size.
    pub fn to_onnx(&self) -> Vec<u8> {
        self.onnx_for(None)
    }

    fn onnx_for(&self, batch: Option<usize>) -> Vec<u8> {
        let card = serde_json::to_string(&self.card).expect("plain data always encodes");
        let properties = [(VOCABULARY, self.vocabulary.to_string()), (CARD, card)];
        let model = wire::Model {
            ir_version: IR_VERSION,
            producer_name: "tunefinch".into(),
            graph: graph::graph(&self.layout(), &self.weights.0, batch),
            opset_import: vec![wire::OperatorSet { version: OPSET }],
            metadata_props: properties
                .map(|(key, value)| wire::Property { key: key.into(), value })
                .to_vec(),
        };
        model.encode_to_vec()
    }

    /// Reads a file that [`Self::to_onnx`] wrote. Only its weights and metadata are taken, so a
    /// style from elsewhere cannot make a node run a graph of its own.
    pub fn from_onnx(bytes: &[u8]) -> Result<Self, ModelError> {
        let damaged = |reason: &dyn ToString| ModelError::Damaged(reason.to_string());
        let file = wire::Model::decode(bytes).map_err(|error| damaged(&error))?;
        let property = |key: &str| {
            file.metadata_props
                .iter()
                .find(|property| property.key == key)
                .map_or("", |property| &property.value)
        };
        let card: Card = serde_json::from_str(property(CARD)).map_err(|error| damaged(&error))?;
        check_architecture(card.architecture).map_err(|error| damaged(&error))?;
        let vocabulary = Vocabulary::parse(property(VOCABULARY))
            .ok_or_else(|| damaged(&"its vocabulary is not one of ours"))?;

        let layout = Layout::new(card.architecture, vocabulary.len());
        let mut weights = vec![0.0; layout.len()];
        for (name, tensor) in layout.tensors() {
            let fits = |stored: &&wire::Tensor| {
                stored.name == name
                    && stored.raw_data.len() == 4 * tensor.shape().iter().product::<usize>()
            };
            let stored = file
                .graph
                .initializer
                .iter()
                .find(fits)
                .ok_or_else(|| damaged(&format!("{name} is missing")))?;
            tensor
                .indices()
                .zip(stored.raw_data.as_chunks().0)
                .for_each(|(index, bytes)| weights[index] = f32::from_le_bytes(*bytes));
        }
        if !weights.iter().all(|weight| weight.is_finite()) {
            return Err(damaged(&"a weight is not finite"));
        }
        Ok(Self { card, vocabulary, weights: Weights(weights) })
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;
    use tunefinch_lstm::{CellKind, IGNORED, Precision, Unrolled};

    use super::*;

    /// Runs on ONNX Runtime if `ORT_DYLIB_PATH` is set, as it is in CI's second run.
    #[test]
    fn logits_through_ort_match_the_trainers() {
        let backend = Backend::get().unwrap();
        assert!(backend == Backend::OnnxRuntime || std::env::var_os("ORT_DYLIB_PATH").is_none());
        for cell in [CellKind::Lstm, CellKind::Gru, CellKind::Rnn] {
            let (architecture, vocabulary) = (
                Architecture { cell, layers: 2, cells: 50, embedding: 20 },
                Vocabulary::of([], &Dialect::Canonical),
            );
            let layout = Layout::new(architecture, vocabulary.len());
            let mut weights = layout.random_weights(&mut ChaCha8Rng::seed_from_u64(1));
            for (_, tensor) in layout.tensors() {
                tensor.indices().for_each(|index| {
                    weights.0[index] = 1.5 * weights.0[index] + 0.01 * (index % 7) as f32 - 0.03
                });
            }
            let card = Card {
                plans: Vec::new(),
                architecture,
                variant: Variant::Original,
                dialect: Dialect::Canonical,
                validation_loss: None,
            };
            let model =
                Model::from_onnx(&Model { card, vocabulary, weights: weights.clone() }.to_onnx())
                    .unwrap();
            assert_eq!(model.weights, weights);

            let text = model.vocabulary.encode("M:6/8\nK:G\n|:\"G\"GAB dBG|\"D7\"A3 A2B:|\n");
            let mut net = Unrolled::new(&layout, 2, text.len(), Precision::F32);
            net.score(&weights.0, &text.repeat(2), &vec![IGNORED; 2 * text.len()]);
            let mut sessions = Sessions::default();
            let mut batch = Batch::new(&model, &mut sessions, 3).unwrap();
            for (step, &character) in text.iter().enumerate() {
                batch.step(&[0, character, 1]).unwrap();
                for (found, expected) in batch.logits(1).iter().zip(net.logits(step)) {
                    assert!(
                        (found - expected).abs() < 1e-4,
                        "{cell:?} at {step}: {found} is not {expected}"
                    );
                }
            }
        }
    }
}
