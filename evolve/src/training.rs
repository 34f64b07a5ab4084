//! What the trainer is asked to do and what it hands back.

use serde::{Deserialize, Serialize};

use crate::{ContentHash, Name};

/// Parts the books of a corpus, so that one's file header does not reach into the next.
pub const BOOK_BREAK: char = '\u{c}';

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Train {
    /// The style to make.
    pub name: Name,
    /// Tunebooks in UTF-8, with [`BOOK_BREAK`] between two.
    pub corpus: ContentHash,
    /// Whether a style of that name may be replaced.
    pub replace: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trained {
    pub style: ContentHash,
    pub tunes_used: u64,
}
