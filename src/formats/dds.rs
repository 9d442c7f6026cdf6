//! DDS textures: read as levels of texels or as their first picture, and written as levels.

use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};

use super::{Decoding, InputFormat, Probed, Reader, Writer};
use crate::decide::{Action, DDS, Decision};
use crate::diagnostics::{WarningCode, Warnings, coded};
use crate::ffmpeg::{Picture, Stream, StreamKind};
use crate::io::{Destination, Input, Output, Side};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Curve, Transfer};
use crate::pad::frame::Frame;
use crate::pixels::FrameFormat;
use crate::source::{Item, MediaKind, Payload, Source, Video, VideoFrame};
use crate::texture::{self, Alpha, Header, Level, MAGIC, MOST_BYTES, Raster, TexelFormat};

pub struct Dds;

impl InputFormat for Dds {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        head.starts_with(&MAGIC)
    }

    fn probe(&self, mut input: Input, _: Decoding, _: &mut Warnings) -> Result<Probed> {
        // A header is checked against the file's length before any memory is taken.
        if input.length().is_none() {
            input = Input::spool(input.take(MOST_BYTES + 1))?;
            if input.length() > Some(MOST_BYTES) {
                return Err(coded!(TooLarge, "the input is over the limit of {} GiB for a texture", MOST_BYTES >> 30));
            }
        }
        let file = input.reopen();
        let length = input.length().unwrap_or(0);
        let header = Header::read(&mut input, length)?;
        let pix_fmt = PixFmt::known(if header.format.is_deep() { "rgba64le" } else { "rgba" });
        let format = FrameFormat::new(pix_fmt, header.size, ColorTags { full_range: Some(true), ..ColorTags::NONE });
        let video = Video {
            lossless: true,
            see_through: header.format.alpha != Alpha::Opaque,
            ..Video::new(Stream::new(0, StreamKind::Video, DDS, header.size)?, format)
        };
        let source = Source::of_picture(MediaKind::Texture(Box::new(header.clone())), DDS, video);
        let reader = DdsReader { input, header, wanted: Wanted::Picture(format), warnings: Warnings::default() };
        Ok(Probed { source, reader: Box::new(reader), file, structure: None })
    }
}

/// What a reader has yet to give.
enum Wanted {
    Nothing,
    Levels,
    Picture(FrameFormat),
}

struct DdsReader {
    /// At the end of the header.
    input: Input,
    header: Header,
    wanted: Wanted,
    warnings: Warnings,
}

impl Reader for DdsReader {
    fn start(&mut self, decision: &Decision) -> Result<()> {
        self.wanted = match decision.action(0) {
            Action::PadPixels(plan) => Wanted::Picture(plan.input),
            // What a texture loses is known from its header.
            Action::PadTexture(_) if !decision.is_rehearsal => Wanted::Levels,
            _ => Wanted::Nothing,
        };
        Ok(())
    }

    fn next_item(&mut self) -> Result<Option<Item>> {
        let mut read = || texture::read_levels(&self.header, &mut self.input).reading();
        let payload = match std::mem::replace(&mut self.wanted, Wanted::Nothing) {
            Wanted::Nothing => return Ok(None),
            Wanted::Levels => Payload::Levels(read()?),
            Wanted::Picture(format) => {
                let top = read()?.swap_remove(0);
                let frame = decode(&self.header.format, &top, &Raster::of(format.pix_fmt)?, &mut self.warnings)?;
                let picture =
                    Picture { frame, format: format.pix_fmt, size: format.size, tags: format.tags, palette: None };
                Payload::Decoded(format, VideoFrame::still(picture)?)
            }
        };
        Ok(Some(Item { stream: 0, payload }))
    }

    fn finish(self: Box<Self>) -> Warnings {
        self.warnings
    }
}

/// The first slice of `level`: linear light if `raster` is float, and otherwise sRGB.
fn decode(format: &TexelFormat, level: &Level, raster: &Raster, warnings: &mut Warnings) -> Result<Frame> {
    let curve = Curve::new(Transfer::Srgb);
    let clipped = AtomicBool::new(false);
    let to_floats = raster.0.float;
    let frame = raster.decode(format, level, 0, |pixel| {
        let [r, g, b, alpha] = format.straight(pixel);
        let outside = |value: &f32| *value < 0.0 || (*value > 1.0 && format.is_float());
        if !to_floats && [r, g, b, alpha].iter().any(outside) {
            clipped.store(true, Ordering::Relaxed);
        }
        let [r, g, b] = [r, g, b].map(|value| match (format.is_float(), to_floats) {
            (true, false) => curve.encode(value.clamp(0.0, 1.0)),
            (false, true) if !format.is_integer() => curve.decode(value),
            _ => value,
        });
        [r, g, b, alpha]
    })?;
    if clipped.into_inner() {
        let text = "values below black or above white are clipped; write an .exr to keep them";
        warnings.add(WarningCode::ValuesClipped, text);
    }
    Ok(frame)
}

pub struct DdsWriter {
    header: Header,
    output: Output,
}

impl DdsWriter {
    pub fn create(decision: &Decision, to: Destination<'_>) -> Result<DdsWriter> {
        let Action::PadTexture(plan) = decision.action(decision.main) else { bail!("there is no texture to write") };
        Ok(DdsWriter { header: plan.canvas.clone(), output: to.open()? })
    }
}

impl Writer for DdsWriter {
    fn write(&mut self, item: Item, _: &mut Warnings) -> Result<()> {
        match item.payload {
            Payload::Levels(levels) => texture::write(&self.header, &levels, &mut self.output).writing(),
            _ => Ok(()),
        }
    }

    fn finish(self: Box<Self>, _: &mut Warnings) -> Result<()> {
        Ok(())
    }
}
