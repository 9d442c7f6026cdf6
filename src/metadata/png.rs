//! The chunks of PNG and APNG.

use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::bytes::{be, span, split_at_nul};
use super::{Density, ImageKind, Metadata, Native, Text, Unit, exif};

const SIGNATURE_BYTES: usize = 8;
const XMP_KEYWORD: &str = "XML:com.adobe.xmp";
/// The chunks that say what the colours mean. They come before the palette.
const COLOR: [&[u8]; 9] = [b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"mDCV", b"cLLI", b"mDCv", b"cLLi"];
/// The most that all of a file's compressed chunks may grow to.
const INFLATED_BYTES: usize = 64 << 20;

/// Each chunk's kind and contents, and the whole of it.
fn chunks(file: &[u8]) -> impl Iterator<Item = (&[u8], &[u8], &[u8])> {
    let mut at = SIGNATURE_BYTES;
    std::iter::from_fn(move || {
        let whole = span(file, at, be(file, at, 4)?.checked_add(12)?)?;
        at += whole.len();
        Some((&whole[4..8], &whole[8..whole.len() - 4], whole))
    })
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let mut budget = INFLATED_BYTES;
    let mut inflate = |data: &[u8]| {
        let result = decompress_to_vec_zlib_with_limit(data, budget);
        budget = budget.saturating_sub(result.as_ref().map_or_else(|error| error.output.len(), Vec::len));
        result.ok()
    };
    let has_profile = chunks(file).any(|(kind, ..)| kind == b"iCCP" || kind == b"sRGB");
    for (kind, data, whole) in chunks(file) {
        let mut keep = |name| found.native.push(Native::new(name, kind, data));
        match kind {
            b"IEND" => return Some(()),
            b"IHDR" => found.png_samples = samples(data)?,
            b"acTL" => found.plays = be(data, 4, 4).map(|plays| plays as u32),
            b"PLTE" | b"tRNS" | b"IDAT" | b"fcTL" | b"fdAT" => {
                let (checked, sum) = whole[4..].split_at(whole.len() - 8);
                found.corrupt |= crc32fast::hash(checked).to_be_bytes() != sum;
            }
            // Apple's index into the picture.
            b"iDOT" => {}
            b"eXIf" => found.exif = Some(exif::from_chunk(data)),
            b"pHYs" => found.density = density(data),
            b"iCCP" => match split_at_nul(data).and_then(|(_, rest)| inflate(rest.get(1..)?)) {
                Some(profile) => {
                    found.native.push(Native::new(None, kind, data));
                    found.icc = Some(profile);
                }
                None => found.lose("damaged ICC profile"),
            },
            b"tEXt" | b"zTXt" | b"iTXt" => match text(kind, data, &mut inflate) {
                Some(text) if text.keyword == XMP_KEYWORD => found.xmp = Some(text.value),
                Some(text) => found.texts.push(text),
                None => found.lose("damaged PNG text"),
            },
            b"sRGB" | b"sBIT" => keep(None),
            b"gAMA" | b"cHRM" if has_profile || is_srgb(data) => keep(None),
            b"gAMA" => keep(Some("gamma")),
            b"cHRM" => keep(Some("chromaticities")),
            b"cICP" => keep((!data.starts_with(&[1, 13])).then_some("colour tags (cICP)")),
            _ if COLOR.contains(&kind) => keep(Some("HDR light levels")),
            b"tIME" => keep(Some("modification time")),
            b"bKGD" => keep(Some("background colour")),
            b"caBX" => found.lose("content credentials (JUMBF)"),
            b"sPLT" | b"pCAL" | b"sCAL" => keep(Some("other PNG chunks")),
            // The case of the last letter says whether a chunk holds good when the pixels change.
            _ if kind[3].is_ascii_lowercase() => keep(Some("other PNG chunks")),
            _ => found.lose("PNG chunks that depend on the old pixels"),
        }
    }
    None
}

/// The bit depth and the colour type in a header.
fn samples(header: &[u8]) -> Option<[u8; 2]> {
    span(header, 8, 2)?.try_into().ok()
}

/// Whether a gAMA or cHRM chunk has sRGB's figures.
fn is_srgb(data: &[u8]) -> bool {
    let srgb: &[u32] =
        if data.len() == 4 { &[45455] } else { &[31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000] };
    data.as_chunks().0.iter().zip(srgb).all(|(&bytes, &figure)| u32::from_be_bytes(bytes).abs_diff(figure) < 100)
}

fn density(data: &[u8]) -> Option<Density> {
    let (x, y) = (be(data, 0, 4)?, be(data, 4, 4)?);
    if *data.get(8)? == 1 { Density::from_metres(x, y) } else { Density::new(x as f64, y as f64, Unit::None) }
}

fn text(kind: &[u8], data: &[u8], mut inflate: impl FnMut(&[u8]) -> Option<Vec<u8>>) -> Option<Text> {
    let latin1 = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect::<String>();
    // Many programs put UTF-8 where Latin-1 belongs.
    let utf8 = |bytes: Vec<u8>| if str::from_utf8(&bytes).is_ok() { bytes } else { latin1(&bytes).into_bytes() };
    let (keyword, rest) = split_at_nul(data)?;
    let value = match kind {
        b"tEXt" => utf8(rest.to_vec()),
        b"zTXt" => utf8(inflate(rest.get(1..)?)?),
        _ => {
            let (_language, after) = split_at_nul(rest.get(2..)?)?;
            let (_translated_keyword, value) = split_at_nul(after)?;
            if rest[0] == 0 { value.to_vec() } else { inflate(value)? }
        }
    };
    Some(Text { keyword: latin1(keyword), value, chunk: Some((kind.to_vec(), data.to_vec())) })
}

fn text_chunk(keyword: &str, value: &[u8], plain: bool) -> (Vec<u8>, Vec<u8>) {
    let (kind, gap) = if plain { (b"tEXt", 1) } else { (b"iTXt", 5) };
    (kind.to_vec(), [keyword.as_bytes(), &[0; 5][..gap], value].concat())
}

/// Takes out of `from` what a PNG with these `samples` can hold, as the kinds and contents of chunks.
fn take_chunks(from: &mut Metadata, samples: [u8; 2], palette: usize) -> Vec<(Vec<u8>, Vec<u8>)> {
    let (mut chunks, mut profile, [depth, color]) = (Vec::new(), None, from.png_samples);
    for chunk in from.take_native(ImageKind::Png) {
        // These two are written in the terms of the samples. Bit 2 of the colour type is alpha.
        let fits = match &chunk.id[..] {
            b"sBIT" => samples == from.png_samples,
            b"bKGD" if color == 3 => samples[1] == 3 && be(&chunk.data, 0, 1).is_some_and(|index| index < palette),
            b"bKGD" => (depth, color & 3) == (samples[0], samples[1] & 3),
            _ => true,
        };
        match &chunk.id[..] {
            b"iCCP" => profile = Some(chunk.data),
            _ if fits => chunks.push((chunk.id, chunk.data)),
            _ => from.native.push(chunk),
        }
    }
    if let Some(icc) = from.icc.take() {
        let data = profile.unwrap_or_else(|| [&b"ICC profile\0\0"[..], &compress_to_vec_zlib(&icc, 6)].concat());
        chunks.push((b"iCCP".into(), data));
    }
    if let Some(density) = from.density.take() {
        let ([x, y], unit) = (density.per_metre().map(u32::to_be_bytes), u8::from(density.unit != Unit::None));
        chunks.push((b"pHYs".into(), [&x[..], &y, &[unit]].concat()));
    }
    chunks.extend(from.exif.take().map(|exif| (b"eXIf".into(), exif)));
    chunks.extend(from.xmp.take().map(|xmp| text_chunk(XMP_KEYWORD, &xmp, false)));
    for Text { keyword, mut value, chunk } in from.texts.drain(..) {
        value.retain(|&byte| byte != 0);
        let plain = value.is_ascii() || str::from_utf8(&value).is_err();
        chunks.push(chunk.unwrap_or_else(|| text_chunk(&keyword, &value, plain)));
    }
    chunks
}

pub fn write(file: &[u8], from: &mut Metadata) -> Option<Vec<u8>> {
    let own: Vec<_> = chunks(file).collect();
    let (header, body) = own.split_first().filter(|_| own.last().is_some_and(|&(kind, ..)| kind == b"IEND"))?;
    let (before, frames) = body.split_at(body.iter().position(|&(kind, ..)| kind == b"IDAT" || kind == b"fcTL")?);
    let palette = before.iter().find(|&&(kind, ..)| kind == b"PLTE").map_or(0, |(_, data, _)| data.len() / 3);
    let ours = take_chunks(from, samples(header.1)?, palette);
    let has = |wanted: &[u8]| ours.iter().any(|(kind, _)| kind == wanted);
    let is_replaced = |kind: &[u8], data: &[u8]| match kind {
        _ if from.format == Some(ImageKind::Png) && COLOR.contains(&kind) => true,
        b"sRGB" | b"gAMA" | b"cHRM" => has(b"iCCP"),
        b"pHYs" if density(data).is_none() => true,
        _ => has(kind) && !matches!(kind, b"tEXt" | b"zTXt" | b"iTXt"),
    };
    let copy = |out: &mut Vec<u8>, chunks: &[(&[u8], &[u8], &[u8])]| {
        let kept = chunks.iter().filter(|(kind, data, _)| !is_replaced(kind, data));
        kept.for_each(|(.., whole)| out.extend_from_slice(whole));
    };
    let add = |out: &mut Vec<u8>, early: bool| {
        for (kind, data) in ours.iter().filter(|(kind, _)| early == (COLOR.contains(&&kind[..]) || kind == b"sBIT")) {
            let body = [&kind[..], data].concat();
            out.extend(i32::try_from(data.len()).ok()?.to_be_bytes());
            out.extend_from_slice(&body);
            out.extend(crc32fast::hash(&body).to_be_bytes());
        }
        Some(())
    };
    let mut out = [&file[..SIGNATURE_BYTES], header.2].concat();
    add(&mut out, true)?;
    copy(&mut out, before);
    add(&mut out, false)?;
    copy(&mut out, frames);
    Some(out)
}
