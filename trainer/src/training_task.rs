//! Runs one task of a training job, once its blobs have been fetched.

use tunefinch_evolve::jobs::Train;
use tunefinch_evolve::{Candidates, ContentHash, Opaque, Outcome, Task, Training};
use tunefinch_proto::style_file;
use tunefinch_tune::style::{Harmoniser, Style};
use tunefinch_tune::{CalledOff, Tune};
use tunefinch_worker::TaskError;

use crate::epoch::{EpochRunner, LastEpoch, Learned};

/// A corpus that has been read, and given any chords that it lacked.
pub struct Tunebooks {
    text: String,
    tunes: Vec<Tune>,
    harmoniser: Harmoniser,
}

impl Tunebooks {
    /// `harmoniser` finds chords if the books have too few to learn their own.
    /// The corpus is checked again, since it may have been stored before there was a limit.
    pub fn read(
        corpus: Vec<u8>,
        harmoniser: &Harmoniser,
        is_called_off: impl Fn() -> bool,
    ) -> Result<Self, TaskError> {
        let mut tunes = Vec::new();
        let text = Train::read_corpus(corpus, &is_called_off, |tune| tunes.push(tune))
            .map_err(TaskError::failed)?;
        CalledOff::check(&is_called_off)?;
        let harmoniser = Style::harmonise_book(&mut tunes, harmoniser, is_called_off)?;
        Ok(Self { text, tunes, harmoniser })
    }
}

/// What an epoch gives, before its blob has been stored.
pub struct EpochOutput {
    /// The weights that the next epoch starts from, or the finished style's file.
    pub blob: Vec<u8>,
    training: Training,
    is_style: bool,
}

/// Runs the task. `lender` is the job's, and `last` is `None` for the first epoch.
pub fn train_epoch(
    task: &Task,
    train: &Train,
    books: &Tunebooks,
    lender: &Style,
    last: Option<LastEpoch<'_>>,
    is_called_off: impl Fn() -> bool + Sync,
) -> Result<EpochOutput, TaskError> {
    let runner = EpochRunner {
        job: task.job,
        train,
        books: &books.text,
        tunes: &books.tunes,
        harmoniser: &books.harmoniser,
        lender,
        last,
    };
    let (training, learned) =
        runner.run_epoch(&mut task.rng(), is_called_off).map_err(TaskError::failed)?;
    Ok(match learned {
        Learned::Weights(blob) => EpochOutput { blob, training, is_style: false },
        Learned::Style(style) => {
            EpochOutput { blob: style_file::write(&style), training, is_style: true }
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
            candidates: if self.is_style { Candidates::Style { blob } } else { Candidates::None },
            training: Some(training),
            ..Outcome::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(corpus: &str, is_called_off: bool) -> String {
        Tunebooks::read(corpus.into(), &Harmoniser::default(), || is_called_off)
            .err()
            .unwrap()
            .to_string()
    }

    #[test]
    fn a_stored_corpus_that_cannot_be_afforded_fails_its_task_with_the_reason() {
        let tune = format!("X:1\nM:4/4\nP:A999\nK:C\nP:A\n{}\n\n", "CDEFGABc|".repeat(16));
        let reason = refusal(&tune.repeat(1000), false);
        assert!(
            reason.starts_with("the corpus is refused") && reason.contains("limit"),
            "{reason}"
        );
    }

    #[test]
    fn a_corpus_that_was_called_off_is_not_taken_for_a_whole_one() {
        assert_eq!(refusal("X:1\nK:C\nC|\n", true), CalledOff.to_string());
    }
}
