//! What can be removed from a store, and what comes of it.

use crate::{JobId, Name};

/// What to remove. Starred entries, and the ancestors of sounds that stay, go only if named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Removal {
    /// Entries by their ids, which may be cut short; from every archive unless one is named.
    Entries { ids: Vec<String>, archive: Option<Name> },
    /// What these jobs found. The jobs themselves stay.
    FoundBy(Vec<JobId>),
    /// An archive's entries, with its jobs that are unfinished or are left with none.
    Archive(Name),
    /// These jobs and the others of their groups. What they found stays.
    Jobs(Vec<JobId>),
}

/// What a removal took, or would take.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Removed {
    pub sounds: u64,
    pub tunes: u64,
    pub jobs: Vec<JobId>,
    /// Entries that were asked for, and stay because they are starred.
    pub starred_kept: u64,
    /// Sounds that were asked for, and stay because others descend from them.
    pub ancestors_kept: u64,
}

/// What compacting a home did, or would do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compaction {
    /// Styles, corpora and weights that nothing uses.
    pub unused_blobs: u64,
    pub bytes_before: u64,
    /// `None` if the home was left as it was.
    pub bytes_after: Option<u64>,
}
