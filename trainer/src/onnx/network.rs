//! Any of our networks as an ONNX file.

use prost::Message;
use tunefinch_lstm::{Layout, Quantised, Weights};
use tunefinch_tune::note_model::character_names;

use super::{graph, wire};

const IR_VERSION: i64 = 8;
const OPSET: i64 = 17;
/// The metadata's key for the characters, in the order of their numbers.
pub(super) const VOCABULARY: &str = "vocabulary";

/// Weights, with their shape.
#[derive(Clone, Debug)]
pub struct Network {
    pub(crate) layout: Layout,
    pub(crate) weights: Weights,
}

impl Network {
    /// One of a style's two models of notes.
    pub fn of_notes(model: &Quantised) -> Self {
        Self { layout: model.layout().clone(), weights: model.weights() }
    }

    /// The ONNX file of one of a style's models of notes.
    pub fn onnx_of_notes(model: &Quantised) -> Vec<u8> {
        Self::of_notes(model).onnx(None, [(VOCABULARY, character_names().join(","))])
    }

    /// A file that runs one step. `batch` fixes the batch's size; otherwise it is free.
    pub(super) fn onnx<const N: usize>(
        &self,
        batch: Option<usize>,
        properties: [(&str, String); N],
    ) -> Vec<u8> {
        let model = wire::Model {
            ir_version: IR_VERSION,
            producer_name: "tunefinch".into(),
            graph: graph::graph(&self.layout, &self.weights.0, batch),
            opset_import: vec![wire::OperatorSet { version: OPSET }],
            metadata_props: properties
                .map(|(key, value)| wire::Property { key: key.into(), value })
                .to_vec(),
        };
        model.encode_to_vec()
    }
}
