//! The chunks of PNG and APNG.

mod mend;

pub use mend::follow;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::bytes::{be, span, split_at_nul};
use super::{Density, ImageKind, Metadata, Native, Text, Unit, exif, plain};

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
const XMP_KEYWORD: &str = "XML:com.adobe.xmp";
/// The chunks that say what the colours mean. They come before the palette.
pub const COLOR: [&[u8]; 9] = [b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"mDCV", b"cLLI", b"mDCv", b"cLLi"];
/// The other chunks that are about the samples and their place.
pub const OF_SAMPLES: [&[u8]; 5] = [b"sBIT", b"bKGD", b"hIST", b"oFFs", b"PLTE"];
/// The colour type of a picture with a palette. The others have a bit for colour, 2, and one for alpha, 4.
const INDEXED: u8 = 3;
/// The most that all of a file's compressed chunks may grow to.
const INFLATED_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub kind: &'a [u8; 4],
    pub data: &'a [u8],
    /// With its length and its checksum, as far as the file has them.
    whole: &'a [u8],
}

impl Chunk<'_> {
    fn is_cut(&self) -> bool {
        self.whole.len() < self.data.len() + 12
    }

    /// Whether it is all there, and has the right checksum.
    pub fn is_sound(&self) -> bool {
        let (checked, sum) = self.whole[4..].split_at(4 + self.data.len());
        crc32fast::hash(checked).to_be_bytes() == sum
    }
}

/// The chunks up to the one that ends the picture. The last may be cut short.
pub fn chunks(file: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let mut rest = file.get(SIGNATURE.len()..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, kind) = (be(rest, 0, 4)?, rest[4..].first_chunk()?);
        let (whole, after) = rest.split_at(rest.len().min(length + 12));
        rest = if kind == b"IEND" { &[] } else { after };
        Some(Chunk { kind, data: &whole[8..whole.len().min(8 + length)], whole })
    })
}

/// Appends a chunk of less than 2 GiB.
pub fn push_chunk(file: &mut Vec<u8>, kind: &[u8], data: &[u8]) {
    file.extend((data.len() as u32).to_be_bytes());
    let start = file.len();
    file.extend_from_slice(kind);
    file.extend_from_slice(data);
    file.extend(crc32fast::hash(&file[start..]).to_be_bytes());
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let mut budget = INFLATED_BYTES;
    let mut inflate = |data: &[u8]| {
        let result = decompress_to_vec_zlib_with_limit(data, budget);
        budget = budget.saturating_sub(result.as_ref().map_or_else(|error| error.output.len(), Vec::len));
        result.ok()
    };
    let has_profile = chunks(file).any(|chunk| matches!(chunk.kind, b"iCCP" | b"sRGB"));
    let (mut end, mut palette) = (SIGNATURE.len(), &[][..]);
    for chunk in chunks(file) {
        let (Chunk { kind, data, whole }, [depth, color]) = (chunk, found.png_samples);
        let mut keep = |name| found.native.push(Native::new(name, kind, data));
        end += whole.len();
        match kind {
            _ if chunk.is_cut() => return None,
            b"IEND" => {
                plain::note_trailing(&file[end..], found);
                return Some(());
            }
            b"PLTE" if color != INDEXED => keep(Some("suggested palette")),
            b"IHDR" | b"acTL" | b"PLTE" | b"tRNS" | b"IDAT" | b"fcTL" | b"fdAT" => {
                found.corrupt |= !chunk.is_sound();
                match kind {
                    b"IHDR" => found.png_samples = samples(data)?,
                    b"acTL" => found.plays = be(data, 4, 4).map(|plays| plays as u32),
                    b"PLTE" => palette = data,
                    _ => {}
                }
            }
            _ if !chunk.is_sound() => found.lose("damaged PNG chunks"),
            // Apple's index into the picture.
            b"iDOT" => {}
            b"eXIf" if found.exif.is_some() => found.lose("repeated PNG chunks"),
            b"iCCP" if found.icc.is_some() => found.lose("repeated PNG chunks"),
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
                Some(text) if text.keyword == XMP_KEYWORD && found.xmp.is_some() => found.lose("repeated PNG chunks"),
                Some(text) if text.keyword == XMP_KEYWORD => found.xmp = Some(text.value),
                Some(text) => found.texts.push(text),
                None => found.lose("damaged PNG text"),
            },
            b"sRGB" | b"orNT" => keep(None),
            b"sBIT" => {
                let whole = if color == INDEXED { 8 } else { depth };
                keep(data.iter().any(|&bits| bits < whole).then_some("significant bits"));
            }
            b"hIST" => keep(Some("palette histogram")),
            b"oFFs" => keep(data.iter().take(8).any(|&byte| byte != 0).then_some("position on the page")),
            b"gAMA" | b"cHRM" if has_profile || is_srgb(data) => keep(None),
            b"gAMA" => keep(Some("gamma")),
            b"cHRM" => keep(Some("chromaticities")),
            b"cICP" => keep((!data.starts_with(&[1, 13])).then_some("colour tags (cICP)")),
            _ if COLOR.contains(&&kind[..]) => keep(Some("HDR light levels")),
            b"tIME" => keep(Some("modification time")),
            b"bKGD" => {
                // An index is kept with its colour, since the output may have another palette, or none.
                let entry = be(data, 0, 1).filter(|_| color == INDEXED).and_then(|index| span(palette, 3 * index, 3));
                let data = [data, entry.unwrap_or_default()].concat();
                found.native.push(Native::new(Some("background colour"), kind, &data));
            }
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
fn take_chunks(from: &mut Metadata, samples: [u8; 2], palette: &[u8]) -> Vec<(Vec<u8>, Vec<u8>)> {
    let (mut chunks, mut profile) = (Vec::new(), None);
    for chunk in from.take_native(ImageKind::Png) {
        let mended = match &chunk.id[..] {
            b"iCCP" => {
                profile = Some(chunk.data);
                continue;
            }
            b"sBIT" => mend::significant_bits(&chunk.data, from.png_samples, samples),
            b"bKGD" => mend::background(&chunk.data, from.png_samples, samples, palette),
            b"PLTE" if samples[1] & INDEXED != 2 => None,
            b"hIST" => None,
            _ => Some(chunk.data.clone()),
        };
        match mended {
            Some(data) => chunks.push((chunk.id, data)),
            None => from.native.push(chunk),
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
    let (header, body) = own.split_first().filter(|_| own.last().is_some_and(|chunk| chunk.kind == b"IEND"))?;
    let (before, frames) = body.split_at(body.iter().position(|chunk| matches!(chunk.kind, b"IDAT" | b"fcTL"))?);
    let palette = before.iter().find(|chunk| chunk.kind == b"PLTE").map_or(&[][..], |chunk| chunk.data);
    let ours = take_chunks(from, samples(header.data)?, palette);
    let has = |wanted: &[u8]| ours.iter().any(|(kind, _)| kind == wanted);
    let is_replaced = |kind: &[u8], data: &[u8]| match kind {
        _ if from.format == Some(ImageKind::Png) && COLOR.contains(&kind) => true,
        b"sRGB" | b"gAMA" | b"cHRM" => has(b"iCCP"),
        b"pHYs" if density(data).is_none() => true,
        _ => has(kind) && !matches!(kind, b"tEXt" | b"zTXt" | b"iTXt"),
    };
    let copy = |out: &mut Vec<u8>, chunks: &[Chunk<'_>]| {
        let kept = chunks.iter().filter(|chunk| !is_replaced(chunk.kind, chunk.data));
        kept.for_each(|chunk| out.extend_from_slice(chunk.whole));
    };
    let stage_of = |kind: &[u8]| match kind {
        _ if COLOR.contains(&kind) || kind == b"sBIT" => 0,
        b"PLTE" => 1,
        _ => 2,
    };
    let add = |out: &mut Vec<u8>, stage| {
        let mut due = ours.iter().filter(|(kind, _)| stage_of(kind) == stage);
        due.try_for_each(|(kind, data)| i32::try_from(data.len()).ok().map(|_| push_chunk(out, kind, data)))
    };
    let mut out = [SIGNATURE, header.whole].concat();
    add(&mut out, 0)?;
    add(&mut out, 1)?;
    copy(&mut out, before);
    add(&mut out, 2)?;
    copy(&mut out, frames);
    Some(out)
}
