//! The encoding of checkpoints, tasks and outcomes: postcard, which holds values but no names.
//!
//! Renaming a field or a variant therefore changes no byte. Adding, removing or reordering one
//! does, so in a checkpoint it needs a new version of the job's algorithm.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Bytes that are not the value that was expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error(transparent)]
    Malformed(#[from] postcard::Error),
    #[error("{0} bytes are left over")]
    LeftOver(usize),
}

/// The bytes of `value`.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always encodes")
}

/// The value that takes up all of `bytes`.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    match postcard::take_from_bytes(bytes)? {
        (value, []) => Ok(value),
        (_, rest) => Err(DecodeError::LeftOver(rest.len())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn value_of_another_layout_is_refused() {
        let bytes = encode(&(7u32, 0.5f32));
        assert_eq!(decode(&bytes), Ok((7u32, 0.5f32)));
        assert_eq!(decode::<u32>(&bytes), Err(DecodeError::LeftOver(4)));
        assert!(decode::<(u32, f32, f32)>(&bytes).is_err());
    }
}
