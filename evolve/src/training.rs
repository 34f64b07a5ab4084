//! What the trainer is asked to do and what it hands back.

use serde::{Deserialize, Serialize};

use crate::{ContentHash, Name};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Train {
    /// The style to make.
    pub name: Name,
    pub corpus: ContentHash,
}

/// The tunebooks that a style is learned from, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Corpus {
    pub books: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trained {
    pub style: ContentHash,
    pub tunes_used: u64,
}
