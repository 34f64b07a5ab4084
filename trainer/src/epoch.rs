//! One epoch of a training job, from its checkpoint to the next or to the finished style.

use rand::Rng;
use serde::{Deserialize, Serialize};
use tunefinch_evolve::jobs::{Choices, Train};
use tunefinch_evolve::{JobId, Training, codec};
use tunefinch_lstm::Precision;
use tunefinch_tune::measure::Characteristics;
use tunefinch_tune::style::{Harmoniser, Style};
use tunefinch_tune::{CalledOff, Tune};

use crate::learner::{Passes, TrainError};
use crate::notes::{NoteCorpus, NoteLearners};
use crate::onnx::Model;
use crate::text::{Corpus, TextLearner};

/// What one epoch hands to the next.
#[derive(Serialize, Deserialize)]
struct Checkpoint<T> {
    /// Keeps two jobs from sharing a blob, which either would delete.
    job: JobId,
    learner: T,
}

/// What an epoch goes on from.
pub struct LastEpoch<'a> {
    /// The state of the job's island.
    pub training: Training,
    /// The blob that the state names.
    pub blob: &'a [u8],
}

/// What an epoch leaves.
pub enum Learned {
    /// The checkpoint that the next epoch starts from.
    Weights(Vec<u8>),
    /// The finished style, after the last epoch.
    Style(Box<Style>),
}

/// Runs one epoch, and holds all that it depends on.
pub struct EpochRunner<'a> {
    pub job: JobId,
    pub train: &'a Train,
    pub books: &'a str,
    /// The books' tunes, all with chords.
    pub tunes: &'a [Tune],
    /// The harmoniser that found any chords that were missing.
    pub harmoniser: &'a Harmoniser,
    /// The style that the job names as its lender, which may be the one being fine-tuned.
    pub lender: &'a Style,
    /// `None` for the first epoch.
    pub last: Option<LastEpoch<'a>>,
}

impl EpochRunner<'_> {
    /// Returns how the training stands, and what its blob should hold.
    pub fn run_epoch(
        self,
        rng: &mut impl Rng,
        is_called_off: impl Fn() -> bool + Sync,
    ) -> Result<(Training, Learned), TrainError> {
        let mut tunes = self.tunes.iter().take_while(|_| !is_called_off());
        let can_be_measured = tunes.any(|tune| Characteristics::of(tune).is_ok());
        CalledOff::check(&is_called_off)?;
        if !can_be_measured {
            return Err(TrainError::NoTunes);
        }
        let mut training = self.last.as_ref().map(|last| last.training.clone()).unwrap_or_default();
        let precision =
            if self.train.choices.exact { Precision::F32 } else { Precision::fastest() };
        training.bf16 = precision == Precision::Bf16;
        let mut passes = Passes {
            settings: self.train.settings(),
            precision,
            epoch: training.epochs.len(),
            is_called_off: &is_called_off,
        };
        // A model that is being fine-tuned keeps its kind and its variant.
        let base = self.base().and_then(|base| base.text_model.as_deref());
        let base =
            base.map(Model::from_onnx).transpose()?.filter(|base| base.card.dialect.is_some());
        if let Some(base) = &base {
            let choices = Choices { variant: Some(base.card.variant), ..self.train.choices };
            passes.settings = choices.settings(true);
        }
        let learned = match passes.settings.variant {
            Some(variant) => {
                let corpus = Corpus::typed(self.books, variant, &is_called_off)?;
                self.learn_text(corpus, base, passes, &mut training, rng)?
            }
            None => self.learn_notes(passes, &mut training, rng)?,
        };
        if let Learned::Style(style) = &learned {
            training.tunes_used = style.targets.tunes as u64;
        }
        Ok((training, learned))
    }

    fn base(&self) -> Option<&Style> {
        self.train.from.is_some().then_some(self.lender)
    }

    fn learn_notes(
        &self,
        passes: Passes<'_>,
        training: &mut Training,
        rng: &mut impl Rng,
    ) -> Result<Learned, TrainError> {
        let base = self.base().and_then(|base| base.note_models.as_ref());
        let book = base.map_or(0, |base| base.book);
        let mut corpus = NoteCorpus::default();
        corpus.add(book, self.tunes, passes.is_called_off)?;
        let mut learner = match &self.last {
            Some(last) => codec::decode::<Checkpoint<_>>(last.blob)?.learner,
            None => NoteLearners::new(base, passes.settings.architecture, rng),
        };
        learner.run_epoch(&corpus, passes, training, rng)?;
        if training.epochs.len() < passes.settings.epochs as usize {
            return Ok(Learned::Weights(codec::encode(&Checkpoint { job: self.job, learner })));
        }
        let mut style = self.style(passes)?;
        style.note_models = Some(learner.models(book, training));
        Ok(Learned::Style(style))
    }

    fn learn_text(
        &self,
        corpus: Corpus,
        base: Option<Model>,
        passes: Passes<'_>,
        training: &mut Training,
        rng: &mut impl Rng,
    ) -> Result<Learned, TrainError> {
        if corpus.is_empty() {
            return Err(TrainError::NoTunes);
        }
        let architecture = passes.settings.architecture;
        let mut learner = match &self.last {
            Some(last) => codec::decode::<Checkpoint<_>>(last.blob)?.learner,
            None => TextLearner::new(base, architecture, &corpus, rng, passes.is_called_off)?,
        };
        learner.run_epoch(&corpus, passes, training, rng)?;
        if training.epochs.len() < passes.settings.epochs as usize {
            return Ok(Learned::Weights(codec::encode(&Checkpoint { job: self.job, learner })));
        }
        let mut style = self.style(passes)?;
        style.text_model = Some(learner.model(corpus, training)?.to_onnx());
        Ok(Learned::Style(style))
    }

    /// The style, with the lender's models of notes.
    fn style(&self, passes: Passes<'_>) -> Result<Box<Style>, TrainError> {
        let mut style = Style::learn(self.tunes, self.harmoniser.clone(), passes.is_called_off)?
            .ok_or(TrainError::NoTunes)?;
        style.borrow_from(self.lender);
        Ok(Box::new(style))
    }
}

#[cfg(test)]
mod tests;
