//! Writes a model of text as an ONNX file, and reads it back.

use prost::Message;
use tunefinch_lstm::{Coding, Layout, Tensor, Weights};

use super::card::Card;
use super::error::ModelError;
use super::network::{Network, VOCABULARY};
use super::{stored_card, wire};
use crate::text::Vocabulary;

/// The metadata's key for the card, as JSON.
const CARD: &str = "tunefinch";

/// A trained network, with its characters and how it was made.
#[derive(Clone, Debug)]
pub struct Model {
    pub card: Card,
    pub vocabulary: Vocabulary,
    pub(crate) network: Network,
}

impl Model {
    /// An ONNX file that runs one step of the network, for a batch of any size.
    pub fn to_onnx(&self) -> Vec<u8> {
        let card = stored_card::write(&self.card);
        self.network.onnx(None, [(VOCABULARY, self.vocabulary.to_string()), (CARD, card)])
    }

    /// Reads a file that [`Self::to_onnx`] wrote. Only its weights and metadata are taken, so a
    /// style from elsewhere cannot make a node run a graph of its own.
    pub fn from_onnx(bytes: &[u8]) -> Result<Self, ModelError> {
        let file = wire::Model::decode(bytes).map_err(ModelError::damaged)?;
        let property = |key: &str| {
            let found = file.metadata_props.iter().find(|property| property.key == key);
            found.map_or("", |property| &property.value)
        };
        let card = stored_card::read(property(CARD)).map_err(ModelError::damaged)?;
        let vocabulary = Vocabulary::parse(property(VOCABULARY))
            .ok_or_else(|| ModelError::damaged("its vocabulary is not one of ours"))?;
        let layout = Layout::new(card.architecture, Coding::Text(vocabulary.len()));
        let weights = read_weights(&file.graph, &layout)?;
        Ok(Self { card, vocabulary, network: Network { layout, weights } })
    }
}

fn read_weights(graph: &wire::Graph, layout: &Layout) -> Result<Weights, ModelError> {
    // Every tensor is found first, so that a card cannot claim more memory than its file fills.
    let mut found = Vec::new();
    for (name, tensor) in layout.tensors() {
        found.push((tensor, stored_bytes(graph, &name, tensor)?));
    }
    let mut weights = vec![0.0; layout.len()];
    for (tensor, bytes) in found {
        for (index, &value) in tensor.indices().zip(bytes.as_chunks().0) {
            weights[index] = f32::from_le_bytes(value);
        }
    }
    if !weights.iter().all(|weight| weight.is_finite()) {
        return Err(ModelError::damaged("a weight is not finite"));
    }
    Ok(Weights(weights))
}

fn stored_bytes<'a>(
    graph: &'a wire::Graph,
    name: &str,
    tensor: Tensor,
) -> Result<&'a [u8], ModelError> {
    let [rows, columns] = tensor.shape();
    let length = rows * columns * size_of::<f32>();
    let fits = |stored: &&wire::Tensor| stored.name == name && stored.raw_data.len() == length;
    match graph.initializer.iter().find(fits) {
        Some(stored) => Ok(&stored.raw_data),
        None => Err(ModelError::Damaged(format!("{name} is missing"))),
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;
    use tunefinch_evolve::jobs::Variant;
    use tunefinch_lstm::{Architecture, CellKind};

    use super::*;
    use crate::text::Dialect;

    const SMALL: Architecture =
        Architecture { cell: CellKind::Lstm, layers: 2, cells: 50, embedding: 20 };

    impl Model {
        /// An untrained model in which no weight or bias is likely to be zero.
        pub(crate) fn random(architecture: Architecture) -> Self {
            let vocabulary = Vocabulary::of([]);
            let layout = Layout::new(architecture, Coding::Text(vocabulary.len()));
            let mut weights = layout.random_weights(&mut ChaCha8Rng::seed_from_u64(1));
            for (_, tensor) in layout.tensors() {
                for index in tensor.indices() {
                    weights.0[index] = 1.5 * weights.0[index] + 0.01 * (index % 7) as f32 - 0.03;
                }
            }
            let card = Card {
                architecture,
                variant: Variant::Original,
                dialect: Some(Dialect::default()),
                validation_loss: None,
            };
            Self { card, vocabulary, network: Network { layout, weights } }
        }
    }

    fn assert_reads_back(architecture: Architecture) {
        let written = Model::random(architecture);
        let read = Model::from_onnx(&written.to_onnx()).unwrap();
        assert_eq!(read.card, written.card);
        assert_eq!(read.vocabulary, written.vocabulary);
        assert!(read.network.weights == written.network.weights, "{architecture:?}");
    }

    #[test]
    fn a_model_of_each_cell_reads_back_as_it_was_written() {
        for cell in [CellKind::Lstm, CellKind::Gru, CellKind::Rnn] {
            assert_reads_back(Architecture { cell, ..SMALL });
        }
    }

    #[test]
    fn a_model_that_no_new_job_could_ask_for_still_opens() {
        assert_reads_back(Architecture { layers: 9, ..SMALL });
        assert_reads_back(Architecture {
            cell: CellKind::Rnn,
            layers: 1,
            cells: 700,
            embedding: 700,
        });
    }

    #[test]
    fn a_card_that_claims_a_huge_model_is_refused_for_its_missing_weights() {
        let mut model = Model::random(SMALL);
        let mut file = wire::Model::decode(model.to_onnx().as_slice()).unwrap();
        // These weights would take 550 GB.
        model.card.architecture = Architecture { layers: 64, cells: 16_384, ..SMALL };
        let card = file.metadata_props.iter_mut().find(|property| property.key == CARD).unwrap();
        card.value = stored_card::write(&model.card);

        let error = Model::from_onnx(&file.encode_to_vec()).unwrap_err();

        assert_eq!(error.to_string(), "the style's model is damaged: input_0 is missing");
    }

    #[test]
    fn a_weight_that_is_not_finite_is_refused() {
        let mut model = Model::random(SMALL);
        model.network.weights.0[0] = f32::NAN;
        let error = Model::from_onnx(&model.to_onnx()).unwrap_err();
        assert_eq!(error.to_string(), "the style's model is damaged: a weight is not finite");
    }
}
