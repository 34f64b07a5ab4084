//! The changes that the scheduler asks to have stored.

use std::sync::Arc;

use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::Sound;
use tunefinch_evolve::{Checkpoint, ContentHash, EntryId, JobId, JobRecord, Name};
use tunefinch_proto::records::Counters;

/// One change to the store. All those of one commit are stored together or not at all.
#[derive(Clone, Debug)]
pub enum Change {
    Job(Box<JobRecord>),
    DropJob(JobId),
    Checkpoint {
        job: JobId,
        island: u64,
        checkpoint: Arc<Checkpoint>,
    },
    /// The job is done, or removed.
    DropCheckpoints(JobId),
    /// Weights that a later epoch's have replaced.
    DropBlob(ContentHash),
    Sounds {
        archive: Name,
        job: JobId,
        sounds: Vec<Sound>,
    },
    Tune {
        archive: Name,
        job: JobId,
        tune: Box<ComposedTune>,
    },
    /// Each list is of ascending positions. The entries are of earlier commits.
    DropEntries {
        archive: Name,
        sounds: Vec<u32>,
        tunes: Vec<u32>,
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
    /// Whether a sound's removal waits for that of its descendants.
    Ancestor {
        id: EntryId,
        job: JobId,
        is_marked: bool,
    },
    Counters(Counters),
}
