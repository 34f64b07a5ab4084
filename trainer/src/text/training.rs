//! Trains a model of text.

use std::time::Instant;

use rand::Rng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use tunefinch_evolve::jobs::Settings;
use tunefinch_evolve::{Epoch, Training};
use tunefinch_lstm::{Architecture, Coding, Layout};
use tunefinch_tune::CalledOff;

use super::{Batches, Corpus, Vocabulary};
use crate::learner::{Learner, Passes, TrainError};
use crate::onnx::{Card, Model, ModelError, Network};

/// The last share of the epochs sees tunes only in their own keys, as sampling will.
const UNTRANSPOSED_SHARE: f32 = 0.1;

/// A model of text in training.
#[derive(Serialize, Deserialize)]
pub struct TextLearner {
    architecture: Architecture,
    vocabulary: String,
    learner: Learner,
}

impl TextLearner {
    /// It starts as `base`, or else with the corpus's characters and random weights.
    pub fn new(
        base: Option<Model>,
        architecture: Architecture,
        corpus: &Corpus,
        rng: &mut impl Rng,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Self, CalledOff> {
        let (vocabulary, Network { layout, weights }) = match base {
            Some(base) => (base.vocabulary, base.network),
            None => {
                let texts = corpus.for_training(0.0, rng).chain(corpus.held_out());
                let texts = collect_until(texts, is_called_off)?;
                let vocabulary = Vocabulary::of(texts.iter().map(String::as_str));
                let layout = Layout::new(architecture, Coding::Text(vocabulary.len()));
                (vocabulary, Network { weights: layout.random_weights(rng), layout })
            }
        };
        let vocabulary = vocabulary.to_string();
        Ok(Self { architecture: layout.architecture, vocabulary, learner: Learner::new(weights) })
    }

    fn shape(&self) -> Result<(Vocabulary, Layout), ModelError> {
        let vocabulary = Vocabulary::parse(&self.vocabulary)
            .ok_or_else(|| ModelError::Damaged("the checkpoint has no vocabulary".into()))?;
        let layout = Layout::new(self.architecture, Coding::Text(vocabulary.len()));
        Ok((vocabulary, layout))
    }

    /// Runs one epoch, and adds it to `training`.
    pub fn run_epoch(
        &mut self,
        corpus: &Corpus,
        passes: Passes<'_>,
        training: &mut Training,
        rng: &mut impl Rng,
    ) -> Result<(), TrainError> {
        let started = Instant::now();
        let (vocabulary, layout) = self.shape()?;
        let Settings { epochs, transposition, rows, steps, .. } = passes.settings;
        let is_near_the_end = passes.epoch as f32 >= (1.0 - UNTRANSPOSED_SHARE) * epochs as f32;
        let texts = corpus.for_training(if is_near_the_end { 0.0 } else { transposition }, rng);
        let encoded = texts.map(|text| vocabulary.encode(&text));
        let mut texts = collect_until(encoded, passes.is_called_off)?;
        texts.shuffle(rng);
        let text = texts.concat();
        drop(texts);
        let taught =
            self.learner.train(&layout, passes, Batches::cut(&text, rows, steps).iter(), rng)?;

        let encoded = corpus.held_out().map(|text| vocabulary.encode(&format!("\n{text}")));
        let batches = Batches::whole(&collect_until(encoded, passes.is_called_off)?, rows, steps);
        training.epochs.push(Epoch {
            training_loss: taught.mean().unwrap_or(0.0),
            validation_loss: self.learner.score(&layout, passes, batches.iter())?.mean(),
            characters: taught.characters,
            seconds: started.elapsed().as_secs_f64(),
        });
        if training.best_epoch() == Some(passes.epoch) {
            self.learner.improve();
        }
        Ok(())
    }

    /// The model as its best epoch left it.
    pub fn model(&self, corpus: Corpus, training: &Training) -> Result<Model, ModelError> {
        let (vocabulary, layout) = self.shape()?;
        let card = Card {
            architecture: self.architecture,
            variant: corpus.variant,
            dialect: Some(corpus.dialect),
            validation_loss: training.validation_loss(),
        };
        let network = Network { layout, weights: self.learner.best().clone() };
        Ok(Model { card, vocabulary, network })
    }
}

/// Spelling a large corpus takes seconds, so it is called off between tunes.
fn collect_until<T>(
    texts: impl Iterator<Item = T>,
    is_called_off: impl Fn() -> bool,
) -> Result<Vec<T>, CalledOff> {
    texts.map(|text| CalledOff::check(&is_called_off).map(|()| text)).collect()
}
