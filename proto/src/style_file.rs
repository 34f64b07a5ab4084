//! A style as one file: a signature, the format's number, a CRC-32, and the style's record.

use std::borrow::Cow;

use prost::Message;
use tunefinch_tune::style::Style;

use crate::Invalid;
use crate::records::{self, FORMAT, format1};

/// The line break makes a file that was copied as text fail at once.
const SIGNATURE: &[u8; 16] = b"tunefinch style\n";

/// Why a file is not a style that can be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StyleFileError {
    /// It has no signature, and this is why it is not of format 1 either.
    #[error("{0}")]
    Foreign(String),
    #[error("the style has format {0}, and this release reads formats 1 to {FORMAT}")]
    Format(u32),
    #[error("the style does not match its checksum, so it is damaged or cut short")]
    Checksum,
    #[error("the style is malformed: {0}")]
    Malformed(String),
}

/// Encodes `style`. The same style always gives the same bytes.
pub fn write(style: &Style) -> Vec<u8> {
    file_of(&[&records::Style::from(style).encode_to_vec()])
}

/// The style in a file of any released format.
pub fn read(file: &[u8]) -> Result<Style, StyleFileError> {
    let record = match body_of(file)? {
        Some(body) => records::Style::decode(body).map_err(|error| malformed(error.into()))?,
        None => format_1_record(file)?,
    };
    record.try_into().map_err(malformed)
}

/// A file of any released format as one of today's. It goes from record to record, so no change to
/// [`Style`] can change the result.
pub fn upgrade(file: &[u8]) -> Result<Cow<'_, [u8]>, StyleFileError> {
    Ok(match body_of(file)? {
        Some(_) => file.into(),
        None => file_of(&[&format_1_record(file)?.encode_to_vec()]).into(),
    })
}

/// The file whose record is `parts`, end to end. Protobuf reads those as one, merged.
pub(crate) fn file_of(parts: &[&[u8]]) -> Vec<u8> {
    let mut checksum = crc32fast::Hasher::new();
    for part in parts {
        checksum.update(part);
    }
    let header = [&SIGNATURE[..], &FORMAT.to_le_bytes(), &checksum.finalize().to_le_bytes()];
    [&header, parts].concat().concat()
}

/// The encoded record, once it has been checked. `None` if there is no signature, as in format 1.
fn body_of(file: &[u8]) -> Result<Option<&[u8]>, StyleFileError> {
    let Some(rest) = file.strip_prefix(SIGNATURE) else { return Ok(None) };
    let (&format, rest) = rest.split_first_chunk().ok_or(StyleFileError::Checksum)?;
    let format = u32::from_le_bytes(format);
    if format != FORMAT {
        return Err(StyleFileError::Format(format));
    }
    let (&checksum, body) = rest.split_first_chunk().ok_or(StyleFileError::Checksum)?;
    if crc32fast::hash(body) != u32::from_le_bytes(checksum) {
        return Err(StyleFileError::Checksum);
    }
    Ok(Some(body))
}

fn format_1_record(file: &[u8]) -> Result<records::Style, StyleFileError> {
    format1::style(file)
        .map_err(|Invalid(reason)| StyleFileError::Foreign(reason.chars().take(100).collect()))
}

fn malformed(Invalid(reason): Invalid) -> StyleFileError {
    StyleFileError::Malformed(reason)
}
