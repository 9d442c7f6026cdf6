//! WebP's chunks.

use super::bytes::{le, le32, put, span};
use super::{ImageKind, Metadata, Native, exif};
use crate::pad::units::{Rect, Size};

/// In milliseconds.
pub const LONGEST_DELAY: usize = 0xff_ffff;

const HEADER_BYTES: usize = 12;
const FRAME_HEADER_BYTES: usize = 16;
/// The flags of the VP8X chunk.
const ANIMATED: u8 = 2;
const HAS_XMP: u8 = 4;
const HAS_EXIF: u8 = 8;
const HAS_ALPHA: u8 = 16;
const HAS_ICC: u8 = 32;

type Chunk<'a> = (&'a [u8], &'a [u8]);

/// Each chunk's kind and contents.
fn chunks(data: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let chunk = (span(data, at, 4)?, span(data, at + 8, le(data, at + 4, 4)?)?);
        at += stored_length(chunk);
        Some(chunk)
    })
}

fn stored_length((_, data): Chunk<'_>) -> usize {
    8 + data.len().next_multiple_of(2)
}

/// What follows the header, as far as both that and the file go.
fn body(file: &[u8]) -> Option<&[u8]> {
    file.get(HEADER_BYTES..file.len().min(8 + le(file, 4, 4)?))
}

fn append(out: &mut Vec<u8>, (kind, data): Chunk<'_>) -> Option<()> {
    [kind, &le32(data.len())?, data, &[0][..data.len() % 2]].iter().for_each(|part| out.extend_from_slice(part));
    Some(())
}

fn assemble<'a>(chunks: impl IntoIterator<Item = Chunk<'a>>) -> Option<Vec<u8>> {
    let mut out = b"RIFF\0\0\0\0WEBP".to_vec();
    chunks.into_iter().try_for_each(|chunk| append(&mut out, chunk))?;
    let length = le32(out.len() - 8)?;
    put(&mut out, 4, &length).map(|()| out)
}

fn le24(number: usize) -> [u8; 3] {
    [0, 8, 16].map(|shift| (number >> shift) as u8)
}

/// The contents of a VP8X chunk.
fn extended_header(flags: u8, size: Size) -> Vec<u8> {
    [&[flags, 0, 0, 0][..], &le24(size.width - 1), &le24(size.height - 1)].concat()
}

fn has_alpha((kind, data): Chunk<'_>) -> bool {
    kind == b"ALPH" || (kind == b"VP8L" && data.get(4).is_some_and(|bits| bits & 16 != 0))
}

fn is_picture(kind: &[u8]) -> bool {
    matches!(kind, b"VP8 " | b"VP8L" | b"ALPH")
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let body = body(file)?;
    for (kind, data) in chunks(body) {
        match kind {
            b"VP8 " | b"VP8X" | b"ALPH" => {}
            b"VP8L" => found.lossless_webp = true,
            // One lossless frame makes an animation so, as it would suffer in a lossy one.
            b"ANMF" => {
                for (kind, _) in chunks(data.get(FRAME_HEADER_BYTES..).unwrap_or_default()) {
                    found.lossless_webp |= kind == b"VP8L";
                    if !is_picture(kind) {
                        found.lose("chunks within WebP frames");
                    }
                }
            }
            b"ANIM" => {
                found.plays = le(data, 4, 2).map(|plays| plays as u32);
                // Its background colour is a hint, which browsers pass over.
                found.native.push(Native::new(None, kind, data));
            }
            b"ICCP" if found.icc.is_none() => found.icc = Some(data.to_vec()),
            b"EXIF" if found.exif.is_none() => found.exif = Some(exif::from_chunk(data)),
            b"XMP " if found.xmp.is_none() => found.xmp = Some(data.to_vec()),
            b"ICCP" | b"EXIF" | b"XMP " => found.lose("repeated WebP chunks"),
            b"C2PA" => found.lose("content credentials (JUMBF)"),
            _ => found.native.push(Native::new(Some("other WebP chunks"), kind, data)),
        }
    }
    let is_filler = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
    if !is_filler(file.get(8 + le(file, 4, 4)?..)?) {
        found.lose("data after the end of the image");
    }
    is_filler(body.get(chunks(body).map(stored_length).sum()..).unwrap_or_default()).then_some(())
}

/// `file` up to the last chunk that is all there. libwebp draws no frame of an animation whose end is cut.
pub fn whole_chunks(file: Vec<u8>) -> Vec<u8> {
    body(&file).and_then(|body| assemble(chunks(body))).unwrap_or(file)
}

pub fn write(file: &[u8], from: &mut Metadata, size: Size) -> Option<Vec<u8>> {
    let own: Vec<_> = chunks(file.get(HEADER_BYTES..)?).collect();
    let find = |wanted: &[u8]| own.iter().find(|&&(kind, _)| kind == wanted).map(|&(_, data)| data);
    let (icc, exif, xmp) = (from.icc.take(), from.exif.take(), from.xmp.take());
    let (animation, native): (Vec<_>, Vec<_>) =
        from.take_native(ImageKind::Webp).into_iter().partition(|chunk| chunk.id == b"ANIM");
    let [icc, exif, xmp] = [(b"ICCP", &icc), (b"EXIF", &exif), (b"XMP ", &xmp)]
        .map(|(kind, ours)| ours.as_deref().or(find(kind)).map(|data| (&kind[..], data)));
    let picture = own.iter().filter_map(|&(kind, data)| match kind {
        b"VP8X" | b"ICCP" | b"EXIF" | b"XMP " => None,
        b"ANIM" => Some((kind, animation.first().map_or(data, |chunk| &chunk.data[..]))),
        _ => Some((kind, data)),
    });
    let native = native.iter().map(|chunk| (&chunk.id[..], &chunk.data[..]));
    let mut all: Vec<_> = icc.into_iter().chain(picture).chain(exif).chain(xmp).chain(native).collect();

    let alpha = own.iter().copied().any(has_alpha);
    let features = [(icc.is_some(), HAS_ICC), (alpha, HAS_ALPHA), (exif.is_some(), HAS_EXIF), (xmp.is_some(), HAS_XMP)];
    let flags = find(b"VP8X").and_then(|data| data.first().copied()).unwrap_or(0);
    let flags = features.into_iter().fold(flags, |flags, (present, bit)| if present { flags | bit } else { flags });
    let extended = extended_header(flags, size);
    if all.len() > 1 {
        all.insert(0, (b"VP8X", &extended));
    }
    assemble(all)
}

/// The chunks of an animation that is being put together from stills.
pub struct AnimationFile {
    size: Size,
    plays: u16,
    has_alpha: bool,
    frames: Vec<Vec<u8>>,
}

impl AnimationFile {
    /// It `plays` so often, with 0 for ever.
    pub fn new(size: Size, plays: u32) -> AnimationFile {
        AnimationFile { size, plays: plays.min(0xffff) as u16, has_alpha: false, frames: Vec::new() }
    }

    /// Adds the file `still` as a frame that replaces `rect` of the canvas, or `blends` with it, for `delay` milliseconds.
    pub fn push(&mut self, still: &[u8], rect: Rect, delay: usize, blends: bool) -> Option<()> {
        let numbers = [rect.x / 2, rect.y / 2, rect.size.width - 1, rect.size.height - 1, delay.min(LONGEST_DELAY)];
        let mut frame = [numbers.map(le24).as_flattened(), &[if blends { 0 } else { 2 }]].concat();
        for chunk in chunks(body(still)?).filter(|(kind, _)| is_picture(kind)) {
            self.has_alpha |= has_alpha(chunk);
            append(&mut frame, chunk)?;
        }
        self.frames.push(frame);
        Some(())
    }

    /// `None` if it is too large.
    pub fn finish(self) -> Option<Vec<u8>> {
        let extended = extended_header(ANIMATED | if self.has_alpha { HAS_ALPHA } else { 0 }, self.size);
        let white_and_plays = [&[0xff; 4][..], &self.plays.to_le_bytes()].concat();
        let head: [Chunk<'_>; 2] = [(b"VP8X", &extended), (b"ANIM", &white_and_plays)];
        assemble(head.into_iter().chain(self.frames.iter().map(|frame| (&b"ANMF"[..], &frame[..]))))
    }
}
