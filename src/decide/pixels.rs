//! Settles what happens to one video stream: its codec, its canvas, or that it is copied.

use anyhow::Result;

use super::encoding::Encoding;
use super::origin::Origin;
use super::storage::{Border, Storage};
use super::{Action, Conditions, Container, Options, texture};
use crate::backend::Workload;
use crate::diagnostics::{Warnings, usage};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::geometry::{Geometry, Subject};
use crate::pad::layout::Layout;
use crate::pad::request::Fill;
use crate::pad::units::{Orientation, Ratio, Size};
use crate::pixels::{FrameFormat, Traits};
use crate::source::{Source, Video};

/// How a video stream is padded and encoded.
#[derive(Clone)]
pub struct PixelPlan {
    /// What the reader gives at first.
    pub input: FrameFormat,
    /// The format and the tags of the canvas as it is padded.
    pub work: PixFmt,
    pub work_tags: ColorTags,
    pub subject: Subject,
    pub geometry: Geometry,
    /// In a dry run, the size that a large picture is thinned to before it is padded.
    pub thinned: Option<Size>,
    pub workload: Workload,
    pub encoding: Encoding,
}

impl PixelPlan {
    /// The size of the largest frame on the way.
    pub fn frame_bytes(&self) -> usize {
        Layout::of(self.work).map_or(0, |layout| layout.bytes(self.geometry.canvas.max(self.input.size)))
    }
}

/// The geometry's view of frames of this format, on these grids.
pub fn subject(format: &FrameFormat, offset_grid: Size, size_grid: Size) -> Subject {
    Subject {
        size: format.size,
        depth: 1,
        sar: format.sar.unwrap_or(Ratio::ONE),
        subsampling: format.orientation.apply(Traits::of(format.pix_fmt).chroma),
        offset_grid,
        size_grid,
        grid_reason: match format.top_field_first {
            Some(_) => "to keep the fields in order and their chroma on its grid",
            None => "to lie on the chroma grid; --pix-fmt yuv444p frees it",
        },
    }
}

pub fn decide(
    source: &Source,
    video: &Video,
    options: &Options,
    conditions: Conditions<'_>,
    container: &Container,
    warnings: &mut Warnings,
) -> Result<Action> {
    let request = &options.request;
    let mut input = video.format;
    if let Some(header) = source.texture() {
        input.pix_fmt = texture::raster_format(header, options, container, warnings)?;
    } else if can_copy(source, video, options, container)? && conditions.may_copy {
        return Ok(Action::Copy);
    } else if request.depth.is_some() || request.z.is_some() {
        return Err(usage!("--depth and -z are for volume textures, and this is none; leave them out"));
    }
    let origin = Origin::new(source, video, &input);
    let storage = Storage::choose(&origin, Border::of(request), container, &options.output, warnings)?;
    let interlaced = input.top_field_first.is_some();
    let mut work = storage.work;
    let mut offset_grid = storage.offset_grid(interlaced);
    if source.texture().is_some() && offset_grid != Size::ONE {
        // A texture's picture goes exactly where it is asked to, so its chroma is subsampled only once it is padded.
        work = PixFmt::known(if Traits::of(work).alpha { "rgba64le" } else { "rgb48le" });
        offset_grid = Size::ONE;
    }
    let subject = subject(&input, offset_grid, storage.size_grid(interlaced));
    let geometry = Geometry::resolve(request, &subject, warnings)?;
    let work_tags = storage.tags(input.tags, origin.format, work, geometry.canvas);
    let tags = storage.tags(work_tags, work, storage.stored, geometry.canvas);

    let mut encoding = Encoding::new(video, &storage, &geometry, tags, container);
    if !container.is_null() {
        let threads = if source.is_still() { 1 } else { conditions.encoder_threads };
        encoding.choose_coder(&origin, &storage, container, &options.output, threads, warnings)?;
    }
    let has_few_frames = source.is_image() || container.is_image() || options.output.frames == Some(1);
    let is_filtered = geometry.picture.size != subject.size || request.fill() == Fill::Blur;
    let workload = if has_few_frames || (encoding.is_raw() && !is_filtered) {
        Workload::Brief
    } else if storage.is_slow(&options.output) {
        Workload::EncodeBound
    } else {
        Workload::PadBound
    };
    let plan = PixelPlan { input, work, work_tags, subject, geometry, thinned: None, workload, encoding };
    Ok(Action::PadPixels(Box::new(plan)))
}

/// Whether the stream's packets, as they are, are what the options ask for.
fn can_copy(source: &Source, video: &Video, options: &Options, container: &Container) -> Result<bool> {
    let Options { request, output } = options;
    let format = &video.format;
    let subject = subject(format, Size::ONE, Size::ONE);
    let is_unchanged = Geometry::resolve(request, &subject, &mut Warnings::default())?.changes_nothing(&subject)
        && format.orientation == Orientation::UPRIGHT
        && (request.background.is_none() || !Traits::of(format.pix_fmt).alpha);
    let is_as_asked = !output.asks_to_encode()
        && output.pix_fmt.is_none_or(|asked| asked == format.pix_fmt)
        && (output.frames.is_none() || source.is_still());
    Ok(is_unchanged && is_as_asked && container.takes_copy(video, source))
}
