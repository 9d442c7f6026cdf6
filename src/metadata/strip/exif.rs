//! What stays of EXIF.

use crate::metadata::exif::COLOR_SPACE;
use crate::metadata::ifd::{self, Directory, EXIF, GPS, INTEROPERABILITY, Order, Value, XMP};

/// The transfer function, the white point and the primaries.
const OF_COLORS: [u16; 3] = [301, 318, 319];
const GAMMA: u16 = 0xa500;

/// Wipes the GPS directories where they lie, as makers' notes must not move. `None` if `exif` cannot be read.
pub fn remove_gps(exif: &mut [u8]) -> Option<()> {
    let order = Order::of(exif).filter(|order| !order.is_big_tiff)?;
    let root = order.root(exif)?;
    let (entries, link) = order.entries(exif, root)?;
    let others = [order.find(exif, &entries, EXIF), order.number(exif, link, 4)];
    for at in others.into_iter().flatten().filter(|at| *at != 0) {
        // A directory that cannot be read here cannot be read elsewhere.
        remove_from(exif, order, at);
    }
    remove_from(exif, order, root)
}

fn remove_from(exif: &mut [u8], order: Order, directory: usize) -> Option<()> {
    loop {
        let (entries, link) = order.entries(exif, directory)?;
        let is_located = |entry: &&ifd::IfdEntry| entry.tag == XMP && super::may_hold_place(&exif[entry.value.clone()]);
        let Some(entry) = entries.iter().find(|entry| entry.tag == GPS || is_located(entry)) else { return Some(()) };
        let inner = order.find(exif, &entries, GPS).filter(|at| *at != 0 && entry.tag == GPS);
        if let Some((at, (tags, end))) = inner.and_then(|at| Some((at, order.entries(exif, at)?))) {
            tags.iter().for_each(|tag| exif[tag.value.clone()].fill(0));
            let end = end.min(exif.len());
            exif[at..end].fill(0);
        }
        exif[entry.value.clone()].fill(0);
        let rest = exif.get_mut(entry.at..link + 4)?;
        rest[..12].fill(0);
        rest.rotate_left(12);
        order.set(exif, directory, 2, order.number(exif, directory, 2)?.checked_sub(1)?)?;
    }
}

/// EXIF with only its tags for colour, if those say anything but sRGB, as a camera's do for Adobe RGB.
pub fn colors(exif: &[u8]) -> Option<Vec<u8>> {
    let mut tags = ifd::parse(exif)?;
    let mut inner = if let Some(Value::Nested(inner)) = tags.remove(&EXIF) { inner } else { Directory::new() };
    tags.retain(|tag, _| OF_COLORS.contains(tag));
    inner.retain(|tag, _| [COLOR_SPACE, GAMMA, INTEROPERABILITY].contains(tag));
    if inner.get(&COLOR_SPACE).is_some_and(|space| space.as_integers() != [1]) {
        tags.insert(EXIF, Value::Nested(inner));
    }
    let mut bytes = Order::default().header();
    ifd::append(&mut bytes, 4, &tags).filter(|()| !tags.is_empty()).map(|()| bytes)
}
