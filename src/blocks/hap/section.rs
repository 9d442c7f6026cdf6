//! The sections that a frame is made of: a size, a type, and data that may be more sections.

use std::borrow::Cow;

use super::{Refusal, damaged, too_large};

/// Takes a section off the front of `bytes`, and gives its type and data.
pub fn take<'a>(bytes: &mut &'a [u8]) -> Result<(u8, &'a [u8]), Refusal> {
    let cut = || damaged("a section of the frame is cut short");
    let (kind, size, rest) = match **bytes {
        [0, 0, 0, kind, a, b, c, d, ref rest @ ..] => (kind, [a, b, c, d], rest),
        [a, b, c, kind, ref rest @ ..] if [a, b, c] != [0; 3] => (kind, [a, b, c, 0], rest),
        _ => return Err(cut()),
    };
    let (data, rest) = rest.split_at_checked(u32::from_le_bytes(size) as usize).ok_or_else(cut)?;
    *bytes = rest;
    Ok((kind, data))
}

/// Bytes that are yet to be joined, so that a texture is not copied again for each section around it.
pub type Pieces<'a> = Vec<Cow<'a, [u8]>>;

/// Puts a header before `data`. It is the short one where it can be, as FFmpeg reads no other in Hap Q Alpha.
pub fn wrap(kind: u8, mut data: Pieces<'_>) -> Result<Pieces<'_>, Refusal> {
    let size = u32::try_from(data.iter().map(|piece| piece.len()).sum::<usize>()).map_err(|_| too_large())?;
    let header = match size.to_le_bytes() {
        [a, b, c, 0] if size > 0 => vec![a, b, c, kind],
        [a, b, c, d] => vec![0, 0, 0, kind, a, b, c, d],
    };
    data.insert(0, header.into());
    Ok(data)
}
