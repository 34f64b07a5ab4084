//! Learns several styles that share one pair of models.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use tunefinch_evolve::Training;
use tunefinch_evolve::jobs::Choices;
use tunefinch_tune::Tune;
use tunefinch_tune::note_model::NoteModels;
use tunefinch_tune::style::{Harmoniser, Style};

use crate::learner::TrainError;
use crate::notes::{NoteCorpus, NoteLearners};

/// A style for each of `books`, in the default recipe. The first book teaches the chords that any
/// tune lacks. `report` is shown how the training stands after each epoch.
pub fn pretrain(
    mut books: Vec<Vec<Tune>>,
    report: impl FnMut(&Training),
) -> Result<Vec<Style>, TrainError> {
    let (first, others) = books.split_first_mut().ok_or(TrainError::NoTunes)?;
    let harmoniser = Style::harmonise_book(first, &Harmoniser::default(), || false)?;
    for tune in others.iter_mut().flatten() {
        harmoniser.harmonise(tune);
    }
    let mut corpus = NoteCorpus::default();
    for (book, tunes) in (0..).zip(&books) {
        corpus.add(book, tunes, || false)?;
    }
    let settings = Choices::default().settings(false);
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let learners = NoteLearners::new(None, settings.architecture, &mut rng);
    let models = learners.run_all(&corpus, settings, 0, &mut rng, report)?;

    let style = |(book, tunes): (u8, &Vec<Tune>)| {
        let style =
            Style::learn(tunes, harmoniser.clone(), || false)?.ok_or(TrainError::NoTunes)?;
        Ok(Style { note_models: Some(NoteModels { book, ..models.clone() }), ..style })
    };
    (0..).zip(&books).map(style).collect()
}
