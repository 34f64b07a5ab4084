//! What a job's committed tasks add up to.

use serde::{Deserialize, Serialize};

use crate::melody::Fitness;
use crate::{ContentHash, EntryId};

/// A job's record is written again with each commit.
const MAX_LEADER_BYTES: usize = 64 << 10;

/// The totals of a job's committed tasks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// Tasks committed, which is also the number of the next.
    pub cursor: u64,
    pub evaluations: u64,
    /// Entries admitted.
    pub found: u64,
    /// The evaluations allowed to tasks since the last admission.
    pub since_last_find: u64,
    /// Tunes found that the archive already held.
    pub repeats: u32,
    /// A hash chain over the entries admitted, in order; or the digest of the style made.
    pub digest: ContentHash,
    /// Set once a model has been run for the job.
    pub sampled: Option<Sampled>,
    /// Set once a model has been trained for an epoch.
    pub training: Option<Training>,
    /// Set while tunes are being evolved.
    pub leader: Option<Leader>,
}

/// The best variant so far of the tune that a composing job has last worked on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leader {
    pub title: String,
    /// Its text, from the line after `X:`.
    pub abc: String,
    pub fitness: Fitness,
    /// The share of the job's work that was done by then, from 0 to 1.
    pub share_done: f32,
}

impl Leader {
    pub(crate) fn is_well_formed(&self) -> bool {
        (self.fitness.seed + self.fitness.own).is_finite()
            && (0.0..=1.0).contains(&self.share_done)
            && self.title.len() + self.abc.len() <= MAX_LEADER_BYTES
    }
}

impl Progress {
    /// Counts an entry, as [`Tally::add`] does.
    pub fn admit(&mut self, id: EntryId, text: &str) {
        let mut tally = self.tally();
        tally.add(id, text);
        self.found = tally.count;
        self.digest = tally.digest;
        self.since_last_find = 0;
    }

    /// The entries admitted.
    pub fn tally(&self) -> Tally {
        Tally { count: self.found, digest: self.digest }
    }
}

/// A number of entries, and a hash chain over them in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    pub digest: ContentHash,
}

impl Tally {
    /// Counts an entry. `text` is a tune's ABC, which its id does not cover, and empty for a sound.
    pub fn add(&mut self, id: EntryId, text: &str) {
        self.digest =
            self.digest.followed_by(&[&id.bits().to_be_bytes(), text.as_bytes()].concat());
        self.count += 1;
    }
}

/// What a task that ran a model adds to its job's report.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampled {
    pub backend: String,
    /// The characters of every tune drawn to its end, kept or not.
    pub characters: u64,
}

/// One pass over a corpus. Losses are in nats a character.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    pub training_loss: f64,
    /// `None` if the corpus has too few tunes to hold any out.
    pub validation_loss: Option<f64>,
    pub characters: u64,
    pub seconds: f64,
}

/// A training job as its last epoch left it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub epochs: Vec<Epoch>,
    /// The weights and the optimiser's state; after the last epoch, the finished style instead.
    pub blob: ContentHash,
    pub tunes_used: u64,
    pub bf16: bool,
}

impl Training {
    /// The index of the epoch whose weights are kept: the last with the least validation loss.
    pub fn best_epoch(&self) -> Option<usize> {
        let loss = |index: &usize| self.epochs[*index].validation_loss.unwrap_or(0.0);
        (0..self.epochs.len()).rev().min_by(|a, b| loss(a).total_cmp(&loss(b)))
    }

    /// The validation loss of the epoch that is kept.
    pub fn validation_loss(&self) -> Option<f64> {
        self.epochs[self.best_epoch()?].validation_loss
    }

    /// The rate over all epochs so far, by the clock.
    pub fn characters_per_second(&self) -> f64 {
        let characters: u64 = self.epochs.iter().map(|epoch| epoch.characters).sum();
        let seconds: f64 = self.epochs.iter().map(|epoch| epoch.seconds).sum();
        characters as f64 / seconds.max(1e-9)
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.epochs.iter().all(|epoch| {
            (epoch.training_loss + epoch.validation_loss.unwrap_or(0.0) + epoch.seconds).is_finite()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn training(losses: &[Option<f64>]) -> Training {
        let epoch = |&validation_loss| Epoch {
            training_loss: 1.0,
            validation_loss,
            characters: 100,
            seconds: 0.5,
        };
        Training { epochs: losses.iter().map(epoch).collect(), ..Training::default() }
    }

    #[test]
    fn epoch_with_the_least_held_out_loss_is_kept_or_else_the_last() {
        let overfitted = training(&[Some(2.0), Some(1.0), Some(1.5)]);
        assert_eq!(overfitted.best_epoch(), Some(1));
        assert_eq!(overfitted.validation_loss(), Some(1.0));
        assert_eq!(training(&[None, None, None]).best_epoch(), Some(2));
        assert_eq!(training(&[]).best_epoch(), None);
    }

    #[test]
    fn digest_covers_the_order_of_entries_and_their_text() {
        let digest = |entries: &[(&[u8], &str)]| {
            let mut progress = Progress::default();
            for (content, text) in entries {
                progress.admit(EntryId::of(content), text);
            }
            progress.digest
        };
        let usual = digest(&[(b"a", ""), (b"b", "K:G")]);
        assert_ne!(usual, digest(&[(b"b", "K:G"), (b"a", "")]));
        assert_ne!(usual, digest(&[(b"a", ""), (b"b", "K:D")]));
    }
}
