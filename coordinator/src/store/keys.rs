//! The keys that records are stored under.

use tunefinch_evolve::Name;

use super::StoreError;

// Keys are one of these, a name and a zero byte if the record has one, then big-endian numbers.
// Format 1 has the same keys, but for the last two kinds.
pub const JOB: u8 = b'j';
pub const CHECKPOINT: u8 = b'c';
pub const PROFILES: u8 = b'p';
pub const NETWORKS: u8 = b'n';
pub const TUNE: u8 = b't';
pub const STYLE: u8 = b's';
pub const FAVOURITE: u8 = b'f';
pub const ANCESTOR: u8 = b'a';
pub const COUNTERS: u8 = b'm';

pub fn key(kind: u8, name: Option<&Name>, numbers: &[u64]) -> Vec<u8> {
    let name = name.into_iter().flat_map(|name| name.as_str().bytes().chain([0]));
    [kind]
        .into_iter()
        .chain(name)
        .chain(numbers.iter().flat_map(|number| number.to_be_bytes()))
        .collect()
}

pub fn name_in(key: &[u8]) -> Result<Name, StoreError> {
    let name = key[1..].split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(name)
        .parse()
        .map_err(|_| StoreError::Damaged("a key has no name".into()))
}

pub fn last_number_in(key: &[u8]) -> u64 {
    key.last_chunk().copied().map_or(0, u64::from_be_bytes)
}
