//! Steps a batch of texts through a model, a character at a time.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ort::session::builder::GraphOptimizationLevel;
use ort::session::{Session, SessionInputValue};
use ort::value::TensorRef;

use super::backend::{Backend, Runtime, runtime};
use super::error::ModelError;
use super::graph::{CHARACTERS, LOGITS, state_names};
use super::model::Model;

/// tract is several times faster when the batch's size is fixed, but must then load the graph
/// again for each size.
const TRACT_BATCHES: [usize; 3] = [1, 8, 32];

/// One thread's sessions of one model, by the batch size that each is fixed at.
#[derive(Default)]
pub struct Sessions(BTreeMap<Option<usize>, Session>);

impl Sessions {
    fn get(&mut self, model: &Model, batch: Option<usize>) -> Result<&mut Session, ModelError> {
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
                missing.insert(builder.commit_from_memory(&model.onnx_for(batch))?)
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

/// Texts that a model reads side by side, one in each row.
pub struct Batch<'a> {
    model: &'a Model,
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
        model: &'a Model,
        sessions: &'a mut Sessions,
        rows: usize,
    ) -> Result<Self, ModelError> {
        let cells = model.card.architecture.cells as usize;
        let states = state_names(&model.layout())
            .into_iter()
            .map(|input| State {
                output: format!("next_{input}"),
                input,
                values: vec![0.0; rows * cells],
            })
            .collect();
        Ok(Self { model, sessions, backend: Backend::get()?, states, logits: Vec::new() })
    }

    fn cells(&self) -> usize {
        self.model.card.architecture.cells as usize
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

    /// Feeds a character to each of the first rows; any further rows are spoilt.
    pub fn step(&mut self, characters: &[u16]) -> Result<(), ModelError> {
        let fixed = match self.backend {
            Backend::Tract => {
                let fitting = TRACT_BATCHES.into_iter().find(|&size| size >= characters.len());
                Some(fitting.unwrap_or(characters.len()))
            }
            Backend::OnnxRuntime => None,
        };
        let rows = fixed.unwrap_or(characters.len());
        let cells = self.cells();
        let mut numbers: Vec<i64> = characters.iter().map(|&character| character.into()).collect();
        numbers.resize(rows, 0);
        for state in &mut self.states {
            state.values.resize(rows * cells, 0.0);
        }

        let mut inputs: Vec<(&str, SessionInputValue<'_>)> =
            vec![(CHARACTERS, TensorRef::from_array_view(([rows], &numbers[..]))?.into())];
        for State { input, values, .. } in &self.states {
            inputs.push((input, TensorRef::from_array_view(([rows, cells], &values[..]))?.into()));
        }
        let outputs = self.sessions.get(self.model, fixed)?.run(inputs)?;
        outputs[LOGITS].try_extract_tensor::<f32>()?.1.clone_into(&mut self.logits);
        for State { output, values, .. } in &mut self.states {
            values.copy_from_slice(outputs[output.as_str()].try_extract_tensor::<f32>()?.1);
        }
        Ok(())
    }

    /// The logits of the character after the last one fed to `row`.
    pub fn logits(&self, row: usize) -> &[f32] {
        let count = self.model.vocabulary.len();
        &self.logits[row * count..][..count]
    }
}

#[cfg(test)]
mod tests {
    use tunefinch_lstm::{Architecture, CellKind, IGNORED, Precision, Unrolled};

    use super::*;

    /// Runs on ONNX Runtime if `ORT_DYLIB_PATH` is set, as it is in CI's second run.
    #[test]
    fn logits_through_ort_match_the_trainers() {
        let backend = Backend::get().unwrap();
        assert!(backend == Backend::OnnxRuntime || std::env::var_os("ORT_DYLIB_PATH").is_none());
        for cell in [CellKind::Lstm, CellKind::Gru, CellKind::Rnn] {
            let model = Model::random(Architecture { cell, layers: 2, cells: 50, embedding: 20 });
            let text = model.vocabulary.encode("M:6/8\nK:G\n|:\"G\"GAB dBG|\"D7\"A3 A2B:|\n");
            let layout = model.layout();
            let mut net = Unrolled::new(&layout, 2, text.len(), Precision::F32);
            net.score(&model.weights.0, &text.repeat(2), &vec![IGNORED; 2 * text.len()]);

            let mut sessions = Sessions::default();
            let mut batch = Batch::new(&model, &mut sessions, 3).unwrap();
            for (step, &character) in text.iter().enumerate() {
                batch.step(&[0, character, 1]).unwrap();
                for (found, expected) in batch.logits(1).iter().zip(net.logits(step)) {
                    let is_near = (found - expected).abs() < 1e-4;
                    assert!(is_near, "{cell} at {step}: {found} is not {expected}");
                }
            }
        }
    }
}
