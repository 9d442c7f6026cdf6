//! TIFF's tags. Those that describe the picture, and not how it is stored, travel as EXIF.

use super::bytes::span;
use super::ifd::{self, ASCII, Directory, ORIENTATION, Order, RESOLUTION_UNIT, Value, X_RESOLUTION, Y_RESOLUTION};
use super::values::is_encoder_signature;
use super::{Density, Metadata, Text, Unit, photoshop};
use crate::pad::units::Orientation;

const COMPRESSION: u16 = 259;
const PHOTOMETRIC: u16 = 262;
const DESCRIPTION: u16 = 270;
const STRIP_OFFSETS: u16 = 273;
const SAMPLES: u16 = 277;
const STRIP_LENGTHS: u16 = 279;
const SOFTWARE: u16 = 305;
const SUB_DIRECTORIES: u16 = 330;
const EXTRA_SAMPLES: u16 = 338;
const XMP: u16 = 700;
const IPTC: u16 = 33723;
const PHOTOSHOP: u16 = 34377;
const ICC: u16 = 34675;
const LAYERS: u16 = 37724;
const GEOGRAPHY: [u16; 6] = [33550, 33922, 34264, 34735, 34736, 34737];
/// The tags for PNG's keywords.
const TEXTS: [(&str, u16); 8] = [
    ("Title", 269),
    ("Description", DESCRIPTION),
    (Text::COMMENT, DESCRIPTION),
    ("Source", 272),
    ("Software", SOFTWARE),
    ("Author", 315),
    ("Artist", 315),
    ("Copyright", 33432),
];

/// Whether a tag says how the pixels are stored, in TIFF or in DNG.
fn is_structural(tag: u16) -> bool {
    matches!(tag, 254..=266 | 273 | 277..=281 | 284 | 288..=293 | 297 | 317 | 320..=330 | 332..=347 | 512..=532)
        || matches!(tag, 32995..=32998 | 50706..=51200)
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let order = Order::of(file)?;
    let ((entries, link), mut tags) = (order.first(file)?, ifd::parse(file)?);
    let number = |tag: u16| order.find(file, &entries, tag);
    found.orientation = number(ORIENTATION).map(|value| Orientation::from_exif(value as u32));
    found.premultiplied = number(EXTRA_SAMPLES) == Some(1);
    found.compression = Some(match number(COMPRESSION) {
        None | Some(1) => "raw",
        Some(5) => "lzw",
        Some(32773) => "packbits",
        Some(_) => "deflate",
    });
    let resolution = |tag: u16| tags.get(&tag)?.as_rational();
    let unit = Unit::from_code(number(RESOLUTION_UNIT).unwrap_or(2).wrapping_sub(1));
    found.density = unit.and_then(|unit| Density::new(resolution(X_RESOLUTION)?, resolution(Y_RESOLUTION)?, unit));

    // These are bytes, whatever type they claim.
    let bytes = |tag: u16| entries.iter().find(|entry| entry.tag == tag).map(|entry| &file[entry.value.clone()]);
    photoshop::read(bytes(PHOTOSHOP).unwrap_or_default(), found);
    found.icc = bytes(ICC).map(Vec::from);
    found.xmp = bytes(XMP).map(Vec::from);
    found.iptc = bytes(IPTC).map(Vec::from).or(found.iptc.take());
    let lost = [
        (order.number(file, link, 4).is_some_and(|next| next != 0), "further TIFF pages"),
        (bytes(SUB_DIRECTORIES).is_some(), "further TIFF images"),
        (bytes(LAYERS).is_some(), "Photoshop layers"),
        (GEOGRAPHY.iter().any(|&tag| bytes(tag).is_some()), "GeoTIFF georeferencing"),
    ];
    found.lost.extend(lost.into_iter().filter_map(|(present, name)| present.then(|| name.to_owned())));

    let elsewhere = [ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT, XMP, IPTC, PHOTOSHOP, ICC, LAYERS];
    tags.retain(|&tag, _| !is_structural(tag) && !elsewhere.contains(&tag) && !GEOGRAPHY.contains(&tag));
    if bytes(SOFTWARE).is_some_and(is_encoder_signature) {
        tags.remove(&SOFTWARE);
    }
    if !tags.is_empty() {
        let mut exif = b"II*\0\0\0\0\0".to_vec();
        found.exif = ifd::append(&mut exif, 4, &tags).map(|()| exif);
    }
    let last = |tag: u16| {
        let entry = entries.iter().find(|entry| entry.tag == tag)?;
        let size = if entry.kind == ifd::SHORT { 2 } else { 4 };
        order.number(file, entry.value.end.checked_sub(size)?, size)
    };
    span(file, link, 4)?;
    span(file, last(STRIP_OFFSETS).unwrap_or(0), last(STRIP_LENGTHS).unwrap_or(0)).map(drop)
}

/// Gives `file` a new directory at its end. The pixels stay where they are.
pub fn write(mut file: Vec<u8>, from: &mut Metadata, alpha: bool) -> Option<Vec<u8>> {
    let (order, mut tags) = (Order::of(&file)?, ifd::parse(&file)?);
    let mut ours = Directory::new();
    if let Some(exif) = from.exif.as_deref().and_then(ifd::parse) {
        ours.extend(exif.into_iter().filter(|&(tag, _)| !is_structural(tag)));
        from.exif = None;
    }
    from.texts.retain(|text| {
        let free = TEXTS.iter().find(|(keyword, tag)| *keyword == text.keyword && !ours.contains_key(tag));
        free.map(|&(_, tag)| ours.insert(tag, Value::Plain(ASCII, [&text.value[..], &[0]].concat()))).is_none()
    });
    if let Some(Density { x, y, unit }) = from.density.take() {
        ours.extend([(X_RESOLUTION, Value::rational(x)), (Y_RESOLUTION, Value::rational(y))]);
        ours.insert(RESOLUTION_UNIT, Value::short(unit as u16 + 1));
    }
    let resources = Some(std::mem::take(&mut from.photoshop)).filter(|resources| !resources.is_empty());
    let blocks = [
        (XMP, 1, from.xmp.take()),
        (IPTC, ifd::UNDEFINED, from.iptc.take()),
        (PHOTOSHOP, 1, resources),
        (ICC, ifd::UNDEFINED, from.icc.take()),
    ];
    ours.extend(blocks.into_iter().filter_map(|(tag, kind, bytes)| Some((tag, Value::Plain(kind, bytes?)))));
    // FFmpeg does not say that the last sample is alpha, so other readers have to guess.
    let entries = order.first(&file)?.0;
    let colors = if order.find(&file, &entries, PHOTOMETRIC)? < 2 { 1 } else { 3 };
    if alpha && order.find(&file, &entries, SAMPLES) == Some(colors + 1) {
        ours.insert(EXTRA_SAMPLES, Value::short(if from.premultiplied { 1 } else { 2 }));
    }
    if !ours.is_empty() {
        tags.extend(ours);
        ifd::append(&mut file, 4, &tags)?;
    }
    Some(file)
}
