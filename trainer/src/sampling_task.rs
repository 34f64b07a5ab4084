//! Runs one sampling task, for a sampling job or for a composing job's seeds.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tunefinch_evolve::jobs::{Compose, Sample};
use tunefinch_evolve::melody::{self, ComposedTune, Draft};
use tunefinch_evolve::{Candidates, Outcome, Sampled, Task};
use tunefinch_proto::style_file;
use tunefinch_tune::style::Style;
use tunefinch_worker::TaskError;

use crate::onnx::{Model, Sessions};
use crate::sampling::{Drawn, Sampler};

/// A style that is ready to be sampled, by several tasks at once.
pub struct LoadedStyle {
    style: Style,
    model: Model,
    /// The sessions of its model that no task is using.
    idle: Mutex<Vec<Sessions>>,
}

impl LoadedStyle {
    /// Reads a style's file, and the model in it.
    pub fn read(file: &[u8]) -> Result<Self, TaskError> {
        let style = style_file::read(file).map_err(TaskError::failed)?;
        let model = Model::from_onnx(&style.model).map_err(TaskError::failed)?;
        Ok(Self { style, model, idle: Mutex::default() })
    }

    /// Runs a task of a sampling job.
    pub fn sample(
        &self,
        task: &Task,
        sample: &Sample,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Outcome, TaskError> {
        let as_entry = |drawn| match drawn {
            Drawn::Tune(tune, own) => ComposedTune::of(tune, &self.style, &own)
                .filter(|tune| tune.copied_run <= sample.most_copied),
            Drawn::Text(text) => Some(ComposedTune::of_text(&text, &self.style)),
        };
        let evaluations = task.evaluations();
        let (tunes, sampled) = self.draw(task, sample, evaluations, is_called_off, as_entry)?;
        Ok(Outcome {
            evaluations,
            candidates: Candidates::Tunes(tunes),
            sampled: Some(sampled),
            ..Outcome::default()
        })
    }

    /// Runs the task that gives an island of a composing job its next seeds.
    pub fn seed(
        &self,
        task: &Task,
        compose: &Compose,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Outcome, TaskError> {
        let sample = compose.seeds(task.spec.plan.task_size).map_err(TaskError::failed)?;
        let as_draft = |drawn| match drawn {
            Drawn::Tune(tune, _) => Draft::of(&tune),
            Drawn::Text(_) => None,
        };
        let (seeds, sampled) = self.draw(task, &sample, sample.count, is_called_off, as_draft)?;
        Ok(melody::seed_task(task, seeds, sampled)?)
    }

    fn draw<T>(
        &self,
        task: &Task,
        sample: &Sample,
        count: u64,
        is_called_off: impl Fn() -> bool,
        keep: impl Fn(Drawn) -> Option<T>,
    ) -> Result<(Vec<T>, Sampled), TaskError> {
        let sampler = Sampler { style: &self.style, model: &self.model, sample };
        let mut sessions = self.idle().pop().unwrap_or_default();
        let drawn =
            sampler.draw(count as usize, &mut sessions, &mut task.rng(), is_called_off, keep);
        self.idle().push(sessions);
        drawn.map_err(TaskError::failed)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Sessions>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
