//! What the readers of image files share: a file in memory, whose pictures are decoded one at a time.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Probed, Reader};
use crate::decide::Decision;
use crate::diagnostics::{ErrorCode, Warnings, coded};
use crate::ffmpeg::{self, Packet, Picture, Stream, StreamKind};
use crate::io::Input;
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::limits;
use crate::pad::units::{Orientation, Size};
use crate::pixels::{FrameFormat, Traits};
use crate::source::{Item, Payload, Shrink, Source, Video, VideoFrame};

/// What the errors for a damaged file say.
pub const ADVICE: &str = "check that the file is whole and opens elsewhere";
pub const BROKEN_HEADER: &str = "its header is cut short or damaged; check that the file is whole";
pub const NO_PIXELS: &str = "it ends before its picture starts; check that the file is whole";

/// What a reader knows of a file that only the writer of the same format has a use for.
pub type Structure = Arc<dyn Any + Send + Sync>;

/// Decodes the pictures of one file.
pub trait PictureDecoder: Send {
    /// The picture of `stream` as it is stored, not turned, after `shrink`.
    ///
    /// It has the format that the probe stated. If a part of it is missing, [`Warnings::note_damage`] says so.
    fn decode(&mut self, stream: usize, shrink: Shrink, warnings: &mut Warnings) -> Result<Picture>;

    /// The picture of `stream` as it is coded, if its probe gave a [`Video::first_packet`].
    fn coded(&mut self, _stream: usize) -> Option<Packet> {
        None
    }

    /// Tells of damage in the pictures that were given as they are coded.
    fn finish(&mut self, _: &mut Warnings) {}
}

/// `input` as a file, and all its bytes.
pub fn load(input: Input) -> Result<(Input, Vec<u8>)> {
    let input = if input.length().is_some() { input } else { Input::spool(input)? };
    let bytes = input.read_whole()?;
    Ok((input, bytes))
}

/// Refuses a size that a header states, if no memory should be taken for it.
pub fn checked_size(size: Size) -> Result<Size> {
    if let Some(excess) = limits::excess(size) {
        return Err(ffmpeg::too_large(&excess));
    }
    anyhow::ensure!(size.width > 0 && size.height > 0, "its picture has a size of {size}; give a whole image");
    Ok(size)
}

/// The error for a file that gives no picture at all. A `cause` that has a code stays as it is.
pub fn undecodable(cause: anyhow::Error) -> anyhow::Error {
    match ErrorCode::find(&cause) {
        Some(_) => cause,
        None => coded!(Undecodable, "its picture cannot be decoded: {cause:#}; {ADVICE}"),
    }
}

/// Describes the picture of stream `index`, which is `stored` before it is turned. One over the limits is refused.
pub fn describe(
    index: usize,
    codec: &str,
    pix_fmt: PixFmt,
    stored: Size,
    tags: ColorTags,
    orientation: Orientation,
) -> Result<Video> {
    checked_size(stored)?;
    let format =
        FrameFormat { orientation, ..FrameFormat::new(pix_fmt, orientation.apply(stored), tags.turned(orientation)) };
    Ok(Video::new(Stream::new(index, StreamKind::Video, codec, stored)?, format))
}

/// The result of a probe that has found `source` in `file`. Pictures with alpha or a palette are looked at here.
pub fn probed(
    mut source: Source,
    decoder: impl PictureDecoder + 'static,
    file: Input,
    structure: Option<Structure>,
) -> Result<Probed> {
    let mut reader = StillReader {
        decoder: Box::new(decoder),
        wanted: VecDeque::from([(0, Shrink::NONE, source.main_video().format)]),
        first: None,
        coded: Vec::new(),
        warnings: Warnings::default(),
    };
    if let Some(cause) = source.metadata.damage() {
        reader.warnings.note_damage(cause);
    }
    for video in source.videos.iter_mut().filter(|video| Traits::of(video.format.pix_fmt).alpha) {
        let picture = reader.decode(video.stream.index, Shrink::NONE, &video.format)?;
        video.inspect(&picture, true)?;
        if video.stream.index == 0 {
            reader.first = Some(picture);
        }
    }
    Ok(Probed { source, reader: Box::new(reader), file: Some(file), structure })
}

struct StillReader {
    decoder: Box<dyn PictureDecoder>,
    /// Each stream that is still to be given, with its shrink and the format that results.
    wanted: VecDeque<(usize, Shrink, FrameFormat)>,
    /// The main picture, if it has been decoded already.
    first: Option<Picture>,
    /// The streams whose blocks are kept.
    coded: Vec<usize>,
    warnings: Warnings,
}

impl StillReader {
    fn decode(&mut self, stream: usize, shrink: Shrink, format: &FrameFormat) -> Result<Picture> {
        let picture = self.decoder.decode(stream, shrink, &mut self.warnings).map_err(undecodable)?;
        let is_as_stated = picture.format == format.pix_fmt && format.orientation.apply(picture.size) == format.size;
        is_as_stated
            .then_some(Picture { tags: format.tags, ..picture })
            .context("its picture has another size or format than its header states; check that the file is whole")
    }
}

impl Reader for StillReader {
    fn picture(&mut self, video: &Video) -> Result<Option<Picture>> {
        let index = video.stream.index;
        if index != 0 {
            return self.decode(index, Shrink::NONE, &video.format).map(Some);
        }
        if self.first.is_none() {
            self.first = Some(self.decode(0, Shrink::NONE, &video.format)?);
        }
        Ok(self.first.clone())
    }

    fn start(&mut self, decision: &Decision) -> Result<()> {
        // A file that is only copied has its main picture decoded, so that damage is still found.
        if decision.pixel_plan(decision.main).is_some() {
            let planned = |&stream| decision.pixel_plan(stream).map(|plan| (stream, plan.shrink, plan.decoded()));
            self.wanted = decision.actions.keys().filter_map(planned).collect();
            self.coded = decision.actions.keys().copied().filter(|stream| decision.keeps_blocks(*stream)).collect();
        }
        Ok(())
    }

    fn next_item(&mut self) -> Result<Option<Item>> {
        let Some((stream, shrink, format)) = self.wanted.pop_front() else { return Ok(None) };
        let first = self.first.take();
        if self.coded.contains(&stream) {
            let packet = self.decoder.coded(stream).context("its picture cannot be read as it is coded")?;
            return Ok(Some(Item { stream, payload: Payload::Coded(packet, None) }));
        }
        let picture = match first.filter(|_| shrink.factor == 1) {
            Some(picture) => picture,
            None => self.decode(stream, shrink, &format)?,
        };
        Ok(Some(Item { stream, payload: Payload::Decoded(format, VideoFrame::still(picture)?) }))
    }

    fn finish(mut self: Box<Self>) -> Warnings {
        self.decoder.finish(&mut self.warnings);
        self.warnings
    }
}
