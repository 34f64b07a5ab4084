//! One step of the network as an ONNX graph.
//!
//! It takes `characters` `[batch]` or `features` `[batch, count]`, and each state `[batch, cells]`.
//! It gives `logits` and each `next_` state.
//!
//! Gates are plain matrix products, which both back ends run faster than their
//! own LSTM operator. Each folds the embedding into the first layer when it loads the graph.

use tunefinch_lstm::{CellKind, Layout, Tensor};

use super::wire::{
    self, Attribute, Dimension, FLOAT, Graph, INT64, Node, Shape, TensorType, Type, ValueInfo,
};

const CHARACTERS: &str = "characters";
const FEATURES: &str = "features";
pub const LOGITS: &str = "logits";

/// The name of the input that takes a step's symbols, and its width if it has one.
pub fn symbol_input(layout: &Layout) -> (&'static str, Option<usize>) {
    if layout.has_table() { (CHARACTERS, None) } else { (FEATURES, Some(layout.coding.per_step())) }
}

/// `output_N` for each layer, with `memory_N` for an LSTM's.
pub fn state_names(layout: &Layout) -> Vec<String> {
    let mut names = Vec::new();
    for layer in 0..layout.layers.len() {
        names.push(format!("output_{layer}"));
        if layout.architecture.cell == CellKind::Lstm {
            names.push(format!("memory_{layer}"));
        }
    }
    names
}

/// `batch` fixes the batch's size; otherwise it is free.
pub fn graph(layout: &Layout, weights: &[f32], batch: Option<usize>) -> Graph {
    let cells = layout.architecture.cells as usize;
    let mut builder =
        Builder { graph: Graph { name: "tunefinch".into(), ..Graph::default() }, cells };
    for (name, tensor) in layout.tensors() {
        builder.graph.initializer.push(initializer(name, tensor, weights));
    }
    let mut below = (!layout.has_table()).then(|| builder.embed_features());
    for layer in 0..layout.layers.len() {
        below = Some(builder.layer(layout.architecture.cell, layer, below));
    }
    let product = builder.op("MatMul", [&below.unwrap_or_default(), "head"]);
    builder.named("Add", [&product, "head_bias"], LOGITS);

    let mut graph = builder.graph;
    let (symbols, width) = symbol_input(layout);
    graph.input.push(value_info(symbols.into(), INT64, batch, width));
    graph.output.push(value_info(LOGITS.into(), FLOAT, batch, Some(layout.coding.logits())));
    for name in state_names(layout) {
        graph.output.push(value_info(format!("next_{name}"), FLOAT, batch, Some(cells)));
        graph.input.push(value_info(name, FLOAT, batch, Some(cells)));
    }
    graph
}

/// A tensor's weights without their padding. A bias has one dimension, and any other two.
fn initializer(name: String, tensor: Tensor, weights: &[f32]) -> wire::Tensor {
    let values: Vec<_> = tensor.indices().map(|index| weights[index].to_le_bytes()).collect();
    let [rows, columns] = tensor.shape().map(|size| size as i64);
    let dims = if name.contains("bias") { vec![columns] } else { vec![rows, columns] };
    wire::Tensor { dims, data_type: FLOAT, name, raw_data: values.into_flattened() }
}

/// Declares an input or output of shape `[batch, width]`, or `[batch]` if it has no width.
fn value_info(
    name: String,
    elem_type: i32,
    batch: Option<usize>,
    width: Option<usize>,
) -> ValueInfo {
    let fixed = |size: usize| Dimension { value: Some(size as i64), name: None };
    let mut dim = match batch {
        Some(rows) => vec![fixed(rows)],
        None => vec![Dimension { value: None, name: Some("batch".into()) }],
    };
    if let Some(width) = width {
        dim.push(fixed(width));
    }
    ValueInfo { name, kind: Type { tensor: TensorType { elem_type, shape: Shape { dim } } } }
}

/// Adds nodes to a graph. Each method returns the names of its outputs.
struct Builder {
    graph: Graph,
    cells: usize,
}

impl Builder {
    fn named<const N: usize>(&mut self, op: &str, inputs: [&str; N], output: &str) -> String {
        self.graph.node.push(Node {
            input: inputs.map(str::to_owned).to_vec(),
            output: vec![output.into()],
            op_type: op.into(),
            attribute: Vec::new(),
        });
        output.to_owned()
    }

    fn op<const N: usize>(&mut self, op: &str, inputs: [&str; N]) -> String {
        self.named(op, inputs, &format!("{op}_{}", self.graph.node.len()))
    }

    fn integers<const N: usize>(&mut self, name: &str, values: [usize; N]) {
        self.graph.initializer.push(wire::Tensor {
            dims: vec![N as i64],
            data_type: INT64,
            name: name.into(),
            raw_data: values.iter().flat_map(|&value| (value as i64).to_le_bytes()).collect(),
        });
    }

    /// The tanh of the sum of each row's embeddings.
    fn embed_features(&mut self) -> String {
        self.integers("feature_axis", [1]);
        let each = self.op("Gather", ["embedding", FEATURES]);
        let sum = self.op("ReduceSum", [&each, "feature_axis"]);
        let flattened = Attribute { name: "keepdims".into(), i: 0, ..Attribute::default() };
        self.graph.node.last_mut().expect("it was just added").attribute.push(flattened);
        self.op("Tanh", [&sum])
    }

    /// Cuts along `axis` into runs of so many gates.
    fn split<const N: usize>(&mut self, input: &str, axis: i64, gates: [usize; N]) -> [String; N] {
        let name = format!("Split_{}", self.graph.node.len());
        self.integers(&name, gates.map(|gates| gates * self.cells));
        let outputs = std::array::from_fn(|index| format!("{name}_{index}"));
        let attribute = vec![Attribute { name: "axis".into(), i: axis, ..Attribute::default() }];
        self.graph.node.push(Node {
            input: vec![input.into(), name],
            output: outputs.to_vec(),
            op_type: "Split".into(),
            attribute,
        });
        outputs
    }

    /// Adds one layer, whose equations are in core/lstm/src/cell.rs.
    fn layer(&mut self, kind: CellKind, layer: usize, below: Option<String>) -> String {
        let [input, recurrent, mut bias, output, memory] =
            ["input", "recurrent", "bias", "output", "memory"]
                .map(|name| format!("{name}_{layer}"));
        let mut candidate_bias = String::new();
        if kind == CellKind::Gru {
            [bias, candidate_bias] = self.split(&bias, 0, [3, 1]);
        }
        let product = self.op("MatMul", [below.as_deref().unwrap_or("embedding"), &input]);
        let mut fed = self.op("Add", [&product, &bias]);
        if below.is_none() {
            fed = self.op("Gather", [&fed, CHARACTERS]);
        }
        let fed_back = self.op("MatMul", [&output, &recurrent]);
        let next_output = format!("next_{output}");
        if kind == CellKind::Gru {
            let [candidate, fed_gates] = self.split(&fed, 1, [1, 2]);
            let [fed_back_gates, held] = self.split(&fed_back, 1, [2, 1]);
            let gate_sums = self.op("Add", [&fed_gates, &fed_back_gates]);
            let gates = self.op("Sigmoid", [&gate_sums]);
            let [r, z] = self.split(&gates, 1, [1, 1]);
            let u = self.op("Add", [&held, &candidate_bias]);
            let reset = self.op("Mul", [&r, &u]);
            let sum = self.op("Add", [&candidate, &reset]);
            let n = self.op("Tanh", [&sum]);
            let change = self.op("Sub", [&output, &n]);
            let kept = self.op("Mul", [&z, &change]);
            return self.named("Add", [&n, &kept], &next_output);
        }
        let sums = self.op("Add", [&fed_back, &fed]);
        if kind == CellKind::Rnn {
            return self.named("Tanh", [&sums], &next_output);
        }
        let sums = self.split(&sums, 1, [1; 4]);
        let [i, f, o, g] = [("Sigmoid", 0), ("Sigmoid", 1), ("Sigmoid", 2), ("Tanh", 3)]
            .map(|(op, gate)| self.op(op, [&sums[gate]]));
        let kept = self.op("Mul", [&f, &memory]);
        let added = self.op("Mul", [&i, &g]);
        let next_memory = self.named("Add", [&kept, &added], &format!("next_{memory}"));
        let squashed = self.op("Tanh", [&next_memory]);
        self.named("Mul", [&o, &squashed], &next_output)
    }
}
