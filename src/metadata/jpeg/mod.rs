//! JPEG's segments.

mod quantization;

use std::collections::BTreeMap;
use std::io::BufRead;

use quantization::read_tables;
pub use quantization::{MPEG_INTRA, Steps, finer, scale_of};

use super::bytes::{be, span};
use super::values::is_encoder_signature;
use super::{Density, ImageKind, Metadata, Native, Text, Unit, exif, photoshop};

const START: u8 = 0xd8;
const END: u8 = 0xd9;
const SCAN: u8 = 0xda;
const TABLES: u8 = 0xdb;
pub const APP0: u8 = 0xe0;
const APP1: u8 = 0xe1;
pub const APP2: u8 = 0xe2;
const APP11: u8 = 0xeb;
const APP13: u8 = 0xed;
const APP14: u8 = 0xee;
const APP15: u8 = 0xef;
pub const COMMENT: u8 = 0xfe;

pub const START_BYTES: &[u8] = &[0xff, START, 0xff];
/// How the segments start that tie the pictures of a file together.
pub const MPF: &[u8] = b"MPF\0";
pub const ISO_GAIN_MAP: &[u8] = b"urn:iso:std:iso:ts:21496:-1\0";
pub const FURTHER_PICTURES: &str = "further pictures (MPF: a gain map, a depth map or a preview)";

const JFIF: &[u8] = b"JFIF\0";
const XMP: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const ICC: &[u8] = b"ICC_PROFILE\0";
const PHOTOSHOP: &[u8] = b"Photoshop 3.0\0";
/// Comments that FFmpeg's decoder takes as orders about range, fields and flipping. They are not true of the output.
const DECODER_HINTS: [&[u8]; 4] = [b"CS=ITU601", b"AVID", b"Intel(R) JPEG Library", b"Metasoft MJPEG Codec"];

const SEGMENT_BYTES: usize = 65_533;
/// The most EXIF that a JPEG holds.
pub const EXIF_BYTES: usize = SEGMENT_BYTES - exif::PREFIX.len();

/// The next marker and its contents. Coded data, and whatever else is no marker, is skipped.
fn next<'a>(rest: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    loop {
        rest.skip_until(0xff).ok()?;
        match *rest.first()? {
            0 | 1 | 0xd0..=0xd7 | 0xff => {}
            marker => {
                let length = if matches!(marker, START | END) { 0 } else { be(rest, 1, 2)? };
                let data = span(rest, 1, length)?.get(2..).unwrap_or_default();
                *rest = &rest[1 + length..];
                return Some((marker, data));
            }
        }
    }
}

/// The markers before the first scan, with their contents.
pub fn segments(mut file: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || next(&mut file)).take_while(|(marker, _)| !matches!(*marker, SCAN | END))
}

/// The bytes of the picture that `file` starts with, if its end is there.
pub fn picture_length(file: &[u8]) -> Option<usize> {
    let mut rest = file;
    while next(&mut rest)?.0 != END {}
    Some(file.len() - rest.len())
}

/// The bytes before the tables of a file that we wrote.
pub fn metadata_length(file: &[u8]) -> usize {
    let own = segments(file).take_while(|(marker, _)| *marker == START || (APP0..=COMMENT).contains(marker));
    own.map(|(marker, data)| if marker == START { 2 } else { 4 + data.len() }).sum()
}

/// The bytes of a picture without its metadata.
pub fn coded_length(picture: &[u8]) -> usize {
    let metadata = segments(picture).filter(|(marker, _)| (APP0..=COMMENT).contains(marker));
    picture.len() - metadata.map(|(_, data)| 4 + data.len()).sum::<usize>()
}

/// Whether a picture is coded by DCT, and has none of the marks of a frame of video that only FFmpeg follows.
pub fn is_plain(file: &[u8]) -> bool {
    segments(file).all(|(marker, data)| match marker {
        COMMENT => !DECODER_HINTS.iter().any(|hint| data.starts_with(hint)),
        _ => !matches!(marker, 0xc3 | 0xc5..=0xc7 | 0xcb | 0xcd..=0xcf),
    })
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let (mut rest, mut ended, mut more_pictures) = (file, false, false);
    let (mut profile, mut resources) = (BTreeMap::new(), Vec::new());
    let (mut tables, mut components) = ([None; 4], &[][..]);
    while !ended && let Some((marker, data)) = next(&mut rest) {
        let after = |prefix: &[u8]| data.strip_prefix(prefix);
        match marker {
            END => ended = true,
            TABLES => read_tables(data, &mut tables),
            0xc0..=0xc2 | 0xc9 | 0xca => components = data.get(6..).unwrap_or_default(),
            // Lossless JPEG and JPEG-LS.
            0xc3 | 0xcb | 0xf7 => found.jpeg_steps = Some([[1; 64]; 2]),
            APP0 if data.starts_with(JFIF) => found.density = density(data),
            APP1 if let (Some(exif), None) = (after(exif::PREFIX), &found.exif) => found.exif = Some(exif.to_vec()),
            APP1 if let (Some(xmp), None) = (after(XMP), &found.xmp) => found.xmp = Some(xmp.to_vec()),
            APP2 if let Some([number, _, piece @ ..]) = after(ICC) => drop(profile.insert(number, piece)),
            APP2 if data.starts_with(MPF) || data.starts_with(ISO_GAIN_MAP) => more_pictures = true,
            // Their signature covers the old pixels.
            APP11 if data.starts_with(b"JP") => found.lose("content credentials (JUMBF)"),
            APP13 if let Some(piece) = after(PHOTOSHOP) => resources.extend_from_slice(piece),
            // These describe the old encoding.
            APP0 if data.starts_with(b"AVI1") => {}
            APP14 if data.starts_with(b"Adobe") => {}
            APP0 if data.starts_with(b"JFXX") => found.lose("JFIF thumbnail"),
            APP0..=APP15 => found.native.push(Native::new(Some("JPEG application segments"), &[marker], data)),
            COMMENT if is_encoder_signature(data) || DECODER_HINTS.iter().any(|hint| data.starts_with(hint)) => {}
            COMMENT => found.texts.push(Text::comment(data)),
            _ => {}
        }
    }
    found.icc = (!profile.is_empty()).then(|| profile.into_values().collect::<Vec<_>>().concat());
    photoshop::read(&resources, found);
    let mut steps = components.as_chunks().0.iter().filter_map(|&[_, _, table]| *tables.get(usize::from(table))?);
    if let Some(luma) = steps.next() {
        found.jpeg_steps = Some([luma, steps.reduce(|a, b| finer(&a, &b)).unwrap_or(luma)]);
    }
    if more_pictures {
        found.lose(FURTHER_PICTURES);
    }
    ended.then_some(())?;
    // A second picture with no index is the next frame of a Motion JPEG stream.
    let is_picture = rest.starts_with(&[0xff, START]);
    if (more_pictures || !is_picture) && rest.windows(4).any(|word| word == b"ftyp") {
        found.lose("motion photo video");
    } else if !more_pictures && !is_picture && rest.iter().any(|byte| !matches!(byte, 0 | 0xff | b'\r' | b'\n')) {
        found.lose("data after the end of the picture");
    }
    Some(())
}

fn density(jfif: &[u8]) -> Option<Density> {
    Density::new(be(jfif, 8, 2)? as f64, be(jfif, 10, 2)? as f64, Unit::from_code(be(jfif, 7, 1)?)?)
}

pub fn write(file: &[u8], from: &mut Metadata) -> Option<Vec<u8>> {
    let (mut rest, mut own) = (file.strip_prefix(&[0xff, START])?, Vec::new());
    while own.last().is_none_or(|&(marker, _)| marker != SCAN) {
        own.push(next(&mut rest)?);
    }
    let mut out = Vec::with_capacity(file.len() + 1024);
    out.extend([0xff, START]);
    // Adds a segment, or gives false if it is too long.
    let mut add = |marker: u8, parts: &[&[u8]]| {
        let length = u16::try_from(2 + parts.iter().map(|part| part.len()).sum::<usize>());
        if let Ok(length) = length {
            out.extend([[0xff, marker], length.to_be_bytes()].as_flattened());
            parts.iter().for_each(|part| out.extend_from_slice(part));
        }
        length.is_ok()
    };
    let jfif = own.iter().position(|&(marker, data)| marker == APP0 && data.starts_with(JFIF));
    let jfif = jfif.map(|index| own.remove(index).1);
    if let Some(([x, y], unit)) = from.density.and_then(Density::whole) {
        add(APP0, &[JFIF, &[1, 2, unit as u8], &x.to_be_bytes(), &y.to_be_bytes(), &[0, 0]]);
        from.density = None;
    } else if let Some(jfif) = jfif {
        add(APP0, &[jfif]);
    }
    let replaced = [(from.exif.is_some(), exif::PREFIX), (from.xmp.is_some(), XMP), (from.icc.is_some(), ICC)];
    own.retain(|&(marker, data)| {
        !matches!(marker, APP1 | APP2) || !replaced.iter().any(|&(ours, prefix)| ours && data.starts_with(prefix))
    });
    from.exif.take_if(|exif| add(APP1, &[exif::PREFIX, exif]));
    from.xmp.take_if(|xmp| add(APP1, &[XMP, xmp]));
    let piece_bytes = SEGMENT_BYTES - ICC.len() - 2;
    if let Some(profile) = from.icc.take_if(|profile| profile.len() <= 255 * piece_bytes) {
        let pieces = profile.len().div_ceil(piece_bytes) as u8;
        for (number, piece) in (1..=pieces).zip(profile.chunks(piece_bytes)) {
            add(APP2, &[ICC, &[number, pieces], piece]);
        }
    }
    let mut resources = from.iptc.take().map(|iptc| photoshop::wrap(&iptc)).unwrap_or_default();
    resources.append(&mut from.photoshop);
    for piece in resources.chunks(SEGMENT_BYTES - PHOTOSHOP.len()) {
        add(APP13, &[PHOTOSHOP, piece]);
    }
    for segment in from.take_native(ImageKind::Jpeg) {
        match segment.id[..] {
            [marker] => drop(add(marker, &[&segment.data])),
            // It stands for what follows the picture.
            _ => from.native.push(segment),
        }
    }
    from.texts.retain(|text| !add(COMMENT, &[&text.line()]));
    for (marker, data) in own {
        add(marker, &[data]);
    }
    out.extend_from_slice(rest);
    Some(out)
}
