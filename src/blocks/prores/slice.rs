//! A slice: a header, then Y, Cb, Cr and alpha of up to 8 macroblocks side by side.

use std::iter::from_fn;
use std::ops::Range;

use super::frame::number;
use super::{Refusal, damaged};

/// The most macroblocks in a slice.
pub const MAX_WIDTH: usize = 8;

/// Room to write any slice in. At under 5 bytes a level and 3 an alpha value, its size also fits its 16 bits.
pub const ROOM: usize = MAX_WIDTH * 256 * (3 * 5 + 3);

/// The macroblocks of each slice in a row. Slices are `width` wide, and then halve until the row is full.
pub fn spans(columns: usize, width: usize) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    from_fn(move || {
        let start = next;
        next += width.min(1 << (columns - start).checked_ilog2()?);
        Some(start..next)
    })
}

/// Whether a slice's header can name this quantisation scale.
pub fn is_scale(scale: u32) -> bool {
    scale <= 128 || scale.is_multiple_of(4)
}

#[derive(Clone, Copy)]
pub struct Slice<'a> {
    pub bytes: &'a [u8],
    pub scale: u32,
    /// Y, Cb, Cr and alpha.
    pub components: [&'a [u8]; 4],
}

impl<'a> Slice<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Refusal> {
        Self::split(bytes).ok_or_else(|| damaged("a ProRes slice is smaller than its header says"))
    }

    fn split(bytes: &'a [u8]) -> Option<Self> {
        let (header, rest) = bytes.split_at_checked(usize::from(bytes.first()? >> 3))?;
        let (y, rest) = rest.split_at_checked(number(header.get(2..4)?))?;
        let (cb, rest) = rest.split_at_checked(number(header.get(4..6)?))?;
        let (cr, alpha) = rest.split_at_checked(header.get(6..8).map_or(rest.len(), number))?;
        let index = u32::from(header[1].clamp(1, 224));
        let scale = if index > 128 { (index - 96) * 4 } else { index };
        Some(Slice { bytes, scale, components: [y, cb, cr, alpha] })
    }
}

/// Writes a slice and returns its size. `component` writes one of the `count`, and returns the size of that.
pub fn write(scale: u32, count: usize, room: &mut [u8], mut component: impl FnMut(usize, &mut [u8]) -> usize) -> usize {
    // The header has the size of every component but the last.
    let mut end = 2 * count;
    room[0] = (end as u8) << 3;
    room[1] = if scale > 128 { scale / 4 + 96 } else { scale } as u8;
    for index in 0..count {
        let size = component(index, &mut room[end..]);
        end += size;
        if index + 1 < count {
            room[2 + 2 * index..][..2].copy_from_slice(&(size as u16).to_be_bytes());
        }
    }
    end
}
