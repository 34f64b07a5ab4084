//! Epochs of a tiny model on a book of random jigs.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use tunefinch_evolve::jobs::Recipe;
use tunefinch_evolve::{ContentHash, SpecError};
use tunefinch_lstm::{Optimiser, Quantised};
use tunefinch_tune::abc::read_book;

use super::*;

const EPOCHS: usize = 3;

/// Twelve tunes, of which one is held out.
fn random_jigs() -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let bars = ["\"G\"GAB dBG|", "\"D\"A3 FED|", "\"C\"EGc e2c|", "\"G\"B2G G2D|", "\"D\"DFA d3|"];
    let mut book = String::new();
    for number in 1..=12 {
        let body: String = (0..16).map(|_| *bars.choose(&mut rng).unwrap()).collect();
        book += &format!("X:{number}\nM:6/8\nL:1/8\nK:G\n{body}]\n\n");
    }
    book
}

fn rng_for(epoch: usize) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(epoch as u64)
}

/// How the training stands, and what the epoch left.
type Stored = (Training, Learned);

struct Job {
    train: Train,
    books: String,
    tunes: Vec<Tune>,
    lender: Style,
}

impl Job {
    fn new(optimiser: Optimiser) -> Self {
        let choices = Choices {
            cells: Some(16),
            epochs: Some(EPOCHS as u32),
            optimiser: Some(optimiser),
            ..Choices::default()
        };
        let train =
            Train { choices, ..Train::new("jigs".parse().unwrap(), ContentHash::default()) };
        let books = random_jigs();
        let tunes: Vec<_> =
            read_book(&books).into_iter().map(|entry| entry.tune.unwrap()).collect();
        let lender = Style::learn(&tunes, Harmoniser::default(), || false).unwrap().unwrap();
        Self { train, books, tunes, lender }
    }

    fn runner<'a>(&'a self, before: Option<&'a Stored>) -> EpochRunner<'a> {
        EpochRunner {
            job: 1,
            train: &self.train,
            books: &self.books,
            tunes: &self.tunes,
            harmoniser: &self.lender.harmoniser,
            lender: &self.lender,
            last: before.map(|(training, learned)| match learned {
                Learned::Weights(blob) => LastEpoch { training: training.clone(), blob },
                Learned::Style(_) => panic!("the style came early"),
            }),
        }
    }

    /// Runs the epoch after `before`, from nothing but what was stored.
    fn epoch(
        &self,
        before: Option<&Stored>,
        is_called_off: impl Fn() -> bool + Sync,
    ) -> Result<Stored, TrainError> {
        let number = before.map_or(0, |(training, _)| training.epochs.len());
        self.runner(before).run_epoch(&mut rng_for(number), is_called_off)
    }

    /// Each epoch's training loss and best models, with the optimiser's state never leaving memory.
    fn uninterrupted(&self) -> Vec<(f64, Quantised)> {
        let settings = self.train.settings();
        let mut corpus = NoteCorpus::default();
        corpus.add(0, &self.tunes, || false).unwrap();
        let mut rng = rng_for(0);
        let mut learners = NoteLearners::new(None, settings.architecture, &mut rng);
        let mut training = Training::default();
        let run = |epoch| {
            let precision = Precision::fastest();
            let passes = Passes { settings, precision, epoch, is_called_off: &|| false };
            learners.run_epoch(&corpus, passes, &mut training, &mut rng).unwrap();
            rng = rng_for(epoch + 1);
            (training.epochs[epoch].training_loss, learners.models(0, &training).reversed)
        };
        (0..EPOCHS).map(run).collect()
    }
}

#[test]
fn epochs_resumed_from_their_checkpoints_equal_an_uninterrupted_run() {
    for optimiser in [Optimiser::Adam, Optimiser::Sgd, Optimiser::Adadelta] {
        let job = Job::new(optimiser);
        let expected = job.uninterrupted();

        let mut stored = None;
        for _ in 0..EPOCHS {
            stored = Some(job.epoch(stored.as_ref(), || false).unwrap());
        }

        let (training, learned) = stored.unwrap();
        let losses: Vec<_> = training.epochs.iter().map(|epoch| epoch.training_loss).collect();
        assert_eq!(losses, expected.iter().map(|(loss, _)| *loss).collect::<Vec<_>>());
        assert!(losses[EPOCHS - 1] < losses[0], "{optimiser} does not learn: {losses:?}");
        let Learned::Style(style) = learned else { panic!("no style") };
        assert!(style.note_models.unwrap().reversed == expected[EPOCHS - 1].1, "{optimiser}");
    }
}

#[test]
fn an_epoch_can_be_called_off_from_its_first_tune_to_its_finished_style() {
    for recipe in [Recipe::Tuned, Recipe::Thesis] {
        let mut job = Job::new(Optimiser::Adam);
        job.train.choices = Choices { recipe, epochs: Some(1), ..job.train.choices };
        let called_off_after = |questions: usize| {
            let asked = AtomicUsize::new(0);
            let result = job.epoch(None, || asked.fetch_add(1, Ordering::Relaxed) >= questions);
            (result, asked.into_inner())
        };
        let (whole, questions) = called_off_after(usize::MAX);
        assert!(matches!(whole, Ok((_, Learned::Style(_)))));

        for answered in (0..60).chain((60..questions).step_by(97)).chain([questions - 1]) {
            let (stopped, asked) = called_off_after(answered);
            assert!(matches!(stopped, Err(TrainError::CalledOff(_))), "after {answered}");
            // Every shard of both models may ask once more.
            assert!(asked < answered + 40, "it went on from {answered} to {asked}");
        }
    }
}

#[test]
fn tunes_that_only_the_typed_text_shows_are_held_to_the_budget() {
    let mut job = Job::new(Optimiser::Adam);
    job.train.choices.recipe = Recipe::Thesis;
    let hidden = format!("X:1\nK:C\n%%begintext\nC8|{}\n%%endtext\n\n", "Z1000|".repeat(49));
    job.books += &hidden.repeat(100);
    assert!(Train::read_corpus(job.books.clone().into(), || false, drop).is_ok());

    let refused = job.epoch(None, || false);

    assert!(matches!(refused, Err(TrainError::Spec(SpecError::Corpus(_)))));
}

#[test]
fn the_weights_of_the_best_epoch_are_kept_when_later_ones_are_worse() {
    let job = Job::new(Optimiser::Adam);
    let mut stored = job.epoch(None, || false).unwrap();
    // No later epoch can beat a loss of nothing.
    stored.0.epochs[0].validation_loss = Some(0.0);

    for _ in 1..EPOCHS {
        stored = job.epoch(Some(&stored), || false).unwrap();
    }

    let Learned::Style(style) = stored.1 else { panic!("no style") };
    let (_, first) = &job.uninterrupted()[0];
    assert!(style.note_models.unwrap().reversed == *first);
}
