//! The encoding of tasks, styles and stored records: MessagePack with named fields, so that a
//! later release can add fields and still read what was stored.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use rmp_serde::decode::Error as DecodeError;

/// With named fields.
pub fn encode(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("plain data always encodes")
}

/// Fields that it does not know are passed over.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    rmp_serde::from_slice(bytes)
}
