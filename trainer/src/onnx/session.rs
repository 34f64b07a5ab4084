//! Steps a batch of texts through a model, a character at a time.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ort::session::builder::GraphOptimizationLevel;
use ort::session::{Session, SessionInputValue};
use ort::value::TensorRef;

use super::graph::{CHARACTERS, LOGITS, state_names};
use super::{Backend, Model, ModelError};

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
                let (backend, environment) = super::backend::runtime()?;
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

pub struct Batch<'a> {
    model: &'a Model,
    sessions: &'a mut Sessions,
    backend: Backend,
    /// Each state's name, the name of its next value, and its rows.
    states: Vec<(String, String, Vec<f32>)>,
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
            .map(|name| (name.clone(), format!("next_{name}"), vec![0.0; rows * cells]))
            .collect();
        Ok(Self { model, sessions, backend: Backend::get()?, states, logits: Vec::new() })
    }

    fn cells(&self) -> usize {
        self.model.card.architecture.cells as usize
    }

    /// Makes `row` the last, with a state of zeros.
    pub fn add_row(&mut self, row: usize) {
        let cells = self.cells();
        self.states.iter_mut().for_each(|(_, _, values)| {
            values.truncate(row * cells);
            values.resize((row + 1) * cells, 0.0);
        });
    }

    pub fn move_row(&mut self, from: usize, to: usize) {
        let cells = self.cells();
        self.states.iter_mut().for_each(|(_, _, values)| {
            values.copy_within(from * cells..(from + 1) * cells, to * cells)
        });
    }

    /// Feeds a character to each of the first rows; any further rows are spoilt.
    pub fn step(&mut self, characters: &[u16]) -> Result<(), ModelError> {
        let fitting = || {
            TRACT_BATCHES
                .into_iter()
                .find(|&size| size >= characters.len())
                .unwrap_or(characters.len())
        };
        let fixed = (self.backend == Backend::Tract).then(fitting);
        let (rows, cells) = (fixed.unwrap_or(characters.len()), self.cells());
        let mut numbers: Vec<i64> = characters.iter().map(|&character| character.into()).collect();
        numbers.resize(rows, 0);
        self.states.iter_mut().for_each(|(_, _, values)| values.resize(rows * cells, 0.0));

        let mut inputs: Vec<(&str, SessionInputValue<'_>)> =
            vec![(CHARACTERS, TensorRef::from_array_view(([rows], &numbers[..]))?.into())];
        for (name, _, values) in &self.states {
            inputs.push((name, TensorRef::from_array_view(([rows, cells], &values[..]))?.into()));
        }
        let outputs = self.sessions.get(self.model, fixed)?.run(inputs)?;
        outputs[LOGITS].try_extract_tensor::<f32>()?.1.clone_into(&mut self.logits);
        for (_, next, values) in &mut self.states {
            values.copy_from_slice(outputs[next.as_str()].try_extract_tensor::<f32>()?.1);
        }
        Ok(())
    }

    /// For the character after the last one fed to `row`.
    pub fn logits(&self, row: usize) -> &[f32] {
        let count = self.model.vocabulary.len();
        &self.logits[row * count..][..count]
    }
}
