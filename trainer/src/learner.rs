//! One network in training: its passes over batches, and the best weights that it has had.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use tunefinch_evolve::jobs::Settings;
use tunefinch_evolve::{SpecError, codec};
use tunefinch_lstm::{Dropout, IGNORED, Layout, Moments, Precision, Unrolled, Weights};
use tunefinch_tune::CalledOff;

use crate::onnx::ModelError;
use crate::schedule::learning_rate;

/// Why a network could not be trained.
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

/// What some rows read and should predict, by row and then by step.
pub struct Batch {
    pub inputs: Vec<u16>,
    pub targets: Vec<u16>,
    /// The share of the epoch that came before it.
    pub share_before: f32,
}

/// A loss in nats, summed over so many characters.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    sum: f64,
    pub characters: u64,
}

impl Loss {
    fn of(sum: f64, batch: &Batch) -> Self {
        let characters = batch.targets.iter().filter(|&&target| target != IGNORED).count() as u64;
        Self { sum, characters }
    }

    pub fn with(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, characters: self.characters + other.characters }
    }

    /// `None` if there were no characters.
    pub fn mean(self) -> Option<f64> {
        (self.characters > 0).then(|| self.sum / self.characters as f64)
    }
}

/// What both passes of one epoch depend on.
#[derive(Clone, Copy)]
pub struct Passes<'a> {
    pub settings: Settings,
    pub precision: Precision,
    /// The epoch's number, from 0.
    pub epoch: usize,
    pub is_called_off: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Passes<'a> {
    fn unrolled(self, layout: &'a Layout, batch: &Batch) -> Unrolled<'a> {
        let steps = self.settings.steps;
        let rows = batch.inputs.len() / (steps * layout.coding.input_len());
        Unrolled::new(layout, rows, steps, self.precision).until(self.is_called_off)
    }
}

/// What one epoch hands to the next, of one network.
#[derive(Serialize, Deserialize)]
pub struct Learner {
    weights: Weights,
    moments: Moments,
    /// The weights of the best epoch, unless that is the latest.
    best: Option<Weights>,
}

impl Learner {
    pub fn new(weights: Weights) -> Self {
        Self { weights, moments: Moments::default(), best: None }
    }

    /// Updates the weights after each batch. The old ones stay the best until [`Self::improve`].
    pub fn train(
        &mut self,
        layout: &Layout,
        passes: Passes<'_>,
        batches: impl Iterator<Item = Batch>,
        rng: &mut impl Rng,
    ) -> Result<Loss, TrainError> {
        let Settings { optimiser, weight_decay, .. } = passes.settings;
        let Self { weights: Weights(weights), moments, best } = self;
        best.get_or_insert_with(|| Weights(weights.clone()));
        let mut net = None;
        let mut gradient = vec![0.0; weights.len()];
        let mut loss = Loss::default();
        for batch in batches {
            let net = net.get_or_insert_with(|| passes.unrolled(layout, &batch));
            let dropout = Dropout { rate: passes.settings.dropout, seed: rng.random() };
            let sum = net.learn(weights, &batch.inputs, &batch.targets, dropout, &mut gradient);
            loss = loss.with(Loss::of(sum.ok_or(CalledOff)?, &batch));
            if !loss.sum.is_finite() {
                return Err(TrainError::Diverged);
            }
            let rate = learning_rate(&passes.settings, passes.epoch, batch.share_before);
            moments
                .update(weights, &gradient, optimiser, rate, weight_decay)
                .map_err(|_| TrainError::Diverged)?;
        }
        Ok(loss)
    }

    /// The loss of the latest weights.
    pub fn score(
        &self,
        layout: &Layout,
        passes: Passes<'_>,
        batches: impl Iterator<Item = Batch>,
    ) -> Result<Loss, CalledOff> {
        let mut net = None;
        let mut loss = Loss::default();
        for batch in batches {
            let net = net.get_or_insert_with(|| passes.unrolled(layout, &batch));
            let sum = net.score(&self.weights.0, &batch.inputs, &batch.targets);
            loss = loss.with(Loss::of(sum.ok_or(CalledOff)?, &batch));
        }
        Ok(loss)
    }

    /// Takes the latest weights for the best.
    pub fn improve(&mut self) {
        self.best = None;
    }

    pub fn best(&self) -> &Weights {
        self.best.as_ref().unwrap_or(&self.weights)
    }
}
