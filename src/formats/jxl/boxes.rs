//! The boxes around a codestream, to and from [`Metadata`].

use std::sync::Arc;

use anyhow::Result;

use super::CONTAINER;
use crate::imaging::jxl;
use crate::metadata::bytes::{be, span, split_box};
use crate::metadata::{ImageKind, Metadata, Native, exif};

/// Reads the boxes of `file`, if it has any, and says whether it is a recompressed JPEG.
pub fn read(file: &Arc<[u8]>, found: &mut Metadata) -> Result<bool> {
    let (mut rest, mut is_jpeg) = (file.strip_prefix(CONTAINER).unwrap_or_default(), false);
    while rest.iter().any(|&byte| byte != 0) {
        let Some((kind, contents, after)) = split_box(rest) else {
            // A box that is cut has a name, unless the cut is in that.
            match span(rest, 4, 4) {
                Some(kind) if !kind.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b' ') => {
                    found.lose("data after the end of the image");
                }
                _ => found.cut = true,
            }
            break;
        };
        match kind {
            b"jbrd" => is_jpeg = true,
            b"brob" => match jxl::unpack(contents)?.zip(contents.get(..4)) {
                Some((contents, kind)) => sort(kind, &contents, found),
                None => found.lose("compressed box that cannot be unpacked"),
            },
            _ => sort(kind, contents, found),
        }
        rest = after;
    }
    Ok(is_jpeg)
}

fn sort(kind: &[u8], contents: &[u8], found: &mut Metadata) {
    match kind {
        // The codestream, its level and the index of its frames, and filler.
        b"ftyp" | b"jxlc" | b"jxlp" | b"jxll" | b"jxli" | b"free" | b"skip" => {}
        b"Exif" if found.exif.is_none() => match be(contents, 0, 4).and_then(|offset| contents.get(4 + offset..)) {
            Some(data) => found.exif = Some(exif::from_chunk(data)),
            None => found.lose("malformed EXIF"),
        },
        b"xml " if found.xmp.is_none() => found.xmp = Some(contents.to_vec()),
        b"jumb" => found.lose("content credentials (JUMBF)"),
        b"jhgm" => found.lose("HDR gain map"),
        b"Exif" | b"JXL " | b"jbrd" | b"brob" | [b'j', b'x', b'l', _] => {
            found.lose(format!("further '{}' box", kind.escape_ascii()));
        }
        _ => found.native.push(Native::new(Some("other JPEG XL boxes"), kind, contents)),
    }
}

/// A recompressed JPEG's reconstruction data rebuilds a file whose picture the output no longer has. What still means
/// something in it is the segments that have no box of their own.
pub fn read_jpeg_segments(file: &Arc<[u8]>, found: &mut Metadata) {
    let Some(jpeg) = jxl::original_jpeg(file) else { return found.lose("JPEG reconstruction data") };
    let mut jpeg = Metadata::read(&jpeg);
    // The density is stated again in EXIF, and is turned again with the rest.
    let density = jpeg.density.filter(|_| found.exif.is_none());
    found.density = density.map(|density| if jpeg.is_transposed() { density.transposed() } else { density });
    (found.iptc, found.photoshop, found.texts) = (jpeg.iptc, jpeg.photoshop, jpeg.texts);
    found.lost.extend(jpeg.native.iter().filter_map(|segment| segment.name).map(str::to_owned));
    found.lost.append(&mut jpeg.lost);
}

/// Whether [`take`] may give any.
pub fn are_needed(metadata: &Metadata) -> bool {
    let has_own = metadata.format == Some(ImageKind::Jxl) && metadata.native.iter().any(|item| !item.id.is_empty());
    metadata.exif.is_some() || metadata.xmp.is_some() || has_own
}

/// Takes out of `rest` what boxes hold. They are not compressed, so that every reader of metadata finds them.
pub fn take(rest: &mut Metadata) -> Vec<([u8; 4], Vec<u8>)> {
    let exif = rest.exif.take().map(|exif| (*b"Exif", [&[0; 4], &exif[..]].concat()));
    let xmp = rest.xmp.take().map(|xmp| (*b"xml ", xmp));
    let own =
        rest.take_native(ImageKind::Jxl).into_iter().filter_map(|item| Some((item.id.try_into().ok()?, item.data)));
    exif.into_iter().chain(xmp).chain(own).collect()
}
