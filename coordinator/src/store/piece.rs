//! A piece of a record, framed so that it can be found and checked without sled's help.
//!
//! A frame is a signature, the length and CRC-32 of its body, and then the body: the commit that
//! wrote it, its number, its record's count of pieces, its record's key, and its bytes. Numbers are
//! little-endian.

use memchr::memmem;

const SIGNATURE: &[u8; 4] = b"\xF1nch";
const HEADER_BYTES: usize = SIGNATURE.len() + 2 + 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    pub commit: u64,
    pub number: u16,
    /// Zero marks a record that was removed, whose old pieces may still lie in the file.
    pub count: u16,
    pub key: &'a [u8],
    pub bytes: &'a [u8],
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

impl<'a> Piece<'a> {
    pub fn framed(&self) -> Vec<u8> {
        let mut frame = [
            &[0; HEADER_BYTES][..],
            &self.commit.to_le_bytes(),
            &self.number.to_le_bytes(),
            &self.count.to_le_bytes(),
            &(self.key.len() as u16).to_le_bytes(),
            self.key,
            self.bytes,
        ]
        .concat();
        let (header, body) = frame.split_at_mut(HEADER_BYTES);
        let length = (body.len() as u16).to_le_bytes();
        let checksum = crc32fast::hash(body).to_le_bytes();
        header.copy_from_slice(&[&SIGNATURE[..], &length, &checksum].concat());
        frame
    }

    /// The piece whose frame starts `bytes`, unless it is damaged.
    pub fn checked(bytes: &'a [u8]) -> Option<Self> {
        let (checksum, body) = split_frame(bytes)?;
        if crc32fast::hash(body) == checksum { Self::of_body(body) } else { None }
    }

    /// As [`Self::checked`], for a frame that has passed sled's own checksum.
    pub fn trusted(frame: &'a [u8]) -> Option<Self> {
        Self::of_body(split_frame(frame)?.1)
    }

    /// Every whole piece that lies anywhere in `bytes`.
    pub fn all_in(bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        memmem::find_iter(bytes, SIGNATURE).filter_map(|start| Self::checked(&bytes[start..]))
    }

    fn of_body(mut body: &'a [u8]) -> Option<Self> {
        let commit = u64::from_le_bytes(take(&mut body)?);
        let number = u16::from_le_bytes(take(&mut body)?);
        let count = u16::from_le_bytes(take(&mut body)?);
        let key_length = u16::from_le_bytes(take(&mut body)?);
        let (key, bytes) = body.split_at_checked(key_length.into())?;
        Some(Self { commit, number, count, key, bytes })
    }
}

/// What a frame adds to the sum over a whole store: one above its checksum, so that it counts too.
pub fn summand(frame: &[u8]) -> u64 {
    split_frame(frame).map_or(0, |(checksum, _)| 1 << 32 | u64::from(checksum))
}

fn split_frame(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let mut rest = bytes.strip_prefix(SIGNATURE)?;
    let length = u16::from_le_bytes(take(&mut rest)?);
    let checksum = u32::from_le_bytes(take(&mut rest)?);
    Some((checksum, rest.get(..length.into())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIECE: Piece<'_> = Piece { commit: 7, number: 1, count: 2, key: b"key", bytes: b"value" };

    #[test]
    fn piece_is_found_among_other_bytes_unless_any_of_its_own_has_changed() {
        let frame = PIECE.framed();
        let among_others = |frame: &[u8]| [SIGNATURE, frame, SIGNATURE].concat();
        assert_eq!(Piece::all_in(&among_others(&frame)).collect::<Vec<_>>(), [PIECE]);
        for at in 0..frame.len() {
            let mut changed = frame.clone();
            changed[at] ^= 1;
            assert_eq!(Piece::all_in(&among_others(&changed)).count(), 0, "byte {at}");
            assert_eq!(Piece::checked(&frame[..at]), None, "cut at {at}");
        }
    }
}
