//! The records of a home as a whole.

use std::collections::BTreeMap;

use prost::Message;

/// What removals leave behind.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Counters {
    /// No new job takes this id or a lower one, though their records may be gone.
    #[prost(uint64, tag = 1)]
    pub last_job: u64,
    #[prost(uint64, tag = 2)]
    pub removals: u64,
}

/// What a store held at its last commit. The numbers have a fixed width, so that the record can be
/// overwritten in place.
#[derive(Clone, PartialEq, Message)]
pub struct Acknowledged {
    #[prost(fixed64, required, tag = 1)]
    pub commits: u64,
    #[prost(fixed64, required, tag = 2)]
    pub sounds: u64,
    #[prost(fixed64, required, tag = 3)]
    pub tunes: u64,
    #[prost(fixed64, required, tag = 4)]
    pub jobs: u64,
    /// The checksum of the store's files when it was closed, or zero if it was not.
    #[prost(fixed32, required, tag = 5)]
    pub files_checksum: u32,
    /// The blob of each style, by name.
    #[prost(btree_map = "string, string", tag = 6)]
    pub styles: BTreeMap<String, String>,
}
