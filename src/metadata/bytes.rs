//! Reads that give `None` past the end.

/// `length` bytes from `at`.
pub fn span(bytes: &[u8], at: usize, length: usize) -> Option<&[u8]> {
    bytes.get(at..)?.get(..length)
}

/// A big-endian number of up to 8 bytes.
pub fn be(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(span(bytes, at, length)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// A little-endian number of up to 8 bytes.
pub fn le(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(span(bytes, at, length)?.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// Overwrites the bytes from `at`.
pub fn put(bytes: &mut [u8], at: usize, new: &[u8]) -> Option<()> {
    bytes.get_mut(at..)?.get_mut(..new.len())?.copy_from_slice(new);
    Some(())
}

/// A length or an offset as four little-endian bytes.
pub fn le32(number: usize) -> Option<[u8; 4]> {
    u32::try_from(number).ok().map(u32::to_le_bytes)
}

/// What comes before the first zero byte, and what comes after it.
pub fn split_at_nul(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = bytes.iter().position(|&byte| byte == 0)?;
    Some((&bytes[..end], &bytes[end + 1..]))
}

/// The kind and the contents of the first box, as JPEG 2000 and JPEG XL have them, and what follows it.
pub fn split_box(bytes: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let (start, end) = match be(bytes, 0, 4)? {
        0 => (8, bytes.len()),
        1 => (16, be(bytes, 8, 8)?),
        end => (8, end),
    };
    Some((span(bytes, 4, 4)?, bytes.get(start..end)?, &bytes[end..]))
}
