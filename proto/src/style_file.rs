//! A style as one file: a signature, the format's number, a CRC-32, and the style's record.

use std::borrow::Cow;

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

/// A style as it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub file: Vec<u8>,
    /// The digest of the job that learned it, which no change of format changes.
    pub digest: ContentHash,
}

/// Encodes `style`. The same style always gives the same bytes.
pub fn write(style: &Style) -> Written {
    let record = style.into();
    let file = file_of(&record);
    Written { file, digest: ContentHash::from_bytes(format1::style_digest(record)) }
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
        None => file_of(&format_1_record(file)?).into(),
    })
}

fn file_of(record: &records::Style) -> Vec<u8> {
    let mut file = [&SIGNATURE[..], &FORMAT.to_le_bytes(), &[0; 4]].concat();
    let header = file.len();
    file.reserve_exact(record.encoded_len());
    record.encode(&mut file).expect("a vector always has room");
    let checksum = crc32fast::hash(&file[header..]);
    file[header - 4..header].copy_from_slice(&checksum.to_le_bytes());
    file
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
