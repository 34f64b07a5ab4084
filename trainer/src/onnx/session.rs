//! Steps a batch of sequences through a network, a step at a time.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ort::session::builder::GraphOptimizationLevel;
use ort::session::{Session, SessionInputValue};
use ort::value::TensorRef;

use super::backend::{Backend, Runtime, runtime};
use super::error::ModelError;
use super::graph::{LOGITS, state_names, symbol_input};
use super::network::Network;

/// tract is several times faster when the batch's size is fixed, but must then load the graph
/// again for each size.
const TRACT_BATCHES: [usize; 3] = [1, 8, 32];

/// One thread's sessions of one model, by the batch size that each is fixed at.
#[derive(Default)]
pub struct Sessions(BTreeMap<Option<usize>, Session>);

impl Sessions {
    fn get(&mut self, network: &Network, batch: Option<usize>) -> Result<&mut Session, ModelError> {
        Ok(match self.0.entry(batch) {
            Entry::Occupied(loaded) => loaded.into_mut(),
            Entry::Vacant(missing) => {
                let Runtime { backend, environment } = runtime()?;
                let mut builder = Session::builder(environment)?
                    .with_optimization_level(GraphOptimizationLevel::Level3)?;
                if *backend == Backend::OnnxRuntime {
                    // Tasks already run side by side, one to a thread.
                    builder = builder.with_intra_threads(1)?;
                }
                missing.insert(builder.commit_from_memory(&network.onnx(batch, []))?)
            }
        })
    }
}

/// One of the model's states, for every row.
struct State {
    /// The name of the graph's input that takes it.
    input: String,
    /// The name of the graph's output that gives its next value.
    output: String,
    /// Shape `[row][cell]`.
    values: Vec<f32>,
}

/// Sequences that a network reads side by side, one in each row.
pub struct Batch<'a> {
    network: &'a Network,
    sessions: &'a mut Sessions,
    backend: Backend,
    states: Vec<State>,
    logits: Vec<f32>,
}

impl<'a> Batch<'a> {
    /// The most rows that are worth running at once.
    pub fn best_rows(backend: Backend) -> usize {
        if backend == Backend::Tract { TRACT_BATCHES[2] } else { 128 }
    }

    /// All states start at zero.
    pub fn new(
        network: &'a Network,
        sessions: &'a mut Sessions,
        rows: usize,
    ) -> Result<Self, ModelError> {
        let cells = network.layout.architecture.cells as usize;
        let states = state_names(&network.layout)
            .into_iter()
            .map(|input| State {
                output: format!("next_{input}"),
                input,
                values: vec![0.0; rows * cells],
            })
            .collect();
        Ok(Self { network, sessions, backend: Backend::get()?, states, logits: Vec::new() })
    }

    fn cells(&self) -> usize {
        self.network.layout.architecture.cells as usize
    }

    /// Makes `row` the last, with a state of zeros.
    pub fn add_row(&mut self, row: usize) {
        let cells = self.cells();
        for state in &mut self.states {
            state.values.truncate(row * cells);
            state.values.resize((row + 1) * cells, 0.0);
        }
    }

    pub fn move_row(&mut self, from: usize, to: usize) {
        let cells = self.cells();
        for state in &mut self.states {
            state.values.copy_within(from * cells..(from + 1) * cells, to * cells);
        }
    }

    /// Feeds one step's symbols to each of the first rows; any further rows are spoilt.
    pub fn step(&mut self, symbols: &[u16]) -> Result<(), ModelError> {
        let (name, width) = symbol_input(&self.network.layout);
        let fed = symbols.len() / width.unwrap_or(1);
        let fixed = match self.backend {
            Backend::Tract => {
                let fitting = TRACT_BATCHES.into_iter().find(|&size| size >= fed);
                Some(fitting.unwrap_or(fed))
            }
            Backend::OnnxRuntime => None,
        };
        let rows = fixed.unwrap_or(fed);
        let cells = self.cells();
        let mut numbers: Vec<i64> = symbols.iter().map(|&symbol| symbol.into()).collect();
        numbers.resize(rows * width.unwrap_or(1), 0);
        let shape: Vec<usize> = [rows].into_iter().chain(width).collect();
        for state in &mut self.states {
            state.values.resize(rows * cells, 0.0);
        }

        let mut inputs: Vec<(&str, SessionInputValue<'_>)> =
            vec![(name, TensorRef::from_array_view((shape, &numbers[..]))?.into())];
        for State { input, values, .. } in &self.states {
            inputs.push((input, TensorRef::from_array_view(([rows, cells], &values[..]))?.into()));
        }
        let outputs = self.sessions.get(self.network, fixed)?.run(inputs)?;
        outputs[LOGITS].try_extract_tensor::<f32>()?.1.clone_into(&mut self.logits);
        for State { output, values, .. } in &mut self.states {
            values.copy_from_slice(outputs[output.as_str()].try_extract_tensor::<f32>()?.1);
        }
        Ok(())
    }

    /// The logits that the last step gave `row`.
    pub fn logits(&self, row: usize) -> &[f32] {
        let count = self.network.layout.coding.logits();
        &self.logits[row * count..][..count]
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;
    use tunefinch_lstm::{Architecture, CellKind, Coding, IGNORED, Layout, Precision, Unrolled};

    use super::*;

    const STEPS: usize = 20;
    const FEATURES: Coding =
        Coding::Features { symbols: 30, per_step: 3, heads: &[16], pointers: 0 };

    fn assert_matches_the_trainer(cell: CellKind, coding: Coding) {
        let layout =
            Layout::new(Architecture { cell, layers: 2, cells: 50, embedding: 20 }, coding);
        let mut weights = layout.random_weights(&mut ChaCha8Rng::seed_from_u64(1));
        for index in layout.tensors().into_iter().flat_map(|(_, tensor)| tensor.indices()) {
            weights.0[index] = 1.5 * weights.0[index] + 0.01 * (index % 7) as f32 - 0.03;
        }
        let inputs: Vec<_> =
            (0..STEPS * coding.per_step()).map(|at| (at * 7 % 30) as u16).collect();
        let mut net = Unrolled::new(&layout, 2, STEPS, Precision::F32);
        net.score(&weights.0, &inputs.repeat(2), &[IGNORED; 2 * STEPS]);

        let network = Network { layout: layout.clone(), weights };
        let mut sessions = Sessions::default();
        let mut batch = Batch::new(&network, &mut sessions, 3).unwrap();
        for (step, input) in inputs.chunks(coding.per_step()).enumerate() {
            let other = &inputs[..input.len()];
            batch.step(&[other, input, other].concat()).unwrap();
            for (found, expected) in batch.logits(1).iter().zip(net.logits(step)) {
                assert!((found - expected).abs() < 1e-4, "{cell} {step}: {found}, not {expected}");
            }
        }
    }

    /// Runs on ONNX Runtime if `ORT_DYLIB_PATH` is set, as it is in CI's second run.
    #[test]
    fn logits_through_ort_match_the_trainers() {
        let backend = Backend::get().unwrap();
        assert!(backend == Backend::OnnxRuntime || std::env::var_os("ORT_DYLIB_PATH").is_none());
        for cell in [CellKind::Lstm, CellKind::Gru, CellKind::Rnn] {
            assert_matches_the_trainer(cell, Coding::Text(30));
            assert_matches_the_trainer(cell, FEATURES);
        }
    }
}
