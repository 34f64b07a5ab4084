//! The shape of a network.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// The recurrent cells that can be trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum CellKind {
    Lstm,
    Gru,
    Rnn,
}

/// The kind and size of a network. No count may be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Architecture {
    pub cell: CellKind,
    pub layers: u32,
    /// The cells in each layer.
    pub cells: u32,
    /// The length of the vector that stands for each symbol.
    pub embedding: u32,
}
