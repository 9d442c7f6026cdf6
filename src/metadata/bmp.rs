//! BMP's header. Places count from the start of the file.

use std::ops::Range;

use super::bytes::{le, le32, put, span};
use super::{Density, ImageKind, Metadata, Native, Unit, plain};

const FILE_SIZE: usize = 2;
const PIXELS_START: usize = 10;
/// The header begins with its own size, and the place of a profile counts from here.
const HEADER: usize = 14;
const WIDTH: usize = 18;
const HEIGHT: usize = 22;
const PLANES: usize = 26;
const BITS: usize = 28;
const COMPRESSION: usize = 30;
const PIXELS_SIZE: usize = 34;
const DENSITY: usize = 38;
const ENTRIES: usize = 46;
const MASKS: usize = 54;
const COLOR_SPACE: usize = 70;
const INTENT: usize = 122;
const PROFILE: usize = 126;

const BASIC_HEADER_BYTES: usize = 40;
const V4_HEADER_BYTES: usize = 108;
const V5_HEADER_BYTES: usize = 124;
/// The compression of pixels that have masks.
pub const BIT_FIELDS: usize = 3;

const SRGB: &[u8] = b"BGRs";
const EMBEDDED: &[u8] = b"DEBM";
const LINKED: &[u8] = b"KNIL";
const PERCEPTUAL: usize = 4;
/// The id of the header's colour space, with its primaries, gammas and intent.
const COLORS: &[u8] = b"colors";

/// A BMP with no metadata.
#[derive(Default)]
pub struct Bitmap {
    pub width: i32,
    /// It is negative if the top row comes first.
    pub height: i32,
    pub bits: usize,
    pub compression: usize,
    /// Of red, green, blue and alpha.
    pub masks: [u32; 4],
    pub table: Vec<u8>,
    pub pixels: Vec<u8>,
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let header = le(file, HEADER, 4)?;
    if header >= 32 {
        found.density = Density::from_metres(le(file, DENSITY, 4)?, le(file, DENSITY + 4, 4)?);
    }
    if header >= V4_HEADER_BYTES {
        let colors = file.get(COLOR_SPACE..if header >= V5_HEADER_BYTES { PROFILE } else { INTENT })?;
        let is_calibrated = colors[..4] == [0; 4] && colors[..INTENT - COLOR_SPACE].iter().any(|&byte| byte != 0);
        found.native.push(Native::new(is_calibrated.then_some("primaries and gamma"), COLORS, colors));
        match (&colors[..4], profile_place(file)) {
            (EMBEDDED, Some(place)) => found.icc = Some(file.get(place)?.to_vec()).filter(|icc| !icc.is_empty()),
            (LINKED, Some(place)) => {
                found.native.push(Native::new(Some("link to an ICC profile"), LINKED, file.get(place)?));
            }
            _ => {}
        }
    }
    Some(())
}

/// Where a profile, or the name of its file, lies.
fn profile_place(file: &[u8]) -> Option<Range<usize>> {
    let has_one = le(file, HEADER, 4)? >= V5_HEADER_BYTES && matches!(span(file, COLOR_SPACE, 4)?, EMBEDDED | LINKED);
    let start = HEADER + le(file, PROFILE, 4)?;
    has_one.then_some(start..start + le(file, PROFILE + 4, 4)?)
}

/// Names what follows both the profile and the pixels, which stop at `end`.
pub fn note_trailing(file: &[u8], end: usize, found: &mut Metadata) {
    let end = end.max(profile_place(file).map_or(0, |place| place.end));
    plain::note_trailing(file.get(end..).unwrap_or_default(), found);
}

/// Adds to a file of FFmpeg's, which has the basic header.
pub fn write(mut file: Vec<u8>, from: &mut Metadata) -> Option<Vec<u8>> {
    if le(&file, HEADER, 4)? != BASIC_HEADER_BYTES {
        return Some(file);
    }
    let (bits, mut compression, mut masks) = (le(&file, BITS, 2)?, le(&file, COMPRESSION, 4)?, [0; 4]);
    let table = MASKS + if compression == BIT_FIELDS { 12 } else { 0 };
    for (mask, bytes) in masks.iter_mut().zip(file.get(MASKS..table)?.as_chunks().0) {
        *mask = u32::from_le_bytes(*bytes);
    }
    if bits == 32 {
        // Without its mask most readers ignore alpha.
        (compression, masks) = (BIT_FIELDS, [0xff_0000, 0xff00, 0xff, 0xff00_0000]);
    }
    let (width, height) = (le(&file, WIDTH, 4)? as i32, le(&file, HEIGHT, 4)? as i32);
    let start = le(&file, PIXELS_START, 4)?;
    let table = file.get(table..start)?.to_vec();
    file.drain(..start);
    assemble(Bitmap { width, height, bits, compression, masks, table, pixels: file }, from)
}

/// The file of `bitmap`, with the shortest header that holds all that there is to say.
pub fn assemble(bitmap: Bitmap, from: &mut Metadata) -> Option<Vec<u8>> {
    let Bitmap { width, height, bits, compression, masks, table, mut pixels } = bitmap;
    let mut native = from.take_native(ImageKind::Bmp);
    let mut take = |id| native.extract_if(.., |item| item.id == id).next().map(|item| item.data);
    let profile = from.icc.take().map(|icc| (EMBEDDED, icc)).or(take(LINKED).map(|name| (LINKED, name)));
    let colors = take(COLORS);
    let length = match &colors {
        Some(colors) if profile.is_none() && COLOR_SPACE + colors.len() == INTENT => V4_HEADER_BYTES,
        None if profile.is_none() && masks[3] == 0 => BASIC_HEADER_BYTES,
        _ => V5_HEADER_BYTES,
    };
    let mut head = vec![0; HEADER + V5_HEADER_BYTES];
    put(&mut head, 0, b"BM")?;
    put(&mut head, WIDTH, [width, height].map(i32::to_le_bytes).as_flattened())?;
    put(&mut head, PLANES, &[1, 0, bits as u8, 0])?;
    if let Some(density) = from.density.take_if(|density| density.unit != Unit::None) {
        put(&mut head, DENSITY, density.per_metre().map(u32::to_le_bytes).as_flattened())?;
    }
    put(&mut head, MASKS, masks.map(u32::to_le_bytes).as_flattened())?;
    put(&mut head, INTENT, &le32(PERCEPTUAL)?)?;
    put(&mut head, COLOR_SPACE, colors.as_deref().unwrap_or(SRGB))?;
    if matches!(span(&head, COLOR_SPACE, 4)?, EMBEDDED | LINKED) {
        put(&mut head, COLOR_SPACE, SRGB)?;
    }
    head.truncate((HEADER + length).max(MASKS + if compression == BIT_FIELDS { 12 } else { 0 }));
    head.extend_from_slice(&table);
    let mut numbers = vec![
        (PIXELS_START, head.len()),
        (HEADER, length),
        (COMPRESSION, compression),
        (PIXELS_SIZE, pixels.len()),
        (ENTRIES, table.len() / 4),
    ];
    if let Some((kind, profile)) = profile {
        put(&mut head, COLOR_SPACE, kind)?;
        numbers.extend([(PROFILE, head.len() + pixels.len() - HEADER), (PROFILE + 4, profile.len())]);
        pixels.extend(profile);
    }
    numbers.push((FILE_SIZE, head.len() + pixels.len()));
    numbers.into_iter().try_for_each(|(at, number)| put(&mut head, at, &le32(number)?))?;
    pixels.splice(..0, head);
    Some(pixels)
}
