//! Brings EXIF up to date where it lies. Nothing moves, since makers' notes hold offsets that only they understand.

use super::bytes::{le32, put, span};
use super::ifd::{
    self, Directory, IfdEntry, LONG, ORIENTATION, Order, SHORT, THUMBNAIL_LENGTH, THUMBNAIL_START, Value,
};
use crate::pad::units::{Orientation, Size};

/// What comes before EXIF in a JPEG segment.
pub const PREFIX: &[u8] = b"Exif\0\0";
/// The most that [`add_thumbnail`] writes besides the JPEG.
pub const THUMBNAIL_OVERHEAD: usize = 96;

pub const COLOR_SPACE: u16 = 0xa001;
/// In its own directory: R98 is sRGB, and R03 Adobe RGB.
pub const INTEROPERABILITY_INDEX: u16 = 1;
const WIDTHS: [u16; 2] = [ifd::WIDTH, 0xa002];
const HEIGHTS: [u16; 2] = [ifd::HEIGHT, 0xa003];

/// The contents of a PNG or WebP chunk, which some programs start as in JPEG.
pub fn from_chunk(data: &[u8]) -> Vec<u8> {
    data.strip_prefix(PREFIX).unwrap_or(data).to_vec()
}

pub fn orientation(exif: &[u8]) -> Option<Orientation> {
    let order = Order::of(exif)?;
    order.find(exif, &order.first(exif)?.0, ORIENTATION).map(|value| Orientation::from_exif(value as u32))
}

/// Makes `exif` describe a picture of `size`, with no thumbnail. If it had one, gives the place of its link.
/// With a `turn`, the picture has been through that and is upright.
pub fn update(exif: &mut Vec<u8>, size: Size, turn: Option<Orientation>) -> Option<usize> {
    let order = Order::of(exif)?;
    let (mut entries, link) = order.first(exif)?;
    let inner = order.find(exif, &entries, ifd::EXIF).and_then(|at| order.entries(exif, at));
    entries.extend(inner.into_iter().flat_map(|(entries, _)| entries));
    for entry in &entries {
        match entry.tag {
            ORIENTATION if turn.is_some() => set(exif, order, entry, 1)?,
            tag if WIDTHS.contains(&tag) => set(exif, order, entry, size.width)?,
            tag if HEIGHTS.contains(&tag) => set(exif, order, entry, size.height)?,
            _ => {}
        }
    }
    let place = |tag: u16| entries.iter().find(|entry| entry.tag == tag).map(|entry| entry.at + 2);
    let transposed = turn.is_some_and(|turn| turn.transpose);
    if let (true, Some(x), Some(y)) = (transposed, place(ifd::X_RESOLUTION), place(ifd::Y_RESOLUTION)) {
        (0..10).for_each(|byte| exif.swap(x + byte, y + byte));
    }
    remove_thumbnail(exif, order, link).map(|()| link)
}

/// Makes `exif` say that the colours are sRGB, if it speaks of them.
pub fn say_srgb(exif: &mut [u8]) -> Option<()> {
    let order = Order::of(exif)?;
    let (entries, _) = order.entries(exif, order.find(exif, &order.first(exif)?.0, ifd::EXIF)?)?;
    set(exif, order, entries.iter().find(|entry| entry.tag == COLOR_SPACE)?, 1)?;
    let (entries, _) = order.entries(exif, order.find(exif, &entries, ifd::INTEROPERABILITY)?)?;
    let index = entries.iter().find(|entry| entry.tag == INTEROPERABILITY_INDEX && entry.value.len() == 4)?;
    put(exif, index.value.start, b"R98")
}

/// Adds a thumbnail, and its directory's place at `link`.
pub fn add_thumbnail(exif: &mut Vec<u8>, link: usize, jpeg: &[u8]) -> Option<()> {
    let mut directory = Directory::from([
        (ifd::COMPRESSION, Value::short(6)),
        (ifd::X_RESOLUTION, Value::rational(72.0)),
        (ifd::Y_RESOLUTION, Value::rational(72.0)),
        (ifd::RESOLUTION_UNIT, Value::short(2)),
        (THUMBNAIL_LENGTH, Value::Plain(LONG, le32(jpeg.len())?.into())),
    ]);
    // The picture goes last, so that padding the file again can cut it off.
    let start = exif.len().next_multiple_of(2) + 2 + 12 * (directory.len() + 1) + 4 + 2 * 8;
    directory.insert(THUMBNAIL_START, Value::Plain(LONG, le32(start)?.into()));
    ifd::append(exif, link, &directory)?;
    exif.extend_from_slice(jpeg);
    Some(())
}

/// Makes `entry` one whole number.
fn set(exif: &mut [u8], order: Order, entry: &IfdEntry, number: usize) -> Option<()> {
    let (kind, length) = if entry.kind == SHORT && number <= 0xffff { (SHORT, 2) } else { (LONG, 4) };
    order.set(exif, entry.at + 2, 2, kind.into())?;
    order.set(exif, entry.at + 4, 4, 1)?;
    put(exif, entry.at + 8, &[0; 4])?;
    order.set(exif, entry.at + 8, length, number)
}

/// `None` if there was none.
fn remove_thumbnail(exif: &mut Vec<u8>, order: Order, link: usize) -> Option<()> {
    let at = order.number(exif, link, 4).filter(|&at| at != 0)?;
    order.set(exif, link, 4, 0)?;
    let entries = order.entries(exif, at)?.0;
    let (start, length) = (order.find(exif, &entries, THUMBNAIL_START), order.find(exif, &entries, THUMBNAIL_LENGTH));
    if let (Some(start), Some(length)) = (start, length)
        && start >= link + 4
        && span(exif, start, length).is_some_and(|jpeg| jpeg.starts_with(&[0xff, 0xd8]))
    {
        exif[start..start + length].fill(0);
        // More than a byte of alignment could be the value of another tag.
        if exif.len() - (start + length) < 2 {
            exif.truncate(start);
        }
    }
    Some(())
}
