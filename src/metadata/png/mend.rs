//! The chunks that speak of the samples or of the picture's place, put in the terms of the output.
//!
//! Samples are given as a header has them: a depth and a colour type.

use super::INDEXED;
use crate::diagnostics::{WarningCode, Warnings};
use crate::metadata::bytes::{be, put};
use crate::metadata::{ImageKind, Metadata, Recipient};
use crate::pad::units::Orientation;

fn colors([_, color]: [u8; 2]) -> usize {
    if color & 2 == 0 { 1 } else { 3 }
}

fn largest([depth, _]: [u8; 2]) -> usize {
    (1 << depth.clamp(1, 16)) - 1
}

/// An sBIT chunk.
pub fn significant_bits(data: &[u8], old: [u8; 2], new: [u8; 2]) -> Option<Vec<u8>> {
    let whole = if new[1] == INDEXED { 8 } else { new[0] };
    let (color, alpha) = data.split_at_checked(colors(old))?;
    let mut bits = if colors(new) == color.len() { color.to_vec() } else { vec![*color.iter().max()?; colors(new)] };
    bits.extend((new[1] & 4 != 0).then(|| alpha.first().copied().unwrap_or(whole)));
    Some(bits.into_iter().map(|bits| bits.min(whole)).collect())
}

/// A bKGD chunk, in which an index is followed by its colour. `None` if the new samples do not have that colour.
pub fn background(data: &[u8], old: [u8; 2], new: [u8; 2], palette: &[u8]) -> Option<Vec<u8>> {
    let channel = |channel: usize| match old[1] {
        INDEXED => Some(be(data, 1 + channel, 1)? * 257),
        _ => Some((be(data, 2 * (channel % colors(old)), 2)? & largest(old)) * 0xffff / largest(old)),
    };
    let color = [channel(0)?, channel(1)?, channel(2)?];
    let scaled = |largest: usize| color.map(|value| ((value * largest + 0x7fff) / 0xffff) as u16);
    if new[1] == INDEXED {
        let (entries, wanted) = (palette.as_chunks().0, scaled(255).map(|value| value as u8));
        let mut indices = [usize::from(data[0])].into_iter().chain(0..entries.len());
        return indices.find(|&index| entries.get(index) == Some(&wanted)).map(|index| vec![index as u8]);
    }
    let fits = colors(new) == 3 || color == [color[0]; 3];
    fits.then(|| scaled(largest(new))[..colors(new)].iter().flat_map(|value| value.to_be_bytes()).collect())
}

/// Moves the offsets of a PNG that becomes a PNG, so that its picture keeps its place on the page.
pub fn follow(metadata: &mut Metadata, to: &Recipient<'_>, warnings: &mut Warnings) {
    if metadata.format != Some(ImageKind::Png) || to.kind != metadata.format {
        return;
    }
    let is_turned = metadata.orientation.is_some_and(|orientation| orientation != Orientation::UPRIGHT);
    let microns = metadata.density.map(|density| density.per_metre().map(|pixels| 1e6 / f64::from(pixels)));
    for chunk in &mut metadata.native {
        // ImageMagick has chunks of its own for the orientation and for the page.
        let (start, units) = match (&chunk.id[..], chunk.data.get(8)) {
            (b"orNT", _) if is_turned => {
                chunk.data = vec![1];
                continue;
            }
            (b"oFFs", Some(1)) => (0, microns),
            (b"oFFs", _) => (0, Some([1.0; 2])),
            (b"caNv", _) => (8, Some([1.0; 2])),
            _ => continue,
        };
        // Programs write zeros for a picture that has no place.
        if be(&chunk.data, start, 8).is_none_or(|offsets| offsets == 0) {
            continue;
        }
        let Some(units) = units.filter(|_| !is_turned && !to.is_scaled()) else {
            let text = "the PNG's position on its page is copied as it is, and no longer fits the picture";
            warnings.add(WarningCode::MetadataStale, text);
            continue;
        };
        let (x, y) = (to.picture.x as f64 - to.crop.x as f64, to.picture.y as f64 - to.crop.y as f64);
        for (at, shift) in [(start, x * units[0]), (start + 4, y * units[1])] {
            let offset = be(&chunk.data, at, 4).unwrap_or(0) as u32 as i32;
            put(&mut chunk.data, at, &offset.saturating_sub(shift.round() as i32).to_be_bytes());
        }
    }
}
