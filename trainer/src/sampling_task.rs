//! Runs one sampling task, for a sampling job or for a composing job's seeds.

use std::sync::{Mutex, PoisonError};

use rand::rngs::ChaCha8Rng;
use tunefinch_evolve::jobs::{Compose, Sample};
use tunefinch_evolve::melody::{self, ComposedTune, Planner, Population};
use tunefinch_evolve::{Candidates, Outcome, Sampled, Task};
use tunefinch_proto::style_file;
use tunefinch_tune::melody::{Figure, Melody};
use tunefinch_tune::style::Style;
use tunefinch_worker::TaskError;

use crate::notes::NoteSampler;
use crate::onnx::{Backend, Model, Sessions};
use crate::sample_error::SampleError;
use crate::text::{Drawn, Sampler};

/// A task gives up after this many rounds of drawing again the tunes that copied too much.
const ROUNDS: usize = 40;

/// A style that is ready to be sampled, by several tasks at once.
pub struct LoadedStyle {
    style: Style,
    notes: NoteSampler,
    text: Option<Model>,
    /// The sessions that no task is using.
    idle: Mutex<Vec<BothSessions>>,
}

#[derive(Default)]
struct BothSessions {
    notes: Sessions,
    text: Sessions,
}

/// One task's use of a style.
struct Drawing<'a> {
    loaded: &'a LoadedStyle,
    sessions: &'a mut BothSessions,
    is_called_off: &'a dyn Fn() -> bool,
    rng: ChaCha8Rng,
    characters: u64,
}

impl LoadedStyle {
    /// Reads a style's file, and the models in it.
    pub fn read(file: &[u8]) -> Result<Self, TaskError> {
        let style = style_file::read(file).map_err(TaskError::failed)?;
        let notes = NoteSampler::new(style.note_models().map_err(TaskError::failed)?);
        let text = style.text_model.as_deref().map(Model::from_onnx);
        let text = text.transpose().map_err(TaskError::failed)?;
        let text = text.filter(|model| model.card.dialect.is_some());
        Ok(Self { style, notes, text, idle: Mutex::default() })
    }

    /// Runs a task of a sampling job.
    pub fn sample(
        &self,
        task: &Task,
        sample: &Sample,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Outcome, TaskError> {
        let evaluations = task.evaluations();
        let count = evaluations as usize;
        let (tunes, sampled) = self.draw(task, &is_called_off, |drawing| match &self.text {
            Some(model) => drawing.text_tunes(model, sample, count),
            None => drawing.note_tunes(sample, count),
        })?;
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
        let plans = melody::tunes_to_seed(task, compose);
        let (seeds, sampled) =
            self.draw(task, &is_called_off, |drawing| drawing.populations(compose, plans))?;
        Ok(melody::seed_task(task, seeds, sampled)?)
    }

    fn draw<T>(
        &self,
        task: &Task,
        is_called_off: &dyn Fn() -> bool,
        work: impl FnOnce(&mut Drawing<'_>) -> Result<T, SampleError>,
    ) -> Result<(T, Sampled), TaskError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let backend = Backend::get().map_err(TaskError::failed)?.name().into();
        let sessions = &mut idle().pop().unwrap_or_default();
        let mut drawing =
            Drawing { loaded: self, sessions, is_called_off, rng: task.rng(), characters: 0 };
        let drawn = work(&mut drawing);
        let characters = drawing.characters;
        idle().push(std::mem::take(sessions));
        Ok((drawn.map_err(TaskError::failed)?, Sampled { backend, characters }))
    }
}

impl Drawing<'_> {
    fn finish(
        &mut self,
        drafts: &[&melody::Draft],
        times: usize,
        temperature: f32,
    ) -> Result<Vec<Vec<Figure>>, SampleError> {
        let Self { loaded, sessions, rng, is_called_off, .. } = self;
        let finished = loaded.notes.finish(
            drafts,
            times,
            temperature,
            &mut sessions.notes,
            rng,
            *is_called_off,
        )?;
        // A note is a character for its pitch and one for its length.
        self.characters += finished.iter().flatten().map(|own| 2 * own.len() as u64).sum::<u64>();
        Ok(finished)
    }

    fn note_tunes(
        &mut self,
        sample: &Sample,
        count: usize,
    ) -> Result<Vec<ComposedTune>, SampleError> {
        let style = &self.loaded.style;
        let planner = Planner::for_sample(style, sample)?;
        let mut tunes = Vec::new();
        for _ in 0..ROUNDS {
            let planned = (tunes.len()..count).map(|_| planner.draw(&mut self.rng));
            let planned: Vec<_> = planned.collect::<Result<_, _>>()?;
            let drafts: Vec<_> = planned.iter().map(|(draft, _)| draft).collect();
            for ((draft, prime), figures) in
                planned.iter().zip(self.finish(&drafts, 1, sample.temperature)?)
            {
                let tune = draft.melody.plan.notate(&figures);
                let own = prime.as_ref().map(|prime| prime.notes_in(&tune)).unwrap_or_default();
                let is_kept = |tune: &ComposedTune| {
                    !sample.constrained || tune.copied_run <= sample.most_copied
                };
                tunes.extend(ComposedTune::of(tune, style, &own).filter(is_kept));
            }
        }
        Ok(tunes)
    }

    fn text_tunes(
        &mut self,
        model: &Model,
        sample: &Sample,
        count: usize,
    ) -> Result<Vec<ComposedTune>, SampleError> {
        let style = &self.loaded.style;
        let as_entry = |drawn| match drawn {
            Drawn::Tune(tune, own) => ComposedTune::of(tune, style, &own)
                .filter(|tune| tune.copied_run <= sample.most_copied),
            Drawn::Text(text) => Some(ComposedTune::of_text(&text, style)),
        };
        let sampler = Sampler { style, model, sample };
        let sessions = &mut self.sessions.text;
        let (tunes, characters) =
            sampler.draw(count, sessions, &mut self.rng, self.is_called_off, as_entry)?;
        self.characters += characters;
        Ok(tunes)
    }

    /// A population for each of `plans`, which is the source of chance for its plan. If the style
    /// has a model of text, one of its tunes gives the plan and the first seed where it can.
    fn populations(
        &mut self,
        compose: &Compose,
        plans: Vec<ChaCha8Rng>,
    ) -> Result<Vec<Population>, SampleError> {
        let style = &self.loaded.style;
        let planner = Planner::for_compose(style, compose)?;
        let sample = &Sample { wishes: compose.wishes, ..Sample::new(compose.style.clone()) };
        let mut populations = Vec::new();
        for mut rng in plans {
            let mut adopted = None;
            if let Some(model) = self.loaded.text.as_ref().filter(|_| planner.takes_any_form()) {
                let adopt = |drawn| match drawn {
                    Drawn::Tune(tune, _) => planner.adopt(Melody::of(&tune).ok()?),
                    Drawn::Text(_) => None,
                };
                let sampler = Sampler { style, model, sample };
                let sessions = &mut self.sessions.text;
                let (mut drawn, characters) =
                    sampler.draw(1, sessions, &mut rng, self.is_called_off, adopt)?;
                self.characters += characters;
                adopted = drawn.pop();
            }
            populations.push(match adopted {
                Some(population) => population,
                None => Population::new(planner.draw(&mut rng)?.0, Vec::new()),
            });
        }
        let drafts: Vec<_> = populations.iter().map(|own| &own.draft).collect();
        let mut seeds = self.finish(&drafts, compose.seeds(), sample.temperature)?.into_iter();
        for population in &mut populations {
            population.members.extend(seeds.by_ref().take(compose.seeds()));
        }
        Ok(populations)
    }
}
