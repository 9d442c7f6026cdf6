//! Sorts a file's chunks into its pictures. The crate gives up on flaws that browsers pass over.

use anyhow::{Context, Result};
use png::{BlendOp, ColorType, DisposeOp};

use super::header::{Header, format_of};
use crate::diagnostics::coded;
use crate::formats::packed::FULL_RANGE;
use crate::formats::still::{self, BROKEN_HEADER, NO_PIXELS};
use crate::metadata::bytes::be;
use crate::metadata::png::chunks;
use crate::pad::color::ColorTags;
use crate::pad::units::{Rect, Size};
use crate::pixels::palette::{ENTRIES, OPAQUE};

pub struct Parsed {
    pub header: Header,
    /// The compressed picture of the IDAT chunks, unless that is the first of the frames.
    pub image: Vec<u8>,
    pub frames: Vec<Subframe>,
    /// Whether it has frames but does not say that it is an animation.
    pub has_stray_frames: bool,
    pub is_cut: bool,
    pub fault: Option<&'static str>,
}

/// What an animation draws next.
pub struct Subframe {
    pub rect: Rect,
    /// A fraction of a second, in two 16-bit numbers.
    pub delay: [u8; 4],
    pub dispose: DisposeOp,
    pub blend: BlendOp,
    pub data: Vec<u8>,
}

pub fn parse(file: &[u8]) -> Result<Parsed> {
    let first = chunks(file).next().filter(|chunk| chunk.kind == b"IHDR").context(BROKEN_HEADER)?;
    let &[.., bits, color, 0, 0, interlace @ (0 | 1)] = first.data.first_chunk::<13>().context(BROKEN_HEADER)? else {
        anyhow::bail!(BROKEN_HEADER);
    };
    let side = |at| be(first.data, at, 4).unwrap_or(0);
    let (color, bits) = (ColorType::from_u8(color).context(BROKEN_HEADER)?, usize::from(bits));
    let is_packed = matches!(bits, 1 | 2 | 4) && color.samples() == 1;
    format_of(color, if is_packed { 8 } else { bits })?;
    let size = still::checked_size(Size::new(side(0), side(4)))?;
    let mut header = Header {
        size,
        color,
        bits,
        interlaced: interlace == 1,
        palette: Vec::new(),
        key: Vec::new(),
        tags: FULL_RANGE,
    };

    let (mut image, mut frames, mut fault) = (Vec::new(), Vec::<Subframe>::new(), None);
    let (mut stated, mut sequence, mut alphas) = (0, 0, &[][..]);
    let (mut has_image, mut has_stray_frames, mut is_cut) = (false, false, true);
    for chunk in chunks(file).skip(1) {
        let data = chunk.data;
        if stated > 0 && matches!(chunk.kind, b"fcTL" | b"fdAT") {
            fault = fault.or((be(data, 0, 4) != Some(sequence)).then_some("frames are missing or out of order"));
            sequence += 1;
        }
        match chunk.kind {
            b"IEND" => is_cut = false,
            b"PLTE" if color == ColorType::Indexed => {
                let entry = |&[red, green, blue]: &[u8; 3]| u32::from_be_bytes([0xff, red, green, blue]);
                header.palette = data.as_chunks().0.iter().take(ENTRIES).map(entry).collect();
            }
            b"tRNS" => alphas = data,
            b"cICP" if let &[primaries, transfer, 0, range] = data => {
                let full_range = Some(range != 0 || color == ColorType::Indexed);
                let (primaries, transfer) = (primaries.into(), transfer.into());
                if ![primaries, transfer].iter().any(|code| matches!(code, 0 | 3)) {
                    header.tags = ColorTags { primaries, transfer, full_range, ..ColorTags::NONE };
                }
            }
            b"acTL" if !has_image => stated = be(data, 0, 4).unwrap_or(0),
            b"fcTL" | b"fdAT" if stated == 0 => has_stray_frames |= chunk.kind == b"fdAT",
            b"fcTL" => match subframe(data, size).filter(|frame| has_image || frame.rect.size == size) {
                Some(frame) => frames.push(frame),
                None => {
                    fault = Some("a frame does not lie within the picture");
                    stated = 0;
                }
            },
            b"fdAT" if let Some(frame) = frames.last_mut() => frame.data.extend(data.get(4..).unwrap_or_default()),
            b"IDAT" => {
                let is_frame = frames.len() == 1 && image.is_empty();
                (if is_frame { &mut frames[0].data } else { &mut image }).extend_from_slice(data);
                has_image = true;
            }
            b"IHDR" | b"PLTE" => {}
            kind if kind[0].is_ascii_uppercase() && kind.is_ascii() && chunk.is_sound() && !has_image => {
                let kind = kind.escape_ascii();
                return Err(coded!(
                    Unsupported,
                    "it needs a reader that knows its {kind} chunk; save it as a plain PNG"
                ));
            }
            _ => {}
        }
    }
    frames.retain(|frame| !frame.data.is_empty());
    fault = fault.or((frames.len() < stated).then_some("it has fewer frames than it states"));
    anyhow::ensure!(has_image, NO_PIXELS);
    match color {
        ColorType::Indexed => {
            anyhow::ensure!(!header.palette.is_empty(), "it has no palette; check that the file is whole");
            header.palette.truncate(1 << bits);
            let entries = header.palette.iter_mut().zip(alphas);
            entries.for_each(|(entry, &alpha)| *entry = *entry & !OPAQUE | u32::from(alpha) << 24);
        }
        ColorType::Grayscale | ColorType::Rgb if let Some(key) = alphas.get(..2 * color.samples()) => {
            let sample = |&bytes| u16::from_be_bytes(bytes) & u16::MAX >> (16 - bits);
            header.key = key.as_chunks().0.iter().map(sample).collect();
        }
        _ => {}
    }
    Ok(Parsed { header, image, frames, has_stray_frames, is_cut, fault })
}

/// Reads an fcTL chunk, unless its frame leaves the `canvas`.
fn subframe(control: &[u8], canvas: Size) -> Option<Subframe> {
    let [width, height, x, y] = [4, 8, 12, 16].map(|at| be(control, at, 4).unwrap_or(0));
    let &[a, b, c, d, dispose, blend] = control.get(20..)? else { return None };
    let (dispose, blend) = (DisposeOp::from_u8(dispose)?, BlendOp::from_u8(blend)?);
    let rect = Rect { x, y, size: Size::new(width, height) };
    (width > 0 && height > 0 && Size::new(x + width, y + height).fits_in(canvas)).then(|| Subframe {
        rect,
        delay: [a, b, c, d],
        dispose,
        blend,
        data: Vec::new(),
    })
}
