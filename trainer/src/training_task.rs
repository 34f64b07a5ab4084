//! Runs one task of a training job, once its blobs have been fetched.

use tunefinch_evolve::jobs::{BOOK_BREAK, Train};
use tunefinch_evolve::{Candidates, ContentHash, Opaque, Outcome, Task, Training};
use tunefinch_proto::style_file::{self, Written};
use tunefinch_tune::Tune;
use tunefinch_tune::abc::read_book;
use tunefinch_tune::style::{Harmoniser, Style};
use tunefinch_worker::TaskError;

use crate::epoch::{EpochRunner, LastEpoch, Learned};

/// A corpus that has been read, and given any chords that it lacked.
pub struct Tunebooks {
    text: String,
    tunes: Vec<Tune>,
    harmoniser: Harmoniser,
}

impl Tunebooks {
    /// `chords_from` is the file of the style that finds chords if the books have too few.
    pub fn read(corpus: Vec<u8>, chords_from: &[u8]) -> Result<Self, TaskError> {
        let text = String::from_utf8(corpus).map_err(TaskError::failed)?;
        let entries = text.split(BOOK_BREAK).flat_map(read_book);
        let mut tunes: Vec<Tune> = entries.filter_map(|entry| entry.tune.ok()).collect();
        let borrowed = || style_file::read(chords_from).map(|style| style.harmoniser);
        let harmoniser = Style::harmonise_book(&mut tunes, borrowed).map_err(TaskError::failed)?;
        Ok(Self { text, tunes, harmoniser })
    }
}

/// What an epoch gives, before its blob has been stored.
pub struct EpochOutput {
    /// The weights that the next epoch starts from, or the finished style's file.
    pub blob: Vec<u8>,
    training: Training,
    /// Set by the last epoch.
    digest: Option<ContentHash>,
}

/// Runs the task. `base` is the style being fine-tuned, and `last` is `None` for the first epoch.
pub fn train_epoch(
    task: &Task,
    train: &Train,
    books: &Tunebooks,
    base: Option<&Style>,
    last: Option<LastEpoch<'_>>,
    is_called_off: impl Fn() -> bool,
) -> Result<EpochOutput, TaskError> {
    let runner = EpochRunner {
        job: task.job,
        train,
        books: &books.text,
        tunes: &books.tunes,
        harmoniser: &books.harmoniser,
        base,
        last,
    };
    let (training, learned) =
        runner.run_epoch(&mut task.rng(), is_called_off).map_err(TaskError::failed)?;
    Ok(match learned {
        Learned::Weights(blob) => EpochOutput { blob, training, digest: None },
        Learned::Style(style) => {
            let Written { file, digest } = style_file::write(&style);
            EpochOutput { blob: file, training, digest: Some(digest) }
        }
    })
}

impl EpochOutput {
    /// The task's outcome, now that its blob is stored under the hash `blob`.
    pub fn into_outcome(self, blob: ContentHash) -> Outcome {
        let training = Training { blob, ..self.training };
        Outcome {
            evaluations: 1,
            island: Opaque::of(&training),
            candidates: match self.digest {
                Some(digest) => Candidates::Style { blob, digest },
                None => Candidates::None,
            },
            training: Some(training),
            ..Outcome::default()
        }
    }
}
