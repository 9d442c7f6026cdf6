//! Files to items and back, with a module for each format. Nothing here pads.

mod animation;
mod bmp;
mod dds;
mod dpx;
mod encode;
mod exr;
mod gif;
mod heif;
mod image;
mod jpeg;
mod jxl;
mod numbered;
mod packed;
mod png;
mod sample;
mod sequence;
mod still;
pub mod subtitles;
mod tga;
mod tiff;
mod unsupported;
mod verbatim;
mod video;
mod webp;

use anyhow::Result;
pub use encode::try_encoder;
use image::{Commission, ImageEncoder};
pub use numbered::NumberedWriter;
pub use sample::{Sampling, sample};
pub use sequence::Sequence;

use crate::decide::{Decision, OutputPlan};
use crate::diagnostics::{ErrorCode, OrCode, WarningCode, Warnings, coded};
use crate::ffmpeg::{Api, Picture};
use crate::io::{Destination, Input};
use crate::metadata::ImageKind;
use crate::pad::frame::Allocator;
use crate::pixels::{self, FrameFormat, Icc};
use crate::source::{Item, Payload, Source, Survey, Video};

/// How much of an input its format is recognised by. It is also the least that FFmpeg waits for in a pipe.
const HEAD_BYTES: usize = 2048;

/// The first that recognises an input reads it, and FFmpeg reads what none does.
const INPUT_FORMATS: [&dyn InputFormat; 12] = [
    &unsupported::Unsupported,
    &dds::Dds,
    &jpeg::Jpeg,
    &png::Png,
    &tiff::Tiff,
    &heif::Heif,
    &webp::Webp,
    &jxl::Jxl,
    &exr::Exr,
    &dpx::Dpx,
    &bmp::Bmp,
    &tga::Tga,
];

/// What an input's decoders are to do.
#[derive(Clone, Copy)]
pub struct Decoding {
    /// With 0, each takes as many as it likes.
    pub threads: usize,
    /// Whether an encoder may be steered by each frame's quantizers.
    pub steers: bool,
}

impl Decoding {
    pub fn on(threads: usize) -> Decoding {
        Decoding { threads, steers: false }
    }
}

/// A kind of file that can be read.
trait InputFormat {
    /// Whether a file that starts with `head` is of this format. Its `extension` is in lower case, and may be empty.
    fn recognizes(&self, head: &[u8], extension: &str) -> bool;

    /// Finds what `input` holds.
    fn probe(&self, input: Input, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed>;
}

/// An input that has been probed.
pub struct Probed {
    pub source: Source,
    pub reader: Box<dyn Reader>,
    /// Its bytes, if the source is a file.
    pub file: Option<Input>,
    pub structure: Option<still::Structure>,
}

impl Probed {
    pub fn basis(&self) -> Basis<'_> {
        let structure = self.structure.as_ref().filter(|_| !self.source.is_detached());
        Basis { source: &self.source, file: self.file.as_ref(), structure }
    }
}

/// What a writer is told of the input.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    source: &'a Source,
    file: Option<&'a Input>,
    structure: Option<&'a still::Structure>,
}

/// Takes a sample, and says whether it told anything.
pub type Viewer<'a> = &'a mut dyn FnMut(&FrameFormat, Picture) -> Result<bool>;

/// Gives the items of an input, in the order in which they are stored.
pub trait Reader: Send {
    /// Looks at how `video` was coded. Of a pipe, no more than `frames` are read for that.
    fn survey(&mut self, _video: &Video, _frames: Option<u64>) -> Result<Option<Survey>> {
        Ok(None)
    }

    /// A still's picture as it is stored, if it can be had here and now. It is given again as an item.
    fn picture(&mut self, _video: &Video) -> Result<Option<Picture>> {
        Ok(None)
    }

    /// Shows `see` key frames from the whole length, and says how many told it anything, if it can seek. The reader is
    /// of no more use.
    fn key_frames(self: Box<Self>, _video: &Video, _see: Viewer<'_>) -> Result<Option<usize>> {
        Ok(None)
    }

    /// Another reader of the same input, where that is no one file.
    fn again(&self) -> Option<Result<Box<dyn Reader>>> {
        None
    }

    /// Moves the decoding of `stream` to `api`, if a trial shows that it works there.
    fn decode_on(&mut self, _stream: usize, api: Api) -> Result<()> {
        Err(coded!(DeviceFailed, "{api} cannot decode this format; use --hwaccel auto or none"))
    }

    /// Has the frames of `stream` written to memory from `allocate`, as far as its decoder allows.
    fn decode_into(&mut self, _stream: usize, _allocate: Allocator) {}

    /// The name of the decoder of `stream`, if it is one of FFmpeg's.
    fn decoder(&self, _stream: usize) -> Option<String> {
        None
    }

    /// Sets each stream up for its action. Without this, every video stream is decoded.
    fn start(&mut self, decision: &Decision) -> Result<()>;

    /// `None` is the end.
    fn next_item(&mut self) -> Result<Option<Item>>;

    /// What was noticed on the way, such as damage.
    fn finish(self: Box<Self>) -> Warnings;
}

/// Takes the items of an output. It passes over those of a stream that is not kept.
pub trait Writer {
    fn write(&mut self, item: Item, warnings: &mut Warnings) -> Result<()>;

    fn finish(self: Box<Self>, warnings: &mut Warnings) -> Result<()>;
}

pub fn probe(mut input: Input, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
    let head = input.peek(HEAD_BYTES)?;
    if head.is_empty() {
        return Err(coded!(NotMedia, "the input is empty; give a video or an image"));
    }
    let extension = input.extension();
    let format =
        INPUT_FORMATS.into_iter().find(|format| format.recognizes(&head, &extension)).unwrap_or(&video::Ffmpeg);
    let mut probed = format.probe(input, decoding, warnings).or_code(ErrorCode::Undecodable)?;
    probed.source.extension = extension;
    Ok(probed)
}

/// The writer that an image format has of its own.
fn image_encoder(kind: ImageKind, commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    match kind {
        ImageKind::Jpeg => jpeg::encoder(commission),
        ImageKind::Png => png::encoder(commission),
        ImageKind::Gif => gif::encoder(commission),
        ImageKind::Tiff => tiff::encoder(commission),
        ImageKind::Heif => heif::encoder(commission),
        ImageKind::Webp => webp::encoder(commission),
        ImageKind::Jxl => jxl::encoder(commission),
        ImageKind::Exr => exr::encoder(commission),
        ImageKind::Bmp => bmp::encoder(commission),
        ImageKind::Tga => tga::encoder(commission),
        ImageKind::Dpx => dpx::encoder(commission),
    }
}

/// Opens the output that `decision` plans.
pub fn create(basis: Basis<'_>, decision: &Decision, to: Destination<'_>) -> Result<Box<dyn Writer>> {
    let Basis { source, file, .. } = basis;
    Ok(match &decision.output {
        OutputPlan::Nothing => Box::new(verbatim::Nothing),
        OutputPlan::Verbatim => Box::new(verbatim::Verbatim::create(file, decision, to)?),
        OutputPlan::Image(container) => {
            Box::new(image::ImageWriter::create(basis, decision, container, to, image_encoder)?)
        }
        OutputPlan::Movie(container) => Box::new(video::MovieWriter::create(source, decision, container, to)?),
        OutputPlan::Texture => Box::new(dds::DdsWriter::create(decision, to)?),
    })
}

/// The first picture of `input`, upright, in sRGB and with no palette, and whether more follow.
pub fn read_first_picture(input: Input, warnings: &mut Warnings) -> Result<(Picture, bool)> {
    let Probed { source, mut reader, .. } = probe(input, Decoding::on(1), warnings)?;
    let mut frames = Vec::new();
    while frames.len() < 2
        && let Some(Item { stream, payload }) = reader.next_item()?
    {
        if let (true, Payload::Decoded(format, frame)) = (stream == source.main_video().stream.index, payload) {
            frames.push((format, frame));
        }
    }
    let has_more = frames.len() > 1;
    match frames.into_iter().next() {
        Some((format, frame)) if !reader.finish().has(WarningCode::DamagedInput) => {
            let profile = source.profile(source.main_video()).map(Icc::from);
            let upright = pixels::upright(&format, frame.picture, profile.clone())?;
            Ok((pixels::grade::to_srgb(upright, profile.or_else(|| source.metadata.implied_profile()))?, has_more))
        }
        _ => Err(coded!(Undecodable, "the image is cut short or damaged; give a whole one")),
    }
}
