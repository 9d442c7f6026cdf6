//! PNG and APNG. The `png` crate filters and compresses, and the pixel formats are FFmpeg's.

mod animate;
mod compose;
mod decode;
mod encode;
mod header;
mod parse;

use std::sync::Arc;

use anyhow::Result;
use header::Header;
use parse::Parsed;

use super::image::{Commission, ImageEncoder, OnePicture};
use super::packed::{self, Decoded};
use super::video::Ffmpeg;
use super::{Decoding, InputFormat, Probed, still};
use crate::decide::Timing;
use crate::decide::images::png::AS_ASKED;
use crate::diagnostics::{Warnings, coded};
use crate::ffmpeg::{self, Picture};
use crate::io::Input;
use crate::metadata::bytes::be;
use crate::metadata::png::{SIGNATURE, chunks, follow, push_chunk};
use crate::metadata::{ImageKind, Metadata};
use crate::pad::color::{ColorTags, Transfer};
use crate::pad::units::Size;

pub struct Png;

/// What the writers keep of a PNG or an APNG.
struct Original {
    header: Header,
    /// Each frame's delay, as it is stored.
    delays: Vec<[u8; 4]>,
}

impl InputFormat for Png {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        head.starts_with(SIGNATURE)
    }

    fn probe(&self, mut input: Input, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
        let head = input.peek(SIGNATURE.len() + 16)?;
        if head.get(12..16) == Some(b"CgBI") {
            return Err(coded!(
                Unsupported,
                "it is Apple's CgBI, which only looks like a PNG; convert it with pngcrush -revert-iphone-optimizations"
            ));
        }
        let size = be(&head, 16, 4).zip(be(&head, 20, 4)).map(|(width, height)| Size::new(width, height));
        // A pipe may hold many, which are then an animation. FFmpeg gives a single one back as a file.
        if input.length().is_none() && size.map(still::checked_size).transpose()?.and_then(ffmpeg::excess).is_none() {
            return Ffmpeg.probe(input, decoding, warnings);
        }
        let (file, bytes) = still::load(input)?;
        let (mut metadata, mut parsed) = (Metadata::read(&bytes), parse::parse(&bytes)?);
        let background = chunks(&bytes).find(|chunk| chunk.kind == b"bKGD").and_then(|chunk| be(chunk.data, 0, 1));
        drop(bytes);
        if !parsed.frames.is_empty() {
            return compose::probed(parsed, metadata, file);
        }
        metadata.plays = None;
        if parsed.has_stray_frames {
            metadata.lose("animation frames that no viewer plays");
        }
        let decoded = decode_still(&mut parsed, background)?;
        let original = Arc::new(Original { header: parsed.header, delays: Vec::new() });
        decoded.probed(["png_pipe", "png"], metadata, file, original)
    }
}

/// `background` is a palette's entry that is spoken for.
fn decode_still(parsed: &mut Parsed, background: Option<usize>) -> Result<Decoded> {
    let (picture, fault) = decode::decode(&parsed.header, std::mem::take(&mut parsed.image), parsed.is_cut, false)?;
    let Header { palette, .. } = &mut parsed.header;
    let decoded = Decoded::new(picture, fault.or(parsed.fault.map(String::from)));
    Ok(if palette.is_empty() { decoded } else { decoded.indexed(palette, background) })
}

/// The picture of a still as far as it goes, and why it goes no further.
#[cfg(test)]
pub fn decode(file: &[u8]) -> Result<(Picture, Option<String>)> {
    decode_still(&mut parse::parse(file)?, None).map(|decoded| (decoded.picture, decoded.fault))
}

/// `picture` as a file with no metadata.
#[cfg(test)]
pub fn encode(picture: &Picture) -> Result<Vec<u8>> {
    let header = Header::plain(picture)?;
    let mut file = header.start(&[]);
    encode::finish(&mut file, &header, picture).map(|()| file)
}

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let (original, metadata) = (commission.structure::<Original>(), &commission.source.metadata);
    if commission.container.rules.timing == Timing::Animation {
        return animate::encoder(commission, original);
    }
    let is_as_asked = commission.tuning().options.iter().any(|(key, _)| key == AS_ASKED);
    let (tags, has_profile) = (commission.plan.encoding.tags, metadata.icc().is_some());
    let is_foreign = metadata.format != Some(ImageKind::Png);
    Ok(OnePicture::boxed(move |to, rest, warnings| {
        let mut header = Header::plain(to.canvas)?;
        header.interlaced = original.as_ref().is_some_and(|original| original.header.interlaced);
        if !is_as_asked {
            header.narrow(to.canvas, original.as_ref().map(|original| &original.header), has_profile);
        }
        let mut more = Vec::new();
        if let Some(codes) = color_codes(tags, has_profile).filter(|_| is_foreign) {
            push_chunk(&mut more, b"cICP", &codes);
        }
        follow(rest, to, warnings);
        let mut file = header.start(&more);
        if to.canvas.palette.is_some() && rest.native.extract_if(.., |chunk| chunk.id == b"hIST").count() > 0 {
            push_chunk(&mut file, b"hIST", &histogram(to.canvas, header.palette.len()));
        }
        encode::finish(&mut file, &header, to.canvas)?;
        rest.embed(to, file)
    }))
}

/// The contents of a cICP chunk, for colours that are not sRGB's and that no profile describes.
fn color_codes(tags: ColorTags, has_profile: bool) -> Option<[u8; 4]> {
    let transfer = Transfer::from_code(tags.transfer)?;
    (tags.has_wide_gamut() && (transfer.is_hdr() || !has_profile)).then_some([
        tags.primaries as u8,
        tags.transfer as u8,
        0,
        u8::from(tags.full_range != Some(false)),
    ])
}

/// How often each entry is used, scaled to 16 bits. Only an unused one may have 0.
fn histogram(canvas: &Picture, entries: usize) -> Vec<u8> {
    let counts = &packed::census(canvas)[..entries];
    let most = counts.iter().copied().fold(0xffff, usize::max);
    counts.iter().flat_map(|count| ((count * 0xffff).div_ceil(most) as u16).to_be_bytes()).collect()
}
