//! One epoch of a training job, from its checkpoint to the next or to the finished style.

use std::f32::consts::PI;
use std::time::Instant;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use tunefinch_evolve::JobId;
use tunefinch_evolve::training::{Epoch, Recipe, Schedule, Settings, Train, Trainee};
use tunefinch_proto::codec;
use tunefinch_tune::Tune;
use tunefinch_tune::measure::Characteristics;
use tunefinch_tune::style::{Harmoniser, Style};

use crate::batches::Batches;
use crate::matrix::Precision;
use crate::net::{Dropout, Layout, Moments, Unrolled, Weights};
use crate::onnx::{Card, Model, ModelError};
use crate::text::{Corpus, Dialect, Vocabulary};

const DECAY_PER_EPOCH: f32 = 0.97;
/// The last share of the epochs sees tunes only in their own keys, as sampling will.
const UNTRANSPOSED_SHARE: f32 = 0.1;

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error("no tune in the corpus can be learned from")]
    NoTunes,
    #[error("the loss is no longer finite; try a lower --learning-rate")]
    Diverged,
    #[error("training was called off")]
    CalledOff,
    #[error("the checkpoint or style is damaged: {0}")]
    Damaged(#[from] codec::DecodeError),
    #[error(transparent)]
    Model(#[from] ModelError),
}

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    /// Keeps two jobs from sharing a blob, which either would delete.
    job: JobId,
    vocabulary: String,
    weights: Weights,
    moments: Moments,
    /// Those of the best epoch, unless that is the latest.
    best: Option<Weights>,
}

/// All that an epoch depends on.
pub struct Course<'a> {
    pub job: JobId,
    pub train: &'a Train,
    pub books: &'a str,
    /// The books' tunes, all with chords, and what found those that were missing.
    pub tunes: &'a (Vec<Tune>, Harmoniser),
    /// The style being fine-tuned.
    pub base: Option<&'a Style>,
    /// As the last epoch left it, with the blob that it names.
    pub so_far: Option<(Trainee, &'a [u8])>,
}

impl Course<'_> {
    /// Returns the trainee, and the blob that it should name.
    pub fn run_epoch(
        self,
        rng: &mut impl Rng,
        is_called_off: impl Fn() -> bool,
    ) -> Result<(Trainee, Vec<u8>), TrainError> {
        let started = Instant::now();
        let (tunes, harmoniser) = self.tunes;
        let base = self.base.map(|base| Model::from_onnx(&base.model)).transpose()?;
        let mut settings = self.train.settings();
        let mut is_typed = self.train.choices.recipe == Recipe::Thesis;
        if let Some(Model { card, .. }) = &base {
            (settings.architecture, settings.variant, is_typed) =
                (card.architecture, card.variant, card.dialect != Dialect::Canonical);
        }
        let corpus = if is_typed {
            Corpus::typed(self.books, settings.variant)
        } else {
            Corpus::canonical(tunes, settings.variant)
        };
        let (mut trainee, mut checkpoint) = match self.so_far {
            Some((trainee, blob)) => (trainee, codec::decode(blob)?),
            None if corpus.is_empty()
                || tunes.iter().all(|tune| Characteristics::of(tune).is_err()) =>
            {
                return Err(TrainError::NoTunes);
            }
            None => (Trainee::default(), first_checkpoint(self.job, &settings, &corpus, base, rng)),
        };
        let vocabulary = Vocabulary::parse(&checkpoint.vocabulary)
            .ok_or_else(|| ModelError::Damaged("the checkpoint has no vocabulary".into()))?;
        let precision =
            if self.train.choices.exact { Precision::F32 } else { Precision::fastest() };
        let lesson = Lesson {
            settings,
            layout: Layout::new(settings.architecture, vocabulary.len()),
            precision,
            epoch: trainee.epochs.len(),
        };

        let is_settling =
            lesson.epoch as f32 >= (1.0 - UNTRANSPOSED_SHARE) * settings.epochs as f32;
        let mut texts =
            corpus.for_training(if is_settling { 0.0 } else { settings.transposition }, rng);
        texts.shuffle(rng);
        let batches =
            Batches::cut(&vocabulary.encode(&texts.concat()), settings.rows, settings.steps);
        let best_before = checkpoint.best.take().unwrap_or_else(|| checkpoint.weights.clone());
        let training_loss = lesson.learn(&batches, &mut checkpoint, rng, is_called_off)?;
        let held_out: Vec<_> =
            corpus.held_out().iter().map(|text| vocabulary.encode(&format!("\n{text}"))).collect();
        let validation_loss = (!held_out.is_empty()).then(|| {
            lesson.score(
                &Batches::whole(&held_out, settings.rows, settings.steps),
                &checkpoint.weights,
            )
        });
        trainee.epochs.push(Epoch {
            training_loss,
            validation_loss,
            characters: batches.targets() as u64,
            seconds: started.elapsed().as_secs_f64(),
        });
        trainee.bf16 = precision == Precision::Bf16;
        checkpoint.best = (trainee.best_epoch() != Some(lesson.epoch)).then_some(best_before);
        if trainee.epochs.len() < settings.epochs as usize {
            return Ok((trainee, codec::encode(&checkpoint)));
        }

        let mut style =
            Style::learn(tunes, harmoniser.clone(), self.base).ok_or(TrainError::NoTunes)?;
        let card = Card {
            architecture: settings.architecture,
            variant: settings.variant,
            plans: corpus.plans(),
            dialect: corpus.dialect,
            validation_loss: trainee.validation_loss(),
        };
        style.model =
            Model { card, vocabulary, weights: checkpoint.best.unwrap_or(checkpoint.weights) }
                .to_onnx();
        trainee.tunes_used = style.targets.tunes as u64;
        Ok((trainee, codec::encode(&style)))
    }
}

fn first_checkpoint(
    job: JobId,
    settings: &Settings,
    corpus: &Corpus,
    base: Option<Model>,
    rng: &mut impl Rng,
) -> Checkpoint {
    let (vocabulary, weights) = base.map_or_else(
        || {
            let texts = [corpus.for_training(0.0, rng), corpus.held_out()].concat();
            let vocabulary = Vocabulary::of(texts.iter().map(String::as_str), &corpus.dialect);
            let weights = Layout::new(settings.architecture, vocabulary.len()).random_weights(rng);
            (vocabulary, weights)
        },
        |base| (base.vocabulary, base.weights),
    );
    Checkpoint {
        job,
        vocabulary: vocabulary.to_string(),
        weights,
        moments: Moments::default(),
        best: None,
    }
}

struct Lesson {
    settings: Settings,
    layout: Layout,
    precision: Precision,
    /// From 0.
    epoch: usize,
}

impl Lesson {
    /// `progress` is the share of this epoch that is done.
    fn learning_rate(&self, progress: f32) -> f32 {
        let epochs = self.epoch as f32 + progress;
        let share = match self.settings.schedule {
            Schedule::Exponential => DECAY_PER_EPOCH.powi(self.epoch as i32),
            // The first half epoch warms up, while Adam's moments are still rough.
            Schedule::Cosine => {
                (0.1 + 2.0 * epochs).min(1.0)
                    * (0.5 + 0.5 * libm::cosf(PI * epochs / self.settings.epochs as f32))
            }
        };
        share * self.settings.learning_rate
    }

    /// Returns the mean loss.
    fn learn(
        &self,
        batches: &Batches,
        checkpoint: &mut Checkpoint,
        rng: &mut impl Rng,
        is_called_off: impl Fn() -> bool,
    ) -> Result<f64, TrainError> {
        let (Settings { optimiser, dropout, weight_decay, .. }, weights) =
            (self.settings, &mut checkpoint.weights.0);
        let mut net =
            Unrolled::new(&self.layout, batches.rows(), self.settings.steps, self.precision);
        let (mut gradient, mut loss, count) =
            (vec![0.0; weights.len()], 0.0, batches.iter().count());
        for (index, (inputs, targets)) in batches.iter().enumerate() {
            if is_called_off() {
                return Err(TrainError::CalledOff);
            }
            loss += net.learn(
                weights,
                &inputs,
                &targets,
                Dropout { rate: dropout, seed: rng.random() },
                &mut gradient,
            );
            let rate = self.learning_rate(index as f32 / count as f32);
            if !loss.is_finite()
                || !checkpoint.moments.update(weights, &gradient, optimiser, rate, weight_decay)
            {
                return Err(TrainError::Diverged);
            }
        }
        Ok(loss / batches.targets().max(1) as f64)
    }

    fn score(&self, batches: &Batches, weights: &Weights) -> f64 {
        let mut net =
            Unrolled::new(&self.layout, batches.rows(), self.settings.steps, self.precision);
        batches
            .iter()
            .map(|(inputs, targets)| net.score(&weights.0, &inputs, &targets))
            .sum::<f64>()
            / batches.targets().max(1) as f64
    }
}
