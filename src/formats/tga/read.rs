//! A TGA's pixels.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};

use super::Original;
use crate::diagnostics::coded;
use crate::formats::packed::{self, Decoded, Fields};
use crate::formats::still::{self, BROKEN_HEADER, NO_PIXELS};
use crate::metadata::Metadata;
use crate::metadata::bytes::{le, span};
use crate::metadata::tga::{self, GREY, HEADER_BYTES, Header, MAPPED, PREMULTIPLIED, STRAIGHT};
use crate::pad::avutil::PixFmt;
use crate::pixels::palette::{ENTRIES, OPAQUE};

pub fn decode(file: &[u8]) -> Result<(Decoded, Original, Metadata)> {
    let header = Header::read(file).context(BROKEN_HEADER)?;
    if header.kind >= 32 {
        return Err(coded!(Unsupported, "it is a TGA with Huffman coding, which gpupad cannot read; save it as a PNG"));
    }
    let (size, kind) = (still::checked_size(header.size)?, header.kind & 3);
    let map = span(file, HEADER_BYTES + usize::from(file[0]), header.map_bytes()).context(BROKEN_HEADER)?;
    let start = HEADER_BYTES + usize::from(file[0]) + map.len();
    let words = match (kind, header.bits) {
        (GREY, 1 | 8 | 16) => None,
        (MAPPED, 8 | 16) => Some(words_of(header.entry_bits).context(BROKEN_HEADER)?),
        (MAPPED, _) => bail!(BROKEN_HEADER),
        // Some programs call grey true colour.
        (_, 8) => None,
        (_, bits) => Some(words_of(bits).context(BROKEN_HEADER)?),
    };
    let bytes = header.bits.div_ceil(8);
    let pitch = if header.bits == 1 { size.width.div_ceil(8) } else { size.width * bytes };
    let stored = &file[start..tga::pixels_limit(file).max(start)];
    let (rows, length) = match header.has_runs() {
        true => expand(stored, bytes, pitch * size.height),
        false => (Cow::Borrowed(&stored[..stored.len().min(pitch * size.height)]), pitch * size.height),
    };
    ensure!(!rows.is_empty(), NO_PIXELS);
    let fault = (rows.len() < pitch * size.height).then(|| "the picture ends before its last row".to_owned());
    let (mut metadata, attributes) = tga::read(file, start + length);

    let colors = if kind == MAPPED { map } else { &rows };
    let is_set = words.is_some_and(|words| words.has_alpha_in(colors));
    let fields = words.map(|words| if is_alpha(&header, words, attributes, is_set) { words } else { words.opaque() });
    let mut palette = fields.filter(|_| kind == MAPPED).map_or(Vec::new(), |fields| palette(map, fields));
    let is_indexed = kind == MAPPED && header.bits == 8;
    let format = match (fields, header.bits) {
        _ if kind == MAPPED => PixFmt::known(if is_indexed { "pal8" } else { "bgra" }),
        (Some(fields), _) => fields.format(),
        (None, bits) => PixFmt::known(["monob", "gray", "ya8"][bits / 8]),
    };
    let mut line = vec![0; pitch];
    let mut picture = packed::picture(format, size, |y, row| {
        line.fill(0);
        packed::unpack(rows.get(header.line_of(y) * pitch..).unwrap_or_default(), 8, &mut line);
        header.mirror(&mut line, size.width);
        match fields {
            _ if is_indexed => {
                row.iter_mut().zip(&line).for_each(|(to, index)| *to = index.wrapping_sub(header.first as u8));
            }
            _ if kind == MAPPED => {
                for (to, &index) in row.as_chunks_mut().0.iter_mut().zip(line.as_chunks().0) {
                    let index = usize::from(u16::from_le_bytes(index)).wrapping_sub(header.first);
                    *to = palette.get(index).unwrap_or(&OPAQUE).to_le_bytes();
                }
            }
            Some(fields) => fields.read(&line, row),
            None => row.copy_from_slice(&line),
        }
    })?;
    picture.tags.premultiplied = attributes == Some(PREMULTIPLIED) && kind != MAPPED;
    let mut decoded = Decoded::new(picture, fault);
    if is_indexed {
        palette.truncate(ENTRIES);
        decoded = decoded.indexed(&mut palette, None);
    } else if kind == MAPPED {
        metadata.lose("colour map of 16-bit indices");
    }
    Ok((decoded, Original { header, map: map.to_vec(), fields, has_idle_bits: is_set && fields != words }, metadata))
}

/// The colours of so many bits, with their attribute bits as alpha.
pub fn words_of(bits: usize) -> Option<Fields> {
    match bits {
        15 | 16 => Some(Fields::ARGB1555),
        24 => Some(Fields::BGR24),
        32 => Some(Fields::BGRA),
        _ => None,
    }
}

/// Whether attribute bits are alpha. The extension area has the last word, and the header is often wrong.
fn is_alpha(header: &Header, words: Fields, attributes: Option<u8>, is_set: bool) -> bool {
    match attributes {
        Some(STRAIGHT | PREMULTIPLIED) if header.attribute_bits() > 0 => true,
        Some(..STRAIGHT) => false,
        _ if words == Fields::BGRA => is_set || (header.attribute_bits() > 0 && header.kind & 3 != MAPPED),
        _ => is_set && header.attribute_bits() > 0,
    }
}

/// A colour map's entries, as 0xAARRGGBB.
pub fn palette(map: &[u8], fields: Fields) -> Vec<u32> {
    map.chunks_exact(fields.bytes).map(|entry| fields.color(le(entry, 0, entry.len()).unwrap_or(0) as u32)).collect()
}

/// Up to `wanted` bytes from packets of pixels of so many `bytes`, and the length of those packets.
fn expand(packets: &[u8], bytes: usize, wanted: usize) -> (Cow<'_, [u8]>, usize) {
    let (mut rows, mut at) = (Vec::new(), 0);
    while rows.len() < wanted
        && let Some(&head) = packets.get(at)
    {
        let count = usize::from(head & 0x7f) + 1;
        let (stored, repeats) = if head < 0x80 { (count * bytes, 1) } else { (bytes, count) };
        let data = &packets[at + 1..packets.len().min(at + 1 + stored)];
        (0..if data.len() == stored { repeats } else { 1 }).for_each(|_| rows.extend_from_slice(data));
        at += 1 + stored;
    }
    rows.truncate(wanted);
    (Cow::Owned(rows), at)
}
