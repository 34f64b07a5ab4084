//! Trains the forward and the reversed model side by side.

use std::time::Instant;

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use tunefinch_evolve::jobs::Settings;
use tunefinch_evolve::{Epoch, Training};
use tunefinch_lstm::{Architecture, Layout, Precision, Quantised};
use tunefinch_tune::measure::Grid;
use tunefinch_tune::melody::Melody;
use tunefinch_tune::note_model::{CODING, Direction, Examples, NoteModels, Reading};
use tunefinch_tune::style::is_held_out;
use tunefinch_tune::{CalledOff, Tune};

use super::batches::batches;
use crate::learner::{Learner, Loss, Passes, TrainError};

/// The shares of tunes that are learned without their plan's rhythms, and without its heights. A
/// request may leave either to the models.
const FREE_RHYTHMS: f64 = 0.15;
const FREE_HEIGHTS: f64 = 0.25;

/// Tunes that can be learned from, each with the number of its book.
#[derive(Default)]
pub struct NoteCorpus<'a> {
    taught: Vec<(u8, &'a Tune)>,
    held_out: Vec<(u8, &'a Tune)>,
}

impl<'a> NoteCorpus<'a> {
    /// Adds those of a book's `tunes` that fit a grid. They must have chords.
    pub fn add(
        &mut self,
        book: u8,
        tunes: &'a [Tune],
        is_called_off: impl Fn() -> bool,
    ) -> Result<(), CalledOff> {
        let tunes = tunes.iter().take_while(|_| !is_called_off());
        for (index, tune) in tunes.filter(|tune| Grid::of(tune).is_ok()).enumerate() {
            let part = if is_held_out(index) { &mut self.held_out } else { &mut self.taught };
            part.push((book, tune));
        }
        CalledOff::check(is_called_off)
    }
}

/// The two models in training.
#[derive(Serialize, Deserialize)]
pub struct NoteLearners {
    architecture: Architecture,
    forward: Learner,
    reversed: Learner,
}

impl NoteLearners {
    /// They start from the weights of `base`, or else from random ones of that `architecture`.
    pub fn new(base: Option<&NoteModels>, architecture: Architecture, rng: &mut impl Rng) -> Self {
        let architecture = base.map_or(architecture, |base| base.forward.layout().architecture);
        let layout = Layout::new(architecture, CODING);
        let mut learner = |model: Option<&Quantised>| {
            Learner::new(model.map_or_else(|| layout.random_weights(rng), Quantised::weights))
        };
        Self {
            architecture,
            forward: learner(base.map(|base| &base.forward)),
            reversed: learner(base.map(|base| &base.reversed)),
        }
    }

    /// Runs one epoch of both, and adds it to `training`.
    pub fn run_epoch(
        &mut self,
        corpus: &NoteCorpus<'_>,
        passes: Passes<'_>,
        training: &mut Training,
        rng: &mut impl Rng,
    ) -> Result<(), TrainError> {
        let started = Instant::now();
        let layout = Layout::new(self.architecture, CODING);
        let [one, other] = [(); 2].map(|()| ChaCha8Rng::from_rng(rng));
        let (forward, reversed) = rayon::join(
            || epoch_of(&mut self.forward, Direction::Forward, &layout, corpus, passes, one),
            || epoch_of(&mut self.reversed, Direction::Reversed, &layout, corpus, passes, other),
        );
        let [forward, reversed] = [forward?, reversed?];
        let [taught, held_out] = [0, 1].map(|part| forward[part].with(reversed[part]));
        training.epochs.push(Epoch {
            training_loss: taught.mean().unwrap_or(0.0),
            validation_loss: held_out.mean(),
            characters: taught.characters,
            seconds: started.elapsed().as_secs_f64(),
        });
        if training.best_epoch() == Some(passes.epoch) {
            self.forward.improve();
            self.reversed.improve();
        }
        Ok(())
    }

    /// Runs every epoch here and now, and shows `report` how the training stands after each.
    pub fn run_all(
        mut self,
        corpus: &NoteCorpus<'_>,
        settings: Settings,
        book: u8,
        rng: &mut impl Rng,
        mut report: impl FnMut(&Training),
    ) -> Result<NoteModels, TrainError> {
        let mut training = Training::default();
        for epoch in 0..settings.epochs as usize {
            // Unlike bf16, f32 gives the same weights on most CPUs.
            let precision = Precision::F32;
            let passes = Passes { settings, precision, epoch, is_called_off: &|| false };
            self.run_epoch(corpus, passes, &mut training, rng)?;
            report(&training);
        }
        Ok(self.models(book, &training))
    }

    /// The models as their best epoch left them.
    pub fn models(&self, book: u8, training: &Training) -> NoteModels {
        let layout = Layout::new(self.architecture, CODING);
        NoteModels {
            forward: Quantised::of(&layout, self.forward.best()),
            reversed: Quantised::of(&layout, self.reversed.best()),
            book,
            validation_loss: training.validation_loss(),
        }
    }
}

/// One model's losses: on the tunes that it learns from, and on those held out.
fn epoch_of(
    learner: &mut Learner,
    direction: Direction,
    layout: &Layout,
    corpus: &NoteCorpus<'_>,
    passes: Passes<'_>,
    mut rng: ChaCha8Rng,
) -> Result<[Loss; 2], TrainError> {
    let Settings { rows, steps, transposition, .. } = passes.settings;
    let examples = |&(book, tune): &(u8, &Tune), rng: Option<&mut ChaCha8Rng>| {
        let Ok(Melody { mut plan, figures }) = Melody::of(tune) else { return Examples::default() };
        if let Some(rng) = rng {
            if rng.random_bool(FREE_RHYTHMS) {
                plan.free_rhythms();
            }
            if rng.random_bool(FREE_HEIGHTS) {
                plan.free_heights();
            }
            if rng.random::<f32>() < transposition {
                plan.tonic = plan.tonic.saturating_add_signed(rng.random_range(-5..=5));
            }
        }
        Examples::of(&Reading::new(&plan, book, direction), &figures)
    };
    let mut taught = corpus.taught.clone();
    taught.shuffle(&mut rng);
    let mut own = ChaCha8Rng::from_rng(&mut rng);
    let taught = taught.iter().map(|tune| examples(tune, Some(&mut own)));
    let loss = learner.train(layout, passes, batches(taught, rows, steps), &mut rng)?;
    let held_out = corpus.held_out.iter().map(|tune| examples(tune, None));
    Ok([loss, learner.score(layout, passes, batches(held_out, rows, steps))?])
}
