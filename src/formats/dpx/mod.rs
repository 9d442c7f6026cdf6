//! DPX. FFmpeg's decoder passes over a file's orientation and its further elements, and its encoder lacks most depths.

mod element;
mod tags;
mod write;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use element::{ABGR, ALPHA, BLUE, DEPTH, GREEN, Placed, RED, RGB, RGBA, YUV422, YUV444, YUVA422, YUVA444};
use rayon::prelude::*;
pub use write::encoder;

use super::still::{self, ADVICE, PictureDecoder};
use super::{Decoding, InputFormat, Probed, video};
use crate::diagnostics::Warnings;
use crate::ffmpeg::{Picture, too_large};
use crate::io::Input;
use crate::metadata::Metadata;
use crate::metadata::bytes::{be, le};
use crate::metadata::dpx::{self, Header};
use crate::pad::avutil::{PixFmt, nearest_ratio};
use crate::pad::color::ColorTags;
use crate::pad::frame::{Frame, Pool};
use crate::pad::layout::Layout;
use crate::pad::limits;
use crate::pad::units::Size;
use crate::source::{Role, Shrink, Source, Video};

pub struct Dpx;

/// The elements that make up one stream. Their components follow one another.
struct Group {
    format: PixFmt,
    /// Each with the first of its components.
    elements: Vec<(Placed, usize)>,
}

impl InputFormat for Dpx {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        head.starts_with(b"SDPX") || head.starts_with(b"XPDS")
    }

    fn probe(&self, mut input: Input, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
        if input.length().is_none() && is_sequence(&mut input)? {
            return video::Ffmpeg.probe(input, decoding, warnings);
        }
        let (input, file) = still::load(input)?;
        let header = Header::of(&file).with_context(|| format!("the DPX header is cut short or damaged; {ADVICE}"))?;
        let size = Size::new(header.number(dpx::WIDTH, 4), header.number(dpx::HEIGHT, 4));
        if let Some(excess) = limits::excess(size) {
            return Err(too_large(&excess));
        }
        ensure!(size.width > 0 && size.height > 0, "its picture has a size of {size}; {ADVICE}");
        let elements = (0..header.elements()).map(|index| Placed::new(&header, index, size, file.len()));
        let elements = elements.collect::<Result<Vec<_>>>()?;
        ensure!(elements[0].end(size.width, 1) <= file.len(), "the file is cut short before its first row; {ADVICE}");

        let mut metadata = Metadata::read(&file);
        let end = elements.iter().map(|element| element.end(size.width, size.height)).fold(0, usize::max);
        metadata.cut = end > file.len();
        // Writers fill up the last word, or the disk's last block.
        if file.iter().skip(end + 3).any(|byte| !matches!(byte, 0 | 0xff)) {
            metadata.lose("data after the end of the image");
        }
        let groups = Arc::new(groups(&elements)?);
        let videos = groups.iter().enumerate().map(|(index, group)| describe(&header, &metadata, size, index, group));
        let source = Source::of_still("dpx_pipe", videos.collect::<Result<_>>()?, metadata);
        still::probed(source, Decoder { file, size, groups: groups.clone() }, input, Some(groups))
    }
}

/// Whether a second image follows the first in a pipe.
fn is_sequence(input: &mut Input) -> Result<bool> {
    let head = input.peek(dpx::FILE_SIZE + 4)?;
    let length = if head.starts_with(b"S") { be(&head, dpx::FILE_SIZE, 4) } else { le(&head, dpx::FILE_SIZE, 4) };
    let Some(length) = length.filter(|length| *length > 0) else { return Ok(false) };
    Ok(input.peek(length + 4)?.get(length..).is_some_and(|next| Dpx.recognizes(next, "")))
}

/// The picture, whose colours and alpha may have an element each, and then every other element on its own.
fn groups(elements: &[Placed]) -> Result<Vec<Group>> {
    let first = elements[0].element;
    let alike = elements.iter().map(|placed| placed.element).take_while(|element| element.bits == first.bits);
    let descriptors: Vec<_> = alike.map(|element| element.descriptor).collect();
    let (descriptor, starts): (_, &[usize]) = match descriptors[..] {
        [RED, GREEN, BLUE, ALPHA, ..] => (RGBA, &[0, 1, 2, 3]),
        [BLUE, GREEN, RED, ALPHA, ..] => (RGBA, &[2, 1, 0, 3]),
        [RED, GREEN, BLUE, ..] => (RGB, &[0, 1, 2]),
        [BLUE, GREEN, RED, ..] => (RGB, &[2, 1, 0]),
        [RGB, ALPHA, ..] => (RGBA, &[0, 3]),
        _ => (first.descriptor, &[0]),
    };
    let group = |descriptor, elements: &[Placed], starts: &[usize]| {
        let format = format(descriptor, elements[0].element.bits, first.is_big_endian)?;
        Ok(Group { format, elements: elements.iter().copied().zip(starts.iter().copied()).collect() })
    };
    let others = elements[starts.len()..].iter().map(|placed| group(placed.element.descriptor, &[*placed], &[0]));
    std::iter::once(group(descriptor, elements, starts)).chain(others).collect()
}

fn format(descriptor: u8, bits: usize, is_big_endian: bool) -> Result<PixFmt> {
    let order = if is_big_endian { "be" } else { "le" };
    let planar = match descriptor {
        RGB => "gbrp",
        RGBA | ABGR => "gbrap",
        YUV422 => "yuv422p",
        YUVA422 => "yuva422p",
        YUV444 => "yuv444p",
        YUVA444 => "yuva444p",
        _ => "gray",
    };
    let name = match (descriptor, bits) {
        (RGB, 8) => "rgb24".to_owned(),
        (RGBA, 8) => "rgba".to_owned(),
        (ABGR, 8) => "abgr".to_owned(),
        (YUV422, 8) => "uyvy422".to_owned(),
        (_, 8) => planar.to_owned(),
        (RGB, 16) => format!("rgb48{order}"),
        (RGBA | ABGR, 16) => format!("rgba64{order}"),
        (..RGB, 16) => format!("gray16{order}"),
        (_, 32) => format!("{planar}f32{order}"),
        _ => format!("{planar}{bits}le"),
    };
    PixFmt::from_name(&name).with_context(|| format!("this FFmpeg has no pixel format {name}"))
}

fn describe(header: &Header, metadata: &Metadata, size: Size, index: usize, group: &Group) -> Result<Video> {
    let orientation = metadata.orientation.unwrap_or_default();
    let (tags, guessed_matrix) = tags::read(header, group.format, size);
    let mut video = still::describe(index, "dpx", group.format, size, tags, orientation)?;
    let [across, down] = [dpx::ASPECT, dpx::ASPECT + 4].map(|at| header.defined(at).filter(|side| *side > 0));
    let sar = across.zip(down).and_then(|(across, down)| nearest_ratio(across as f64 / down as f64, 0x10000));
    video.format.sar = sar.map(|sar| if orientation.transpose { sar.inverse() } else { sar });
    video.format.guessed_matrix = guessed_matrix;
    video.lossless = true;
    if index > 0 {
        video.role = Role::Companion { of: 0 };
        video.label = match group.elements[0].0.element.descriptor {
            ALPHA => "the alpha element",
            DEPTH => "the depth element",
            _ => "a further element",
        }
        .to_owned();
        video.blank = (group.format.descriptor().components.len() == 1).then(|| vec![0.0]);
    }
    Ok(video)
}

struct Decoder {
    file: Vec<u8>,
    size: Size,
    groups: Arc<Vec<Group>>,
}

impl PictureDecoder for Decoder {
    fn decode(&mut self, stream: usize, _: Shrink, _: &mut Warnings) -> Result<Picture> {
        let (Group { format, elements }, size) = (&self.groups[stream], self.size);
        let layout = Layout::of(*format).context("the picture has no layout")?;
        let mut canvas = Pool::new(&layout.extents(size), 1).take()?;
        for (placed, start) in elements {
            let count = placed.element.row_samples(size.width);
            for (component, &(first, step)) in layout.components[*start..].iter().zip(placed.element.components()) {
                let plane = canvas.plane_mut(component.plane);
                plane.data.par_chunks_mut(plane.pitch).take(size.height).enumerate().for_each(|(y, row)| {
                    let sample = placed.row(&self.file, size.width, y);
                    for x in 0..size.width.div_ceil(component.block.width) {
                        // The last pixel of an odd row of 4:2:2 has no Cr of its own.
                        let index = first + x * step;
                        let bits = sample(if index < count { index } else { index.saturating_sub(step) });
                        let value = if layout.float { f32::from_bits(bits).into() } else { bits.into() };
                        layout.write(component, row, x, value);
                    }
                });
            }
        }
        Ok(Picture { frame: Frame::new(canvas), format: *format, size, tags: ColorTags::NONE, palette: None })
    }
}
