//! What a store holds, as clients are told it.

use crate::{ContentHash, Name};

/// What one archive stores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArchiveSize {
    pub name: Name,
    pub sounds: u32,
    pub tunes: u32,
}

/// A style's name, and the blob that it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedStyle {
    pub name: Name,
    pub hash: ContentHash,
    pub built_in: bool,
}

/// How much a store or a backup holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    pub sounds: u64,
    pub tunes: u64,
    pub styles: u64,
    pub jobs: u64,
}

impl Inventory {
    /// How much more it holds than `other`, of each kind.
    pub fn without(self, other: Self) -> Self {
        Self {
            sounds: self.sounds.saturating_sub(other.sounds),
            tunes: self.tunes.saturating_sub(other.tunes),
            styles: self.styles.saturating_sub(other.styles),
            jobs: self.jobs.saturating_sub(other.jobs),
        }
    }
}

/// What came of reading a whole store back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub checked: Inventory,
    /// Empty if the store is whole.
    pub faults: Vec<String>,
}
