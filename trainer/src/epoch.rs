//! One epoch of a training job, from its checkpoint to the next or to the finished style.

use std::time::Instant;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use tunefinch_evolve::jobs::{Recipe, Settings, Train};
use tunefinch_evolve::{Epoch, JobId, SpecError, Training, codec};
use tunefinch_lstm::{Dropout, Layout, Moments, Precision, Unrolled, Weights};
use tunefinch_tune::measure::Characteristics;
use tunefinch_tune::style::{Harmoniser, Style};
use tunefinch_tune::{CalledOff, Tune};

use crate::batches::Batches;
use crate::onnx::{Card, Model, ModelError};
use crate::schedule::learning_rate;
use crate::text::{Corpus, Dialect, Vocabulary};

/// The last share of the epochs sees tunes only in their own keys, as sampling will.
const UNTRANSPOSED_SHARE: f32 = 0.1;

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error("no tune in the corpus can be learned from")]
    NoTunes,
    #[error("the loss is no longer finite; try a lower --learning-rate")]
    Diverged,
    #[error(transparent)]
    CalledOff(#[from] CalledOff),
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error("the checkpoint is damaged: {0}")]
    Damaged(#[from] codec::DecodeError),
    #[error(transparent)]
    Model(#[from] ModelError),
}

/// What one epoch hands to the next.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    /// Keeps two jobs from sharing a blob, which either would delete.
    job: JobId,
    vocabulary: String,
    weights: Weights,
    moments: Moments,
    /// The weights of the best epoch, unless that is the latest.
    best: Option<Weights>,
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
    /// The style being fine-tuned.
    pub base: Option<&'a Style>,
    /// `None` for the first epoch.
    pub last: Option<LastEpoch<'a>>,
}

impl EpochRunner<'_> {
    /// Returns how the training stands, and what its blob should hold.
    pub fn run_epoch(
        mut self,
        rng: &mut impl Rng,
        is_called_off: impl Fn() -> bool + Sync,
    ) -> Result<(Training, Learned), TrainError> {
        let started = Instant::now();
        let base = self.base.map(|base| Model::from_onnx(&base.model)).transpose()?;
        let settings = self.settings(base.as_ref());
        let corpus = self.corpus(&settings, base.as_ref(), &is_called_off)?;
        let (mut training, mut checkpoint) = match self.last.take() {
            Some(LastEpoch { training, blob }) => (training, codec::decode(blob)?),
            None => {
                let first = self.first_checkpoint(&settings, &corpus, base, rng, &is_called_off)?;
                (Training::default(), first)
            }
        };
        let vocabulary = Vocabulary::parse(&checkpoint.vocabulary)
            .ok_or_else(|| ModelError::Damaged("the checkpoint has no vocabulary".into()))?;
        let precision =
            if self.train.choices.exact { Precision::F32 } else { Precision::fastest() };
        let passes = EpochPasses {
            settings,
            layout: Layout::new(settings.architecture, vocabulary.len()),
            precision,
            epoch: training.epochs.len(),
            is_called_off: &is_called_off,
        };

        let batches = passes.training_batches(&corpus, &vocabulary, rng)?;
        let best_before = checkpoint.best.take().unwrap_or_else(|| checkpoint.weights.clone());
        let training_loss = passes.train(&batches, &mut checkpoint, rng)?;
        training.epochs.push(Epoch {
            training_loss,
            validation_loss: passes.validate(&corpus, &vocabulary, &checkpoint.weights)?,
            characters: batches.targets() as u64,
            seconds: started.elapsed().as_secs_f64(),
        });
        drop(batches);
        training.bf16 = precision == Precision::Bf16;
        if training.best_epoch() != Some(passes.epoch) {
            checkpoint.best = Some(best_before);
        }
        if training.epochs.len() < settings.epochs as usize {
            return Ok((training, Learned::Weights(codec::encode(&checkpoint))));
        }

        let mut style =
            Style::learn(self.tunes, self.harmoniser.clone(), self.base, &is_called_off)?
                .ok_or(TrainError::NoTunes)?;
        let card = Card {
            architecture: settings.architecture,
            variant: settings.variant,
            plans: corpus.plans(),
            dialect: corpus.dialect,
            validation_loss: training.validation_loss(),
        };
        let weights = checkpoint.best.unwrap_or(checkpoint.weights);
        style.model = Model { card, vocabulary, weights }.to_onnx();
        training.tunes_used = style.targets.tunes as u64;
        Ok((training, Learned::Style(Box::new(style))))
    }

    /// A model that is being fine-tuned keeps its architecture and variant.
    fn settings(&self, base: Option<&Model>) -> Settings {
        let mut settings = self.train.settings();
        if let Some(base) = base {
            settings.architecture = base.card.architecture;
            settings.variant = base.card.variant;
        }
        settings
    }

    /// The tunes in the dialect of the model being fine-tuned, or else in that of the recipe.
    fn corpus(
        &self,
        settings: &Settings,
        base: Option<&Model>,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Corpus, TrainError> {
        let is_typed = match base {
            Some(base) => base.card.dialect != Dialect::Canonical,
            None => self.train.choices.recipe == Recipe::Thesis,
        };
        if is_typed {
            Corpus::typed(self.books, settings.variant, is_called_off)
        } else {
            Ok(Corpus::canonical(self.tunes, settings.variant, is_called_off)?)
        }
    }

    fn first_checkpoint(
        &self,
        settings: &Settings,
        corpus: &Corpus,
        base: Option<Model>,
        rng: &mut impl Rng,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Checkpoint, TrainError> {
        let mut tunes = self.tunes.iter().take_while(|_| !is_called_off());
        let can_be_measured = tunes.any(|tune| Characteristics::of(tune).is_ok());
        CalledOff::check(&is_called_off)?;
        if corpus.is_empty() || !can_be_measured {
            return Err(TrainError::NoTunes);
        }
        let (vocabulary, weights) = match base {
            Some(base) => (base.vocabulary, base.weights),
            None => {
                let texts = corpus.for_training(0.0, rng).chain(corpus.held_out());
                let texts = collect_until(texts, is_called_off)?;
                let vocabulary = Vocabulary::of(texts.iter().map(String::as_str), &corpus.dialect);
                let layout = Layout::new(settings.architecture, vocabulary.len());
                (vocabulary, layout.random_weights(rng))
            }
        };
        Ok(Checkpoint {
            job: self.job,
            vocabulary: vocabulary.to_string(),
            weights,
            moments: Moments::default(),
            best: None,
        })
    }
}

/// An epoch's two passes: one to learn from the training tunes, and one to score those held out.
struct EpochPasses<'a> {
    settings: Settings,
    layout: Layout,
    precision: Precision,
    /// The epoch's number, from 0.
    epoch: usize,
    is_called_off: &'a (dyn Fn() -> bool + Sync),
}

impl EpochPasses<'_> {
    fn training_batches(
        &self,
        corpus: &Corpus,
        vocabulary: &Vocabulary,
        rng: &mut impl Rng,
    ) -> Result<Batches, CalledOff> {
        let Settings { epochs, transposition, rows, steps, .. } = self.settings;
        let is_near_the_end = self.epoch as f32 >= (1.0 - UNTRANSPOSED_SHARE) * epochs as f32;
        let texts = corpus.for_training(if is_near_the_end { 0.0 } else { transposition }, rng);
        let encoded = texts.map(|text| vocabulary.encode(&text));
        let mut texts = collect_until(encoded, self.is_called_off)?;
        texts.shuffle(rng);
        let text = texts.concat();
        drop(texts);
        Ok(Batches::cut(&text, rows, steps))
    }

    /// Updates the checkpoint after each batch, and returns the mean loss.
    fn train(
        &self,
        batches: &Batches,
        checkpoint: &mut Checkpoint,
        rng: &mut impl Rng,
    ) -> Result<f64, TrainError> {
        let Settings { optimiser, weight_decay, .. } = self.settings;
        let Checkpoint { weights: Weights(weights), moments, .. } = checkpoint;
        let mut net = self.unrolled(batches);
        let mut gradient = vec![0.0; weights.len()];
        let mut loss = 0.0;
        let count = batches.count();
        for (index, batch) in batches.iter().enumerate() {
            let dropout = Dropout { rate: self.settings.dropout, seed: rng.random() };
            loss += net
                .learn(weights, &batch.inputs, &batch.targets, dropout, &mut gradient)
                .ok_or(CalledOff)?;
            if !loss.is_finite() {
                return Err(TrainError::Diverged);
            }
            let rate = learning_rate(&self.settings, self.epoch, index as f32 / count as f32);
            moments
                .update(weights, &gradient, optimiser, rate, weight_decay)
                .map_err(|_| TrainError::Diverged)?;
        }
        Ok(loss / batches.targets().max(1) as f64)
    }

    /// The mean loss on the tunes that are held out, if any are.
    fn validate(
        &self,
        corpus: &Corpus,
        vocabulary: &Vocabulary,
        weights: &Weights,
    ) -> Result<Option<f64>, CalledOff> {
        let Settings { rows, steps, .. } = self.settings;
        let encoded = corpus.held_out().map(|text| vocabulary.encode(&format!("\n{text}")));
        let texts = collect_until(encoded, self.is_called_off)?;
        if texts.is_empty() {
            return Ok(None);
        }
        let batches = Batches::whole(&texts, rows, steps);
        let mut net = self.unrolled(&batches);
        let mut loss = 0.0;
        for batch in batches.iter() {
            loss += net.score(&weights.0, &batch.inputs, &batch.targets).ok_or(CalledOff)?;
        }
        Ok(Some(loss / batches.targets().max(1) as f64))
    }

    fn unrolled(&self, batches: &Batches) -> Unrolled<'_> {
        Unrolled::new(&self.layout, batches.rows(), self.settings.steps, self.precision)
            .until(self.is_called_off)
    }
}

/// Spelling a large corpus takes seconds, so it is called off between tunes.
fn collect_until<T>(
    texts: impl Iterator<Item = T>,
    is_called_off: impl Fn() -> bool,
) -> Result<Vec<T>, CalledOff> {
    texts.map(|text| CalledOff::check(&is_called_off).map(|()| text)).collect()
}

#[cfg(test)]
mod tests;
