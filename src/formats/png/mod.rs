//! PNG through the `png` crate, for the sizes between FFmpeg's limit and ours. The pixel formats are FFmpeg's.

use std::io::{Cursor, Write};
use std::sync::Arc;

use anyhow::{Context, Result};
use png::{BitDepth, ColorType, Transformations};

use super::image::{Commission, ImageEncoder, OnePicture};
use super::{InputFormat, Probed, Reader};
use crate::decide::Decision;
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{self, Palette, Picture, Stream, StreamKind, side_data};
use crate::io::Input;
use crate::metadata::Metadata;
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::{Frame, Pool};
use crate::pad::layout::Extent;
use crate::pad::limits;
use crate::pad::units::Size;
use crate::pixels::FrameFormat;
use crate::source::{Item, MediaKind, Payload, Source, Video, VideoFrame};

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR";

/// Each pixel format whose rows are PNG's own.
const FORMATS: [(&str, ColorType, BitDepth); 10] = [
    ("monob", ColorType::Grayscale, BitDepth::One),
    ("gray", ColorType::Grayscale, BitDepth::Eight),
    ("gray16be", ColorType::Grayscale, BitDepth::Sixteen),
    ("ya8", ColorType::GrayscaleAlpha, BitDepth::Eight),
    ("ya16be", ColorType::GrayscaleAlpha, BitDepth::Sixteen),
    ("rgb24", ColorType::Rgb, BitDepth::Eight),
    ("rgb48be", ColorType::Rgb, BitDepth::Sixteen),
    ("rgba", ColorType::Rgba, BitDepth::Eight),
    ("rgba64be", ColorType::Rgba, BitDepth::Sixteen),
    ("pal8", ColorType::Indexed, BitDepth::Eight),
];

/// A PNG that FFmpeg would refuse for its size.
pub struct Png;

fn stated_size(head: &[u8]) -> Option<Size> {
    let &[width, height] = head.strip_prefix(SIGNATURE)?.as_chunks().0.first_chunk()?;
    let side = |bytes| usize::try_from(i32::from_be_bytes(bytes)).ok();
    Some(Size::new(side(width)?, side(height)?))
}

impl InputFormat for Png {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        stated_size(head).and_then(ffmpeg::excess).is_some()
    }

    fn probe(&self, mut input: Input, _: usize, _: &mut Warnings) -> Result<Probed> {
        if let Some(excess) = stated_size(&input.peek(SIGNATURE.len() + 8)?).and_then(limits::excess) {
            return Err(ffmpeg::too_large(&excess));
        }
        if input.length().is_none() {
            input = Input::spool(input)?;
        }
        let bytes = input.read_whole()?;
        let metadata = Metadata::read(&bytes);
        if metadata.plays().is_some() {
            return Err(ffmpeg::too_large(&stated_size(&bytes).and_then(ffmpeg::excess).unwrap_or_default()));
        }
        let (picture, fault) = decode(&bytes).context("its picture cannot be decoded; check that the file is whole")?;
        let mut warnings = Warnings::default();
        if let Some(cause) = fault.as_deref().or(metadata.damage()) {
            let text = format!("the input is cut short or damaged: {cause}; all that could be read is used");
            warnings.add(WarningCode::DamagedInput, text);
        }
        let orientation = metadata.orientation().unwrap_or_default();
        let format = FrameFormat {
            orientation,
            sar: metadata.sar(),
            ..FrameFormat::new(picture.format, orientation.apply(picture.size), picture.tags)
        };
        let stream = Stream::new(0, StreamKind::Video, "png", picture.size)?;
        let mut video = Video { lossless: true, ..Video::new(stream, format) };
        video.frame_side_data.extend(metadata.icc().map(|profile| (side_data::ICC, profile.to_vec())));
        video.inspect(&picture, true)?;
        let payload = Payload::Decoded(format, VideoFrame::still(picture)?);
        Ok(Probed {
            source: Source { metadata, ..Source::of_picture(MediaKind::Still, "png_pipe", video) },
            reader: Box::new(Decoded { item: Some(Item { stream: 0, payload }), warnings }),
            file: Some(input),
            structure: None,
        })
    }
}

/// A reader of a picture that the probe has decoded already.
struct Decoded {
    item: Option<Item>,
    warnings: Warnings,
}

impl Reader for Decoded {
    fn start(&mut self, _: &Decision) -> Result<()> {
        Ok(())
    }

    fn next_item(&mut self) -> Result<Option<Item>> {
        Ok(self.item.take())
    }

    fn finish(self: Box<Self>) -> Warnings {
        self.warnings
    }
}

/// The picture as far as it goes, and why it goes no further.
pub(super) fn decode(file: &[u8]) -> Result<(Picture, Option<String>)> {
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), png::Limits { bytes: usize::MAX });
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info()?;
    let is_packed = header.color_type == ColorType::Indexed || header.bit_depth == BitDepth::One;
    decoder.set_transformations(if is_packed { Transformations::IDENTITY } else { Transformations::EXPAND });
    let mut reader = decoder.read_info()?;
    let size = Size::new(reader.info().width as usize, reader.info().height as usize);
    let (color, depth) = reader.output_color_type();
    let bits = color.samples() * depth as usize;

    let mut canvas =
        Pool::new(&[Extent { row_bytes: (size.width * bits).div_ceil(8), rows: size.height }], 1).take()?;
    let plane = canvas.plane_mut(0);
    let mut lines = 0;
    let fault = loop {
        match reader.next_interlaced_row() {
            Ok(None) => break None,
            Ok(Some(row)) => match row.interlace() {
                png::InterlaceInfo::Adam7(pass) => {
                    png::expand_interlaced_row(plane.data, plane.pitch, row.data(), pass, bits as u8);
                }
                png::InterlaceInfo::Null(_) => {
                    plane.data[lines * plane.pitch..][..row.data().len()].copy_from_slice(row.data());
                    lines += 1;
                }
            },
            Err(cause) => break Some(cause.to_string()),
        }
    };
    let mut frame = Frame::new(canvas);
    let palette = if is_packed { palette(reader.info()) } else { None };
    if palette.is_some() && bits < 8 {
        let packed = frame;
        frame = Frame::build(&[Extent { row_bytes: size.width, rows: size.height }], 1, |_, y, row| {
            let from = packed.plane(0).row(y);
            for (x, index) in row.iter_mut().enumerate() {
                *index = from[x * bits / 8] << (x * bits % 8) >> (8 - bits);
            }
        })?;
    }
    let kind = if palette.is_some() { (ColorType::Indexed, BitDepth::Eight) } else { (color, depth) };
    let (name, ..) = FORMATS.into_iter().find(|row| (row.1, row.2) == kind).context("it has no palette")?;
    let tags = ColorTags { full_range: Some(true), ..ColorTags::NONE };
    Ok((Picture { frame, format: PixFmt::known(name), size, tags, palette }, fault))
}

/// The palette of an indexed picture, or of a one-bit picture in which black or white is clear.
fn palette(info: &png::Info<'_>) -> Option<Arc<Palette>> {
    let mut palette = [0xff00_0000; 256];
    if info.color_type != ColorType::Indexed {
        palette[1] = 0xffff_ffff;
        palette[usize::from(*info.trns.as_ref()?.last()? & 1)] &= 0x00ff_ffff;
        return Some(Arc::new(palette));
    }
    let alphas = info.trns.iter().flat_map(|alphas| alphas.iter().copied()).chain(std::iter::repeat(0xff));
    for ((entry, &[red, green, blue]), alpha) in
        palette.iter_mut().zip(info.palette.as_ref()?.as_chunks().0).zip(alphas)
    {
        *entry = u32::from_be_bytes([alpha, red, green, blue]);
    }
    Some(Arc::new(palette))
}

/// `picture` as a PNG file with no metadata.
pub fn encode(picture: &Picture) -> Result<Vec<u8>> {
    let name = picture.format.name();
    let found = FORMATS.into_iter().find(|row| row.0 == name);
    let (_, color, depth) = found.with_context(|| format!("PNG cannot store {name}; choose another --pix-fmt"))?;
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.size.width as u32, picture.size.height as u32);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if let Some(palette) = &picture.palette {
        let entries = palette.map(u32::to_be_bytes);
        encoder.set_palette(entries.iter().flat_map(|entry| &entry[1..]).copied().collect::<Vec<_>>());
        if entries.iter().any(|entry| entry[0] != 0xff) {
            encoder.set_trns(entries.map(|entry| entry[0]).to_vec());
        }
    }
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(1 << 20)?;
    picture.frame.plane(0).rows().try_for_each(|row| rows.write_all(row))?;
    rows.finish()?;
    writer.finish()?;
    Ok(file)
}

pub fn encoder(_: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    Ok(OnePicture::boxed(|to, rest, _| rest.embed(to, encode(to.canvas)?)))
}
