//! The changes that the scheduler asks to have stored.

use std::sync::Arc;

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{Checkpoint, ContentHash, EntryId, JobId, JobRecord, Name};

/// One change to the store. All those of one commit are stored together or not at all.
#[derive(Clone, Debug)]
pub enum Change {
    Job(Box<JobRecord>),
    Checkpoint {
        job: JobId,
        island: u64,
        checkpoint: Arc<Checkpoint>,
    },
    /// The job is done.
    DropCheckpoints(JobId),
    /// Weights that a later epoch's have replaced.
    DropBlob(ContentHash),
    Sounds {
        archive: Name,
        first: u32,
        job: JobId,
        sounds: Vec<Sound>,
    },
    Tune {
        archive: Name,
        position: u32,
        job: JobId,
        tune: Box<ComposedTune>,
    },
    /// With no hash, the name is taken away.
    Style {
        name: Name,
        hash: Option<ContentHash>,
    },
    Star {
        id: EntryId,
        starred: bool,
    },
}
