//! What checking, backing up and restoring a store report.

use serde::{Deserialize, Serialize};

/// How much a store or a backup holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inventory {
    pub sounds: u64,
    pub tunes: u64,
    pub styles: u64,
    pub jobs: u64,
}

/// What came of reading a whole store back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub checked: Inventory,
    /// Empty if the store is whole.
    pub faults: Vec<String>,
}
