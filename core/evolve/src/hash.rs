//! Names that come from content: hashes, and the ids of archive entries.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Text that is not an id or a hash.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IdError {
    #[error("'{0}' is not an id, which is 4 to 16 hexadecimal digits")]
    Entry(String),
    #[error("'{0}' is not a content hash")]
    Hash(String),
}

/// A BLAKE3 hash. Styles and corpora travel under theirs, and a job's digest is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContentHash([u8; 32]);

impl ContentHash {
    /// The hash of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// A hash that was taken elsewhere.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The next link of a chain that ends in this hash.
    pub fn followed_by(self, bytes: &[u8]) -> Self {
        Self(blake3::Hasher::new().update(&self.0).update(bytes).finalize().into())
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for ContentHash {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        hex::FromHex::from_hex(text)
            .map(Self)
            .map_err(|_| IdError::Hash(text.chars().take(80).collect()))
    }
}

/// The start of a hash of a sound's network or a tune's melody, so it is the same everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(u64);

impl EntryId {
    /// The first eight bytes of the hash of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        let ContentHash(hash) = ContentHash::of(bytes);
        Self(u64::from_be_bytes(std::array::from_fn(|index| hash[index])))
    }

    /// The id whose [`Self::bits`] these are.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// Its sixteen digits as a number.
    pub fn bits(self) -> u64 {
        self.0
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// An id as a person types it, whole or cut short.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdPrefix(RangeInclusive<EntryId>);

impl IdPrefix {
    /// The ids that start with it.
    pub fn ids(&self) -> RangeInclusive<EntryId> {
        self.0.clone()
    }
}

impl FromStr for IdPrefix {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let well_formed =
            (4..=16).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let start = match u64::from_str_radix(text, 16) {
            Ok(start) if well_formed => start,
            _ => return Err(IdError::Entry(text.chars().take(80).collect())),
        };
        let unsaid = 64 - 4 * text.len();
        Ok(Self(EntryId(start << unsaid)..=EntryId(start << unsaid | ((1 << unsaid) - 1))))
    }
}

impl FromStr for EntryId {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let ids = text.parse::<IdPrefix>()?.0;
        if ids.start() == ids.end() {
            Ok(*ids.start())
        } else {
            Err(IdError::Entry(text.to_owned()))
        }
    }
}

/// Hexadecimal in JSON, where a 64-bit number would lose digits; compact in a task.
macro_rules! serde_as_hex_or {
    ($type:ty, $serialize:path, $deserialize:path) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                if to.is_human_readable() { to.collect_str(self) } else { $serialize(&self.0, to) }
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                if from.is_human_readable() {
                    String::deserialize(from)?.parse().map_err(de::Error::custom)
                } else {
                    $deserialize(from).map(Self)
                }
            }
        }
    };
}

serde_as_hex_or!(ContentHash, serde_bytes::serialize, serde_bytes::deserialize);
serde_as_hex_or!(EntryId, u64::serialize, u64::deserialize);
