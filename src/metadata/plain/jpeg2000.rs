//! Names what a JPEG 2000 file holds besides its pixels. None of it is written again.

use crate::metadata::bytes::{be, span, split_box};
use crate::metadata::{Metadata, Text};

const COMMENT: usize = 0xff64;
const FIRST_TILE: usize = 0xff90;
/// How encoders begin the comment that they sign with.
const SIGNATURES: [&[u8]; 6] = [b"Created by", b"Creator:", b"Kakadu-", b"Kdu-Layer-Info", b"Lavc", b"OpenJPH"];

pub fn read_boxes(file: &[u8], found: &mut Metadata) -> Option<()> {
    let mut rest = file;
    while rest.len() >= 8 {
        let (kind, data, after) = split_box(rest)?;
        match kind {
            // Its boxes follow as if they stood alone.
            b"jp2h" => {
                rest = &rest[rest.len() - after.len() - data.len()..];
                continue;
            }
            b"jp2c" => read_codestream(data, found)?,
            b"jP  " | b"ftyp" | b"rreq" | b"ihdr" | b"bpcc" | b"pclr" | b"cmap" | b"cdef" | b"free" => {}
            b"colr" if be(data, 0, 1)? != 1 => found.icc = Some(data.get(3..)?.to_vec()),
            // These are sRGB, grey and sYCC.
            b"colr" if matches!(be(data, 3, 4)?, 16..=18) => {}
            b"colr" => found.lose("JPEG 2000 colour space"),
            b"res " => found.lose("pixel density"),
            b"uuid" | b"uinf" => found.lose("JPEG 2000 UUID boxes (EXIF, XMP or GeoJP2)"),
            _ => found.lose(format!("JPEG 2000 box '{}'", kind.escape_ascii())),
        }
        rest = after;
    }
    Some(())
}

pub fn read_codestream(stream: &[u8], found: &mut Metadata) -> Option<()> {
    let mut at = 2;
    while be(stream, at, 2)? != FIRST_TILE {
        let segment = span(stream, at + 2, be(stream, at + 2, 2)?)?;
        let comment = segment.get(4..).filter(|_| be(stream, at, 2) == Some(COMMENT));
        let is_signature = |text: &[u8]| SIGNATURES.iter().any(|start| text.starts_with(start));
        found.texts.extend(comment.filter(|text| !is_signature(text)).map(Text::comment));
        at += 2 + segment.len();
    }
    Some(())
}
