//! WebP's chunks.

use super::bytes::{le, le32, put, span};
use super::{ImageKind, Metadata, Native, exif};
use crate::pad::units::Size;

const HEADER_BYTES: usize = 12;
const FRAME_HEADER_BYTES: usize = 16;

/// Each chunk's kind and contents.
fn chunks(data: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let chunk = (span(data, at, 4)?, span(data, at + 8, le(data, at + 4, 4)?)?);
        at += 8 + chunk.1.len().next_multiple_of(2);
        Some(chunk)
    })
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let whole = span(file, 8, le(file, 4, 4)?);
    let (mut lossless, mut lossy) = (false, false);
    let mut note = |kind: &[u8]| (lossless, lossy) = (lossless || kind == b"VP8L", lossy || kind == b"VP8 ");
    for (kind, data) in chunks(whole.and_then(|whole| whole.get(4..)).or(file.get(HEADER_BYTES..))?) {
        match kind {
            b"VP8 " | b"VP8L" | b"VP8X" | b"ALPH" => note(kind),
            b"ANMF" => chunks(data.get(FRAME_HEADER_BYTES..).unwrap_or_default()).for_each(|(kind, _)| note(kind)),
            b"ANIM" => found.plays = le(data, 4, 2).map(|plays| plays as u32),
            b"ICCP" => found.icc = Some(data.to_vec()),
            b"EXIF" => found.exif = Some(exif::from_chunk(data)),
            b"XMP " => found.xmp = Some(data.to_vec()),
            b"C2PA" => found.lose("content credentials (JUMBF)"),
            _ => found.native.push(Native::new(Some("other WebP chunks"), kind, data)),
        }
    }
    found.lossless_webp = lossless && !lossy;
    whole.map(drop)
}

pub fn write(file: &[u8], from: &mut Metadata, size: Size) -> Option<Vec<u8>> {
    let own: Vec<_> = chunks(file.get(HEADER_BYTES..)?).collect();
    let find = |wanted: &[u8]| own.iter().find(|&&(kind, _)| kind == wanted).map(|&(_, data)| data);
    let (icc, exif, xmp, native) =
        (from.icc.take(), from.exif.take(), from.xmp.take(), from.take_native(ImageKind::Webp));
    let [icc, exif, xmp] = [(b"ICCP", &icc), (b"EXIF", &exif), (b"XMP ", &xmp)]
        .map(|(kind, ours)| ours.as_deref().or(find(kind)).map(|data| (&kind[..], data)));
    let picture = own.iter().copied().filter(|(kind, _)| !matches!(*kind, b"VP8X" | b"ICCP" | b"EXIF" | b"XMP "));
    let native = native.iter().map(|chunk| (&chunk.id[..], &chunk.data[..]));
    let mut all: Vec<_> = icc.into_iter().chain(picture).chain(exif).chain(xmp).chain(native).collect();

    let alpha =
        find(b"ALPH").is_some() || find(b"VP8L").and_then(|data| data.get(4)).is_some_and(|bits| bits & 16 != 0);
    let features = [(icc.is_some(), 32), (alpha, 16), (exif.is_some(), 8), (xmp.is_some(), 4)];
    let flags = find(b"VP8X").and_then(|data| data.first().copied()).unwrap_or(0);
    let flags = features.into_iter().fold(flags, |flags, (present, bit)| if present { flags | bit } else { flags });
    let extended = [&[flags, 0, 0, 0], &le32(size.width - 1)?[..3], &le32(size.height - 1)?[..3]].concat();
    if all.len() > 1 {
        all.insert(0, (b"VP8X", &extended));
    }

    let mut out = file[..HEADER_BYTES].to_vec();
    for (kind, data) in all {
        [kind, &le32(data.len())?, data, &[0][..data.len() % 2]].iter().for_each(|part| out.extend_from_slice(part));
    }
    let length = le32(out.len() - 8)?;
    put(&mut out, 4, &length).map(|()| out)
}
