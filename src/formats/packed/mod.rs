//! What PNG, BMP and TGA share: samples of less than a byte, short palettes, and pixels made of bit fields.

mod decoded;
mod fields;

use std::sync::Arc;

use anyhow::Result;
pub use decoded::{Decoded, describe};
pub use fields::Fields;

use crate::ffmpeg::Picture;
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::Frame;
use crate::pad::units::Size;
use crate::pixels::palette::{ENTRIES, OPAQUE};

pub const FULL_RANGE: ColorTags = ColorTags { full_range: Some(true), ..ColorTags::NONE };

/// A picture of one plane, whose rows `fill(y, row)` writes. They start as zeros.
pub fn picture(format: PixFmt, size: Size, mut fill: impl FnMut(usize, &mut [u8])) -> Result<Picture> {
    let frame = Frame::build(&Picture::extents(format, size), 1, |_, y, row| fill(y, row))?;
    Ok(Picture { frame, format, size, tags: FULL_RANGE, palette: None })
}

/// Sample `x` of a row of samples of up to 8 `bits`, the first in the highest bits.
pub fn sample(row: &[u8], x: usize, bits: usize) -> u8 {
    row[x * bits / 8] << (x * bits % 8) >> (8 - bits)
}

/// Gives each sample of `from` a byte of `to`, as far as both go.
pub fn unpack(from: &[u8], bits: usize, to: &mut [u8]) {
    let count = to.len().min(from.len() * 8 / bits);
    match bits {
        8 => to[..count].copy_from_slice(&from[..count]),
        _ => to[..count].iter_mut().enumerate().for_each(|(x, value)| *value = sample(from, x, bits)),
    }
}

/// Appends `samples` at so many `bits` each, filled up to a whole byte.
pub fn pack(samples: &[u8], bits: usize, to: &mut Vec<u8>) {
    let byte = |group: &[u8]| (1..).zip(group).fold(0, |byte, (place, value)| byte | value << (8 - place * bits));
    match bits {
        8 => to.extend_from_slice(samples),
        _ => to.extend(samples.chunks(8 / bits).map(byte)),
    }
}

/// How many pixels have each value, in a picture of a byte a pixel.
pub fn census(picture: &Picture) -> [usize; ENTRIES] {
    let mut counts = [0; ENTRIES];
    picture.frame.plane(0).rows().flatten().for_each(|&value| counts[usize::from(value)] += 1);
    counts
}

/// The entries that a palette needs to have, for the indices of `picture`.
pub fn entries_used(picture: &Picture) -> usize {
    census(picture).iter().rposition(|&count| count > 0).map_or(1, |last| last + 1)
}

/// `indices` with these colours. The rest repeat the first, so that a border's colour is never found among them.
pub fn with_palette(indices: Picture, colors: &[u32]) -> Picture {
    let filler = colors.first().copied().unwrap_or(OPAQUE);
    let palette = std::array::from_fn(|index| colors.get(index).copied().unwrap_or(filler));
    Picture { palette: Some(Arc::new(palette)), ..indices }
}
