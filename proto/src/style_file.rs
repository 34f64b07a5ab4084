//! A style as one file: a signature, the format's number, a checksum, and the style's record.

use prost::Message;
use tunefinch_evolve::ContentHash;
use tunefinch_tune::style::Style;

use crate::Invalid;
use crate::records::{self, FORMAT, format1};

/// The line break makes a file that was copied as text fail at once.
const SIGNATURE: &[u8; 16] = b"tunefinch style\n";

/// Why a file is not a style that can be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StyleFileError {
    #[error("this is not a tunefinch style: {0}")]
    Foreign(String),
    #[error("the style has format {0}, and this release reads formats 1 to {FORMAT}")]
    Format(u32),
    #[error("the style does not match its checksum, so it is damaged or cut short")]
    Checksum,
    #[error("the style is malformed: {0}")]
    Malformed(String),
}

/// The file of `style`. The same style always gives the same bytes.
pub fn write(style: &Style) -> Vec<u8> {
    let body = records::Style::from(style).encode_to_vec();
    [SIGNATURE, &FORMAT.to_le_bytes()[..], blake3::hash(&body).as_bytes(), &body].concat()
}

/// The style in a file of any released format.
pub fn read(file: &[u8]) -> Result<Style, StyleFileError> {
    record_in(file)?.try_into().map_err(malformed)
}

/// A file of any released format as one of today's, once it is known to hold a style.
pub fn upgrade(file: &[u8]) -> Result<Vec<u8>, StyleFileError> {
    Ok(write(&read(file)?))
}

/// The digest of the training job that made `style`, which no change of format changes.
pub fn digest(style: &Style) -> ContentHash {
    ContentHash::from_bytes(format1::style_digest(style.into()))
}

fn record_in(file: &[u8]) -> Result<records::Style, StyleFileError> {
    // Format 1 had no signature.
    let Some(rest) = file.strip_prefix(SIGNATURE) else {
        return format1::style(file).map_err(|Invalid(reason)| {
            StyleFileError::Foreign(reason.chars().take(100).collect())
        });
    };
    let (&format, rest) = rest.split_first_chunk().ok_or(StyleFileError::Checksum)?;
    let format = u32::from_le_bytes(format);
    if format != FORMAT {
        return Err(StyleFileError::Format(format));
    }
    let (checksum, body) = rest.split_first_chunk().ok_or(StyleFileError::Checksum)?;
    if blake3::hash(body).as_bytes() != checksum {
        return Err(StyleFileError::Checksum);
    }
    records::Style::decode(body).map_err(|error| malformed(error.into()))
}

fn malformed(Invalid(reason): Invalid) -> StyleFileError {
    StyleFileError::Malformed(reason)
}
