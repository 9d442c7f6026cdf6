//! Settles what happens to one video stream: its codec, its canvas, or that it is copied.

use anyhow::Result;

use super::blocks::{self, BlockPlan, Case};
use super::encoding::Encoding;
use super::origin::Origin;
use super::storage::{Border, Storage};
use super::{Action, Conditions, Container, Options, texture};
use crate::backend::Workload;
use crate::diagnostics::{Warnings, usage};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Transfer};
use crate::pad::geometry::{Geometry, Subject};
use crate::pad::layout::{Layout, Model};
use crate::pad::request::{Fill, Filter, Request};
use crate::pad::units::{Orientation, Ratio, Size};
use crate::pixels::{ColorMap, FrameFormat, Icc, Traits, profile_of_tags};
use crate::source::{Shrink, Source, Video};

/// How a video stream is padded and encoded.
#[derive(Clone)]
pub struct PixelPlan {
    /// What the reader gives at first, and how it has shrunk the picture to give that.
    pub input: FrameFormat,
    pub shrink: Shrink,
    /// Whether that is all that it gives.
    pub is_still: bool,
    /// The job's request, with its colour as the values that show as that colour in this picture.
    pub request: Request,
    /// The border's code values, where they stand in for the colour.
    pub codes: Option<Vec<f64>>,
    /// What the picture's values mean, if an ICC profile or a still's wide primaries say.
    pub profile: Option<Icc>,
    /// The format and the tags of the canvas as it is padded. With a palette, the indices themselves are padded.
    pub work: PixFmt,
    pub work_tags: ColorTags,
    pub subject: Subject,
    pub geometry: Geometry,
    /// In a dry run, the size that a large picture is thinned to before it is padded.
    pub thinned: Option<Size>,
    pub workload: Workload,
    pub encoding: Encoding,
    /// With this the stream's packets are padded, and all the rest serves only a frame that cannot be.
    pub blocks: Option<BlockPlan>,
    /// The reasons for choices.
    pub details: Vec<String>,
}

impl PixelPlan {
    /// Whether the picture has a new frame around it, or is turned.
    pub fn moves_picture(&self) -> bool {
        self.geometry.canvas != self.input.size || self.input.orientation != Orientation::UPRIGHT
    }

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
    if source.texture().is_none() {
        if conditions.may_copy && can_copy(source, video, options, container)? {
            return Ok(Action::Copy);
        } else if options.request.depth.is_some() || options.request.z.is_some() {
            return Err(usage!("--depth and -z are for volume textures, and this is none; leave them out"));
        }
    }
    let case = Case { source, video, options, conditions, container };
    let plan = blocks::decide(case, |options, warnings| plan(Case { options, ..case }, warnings), warnings)?;
    Ok(Action::PadPixels(Box::new(plan)))
}

fn plan(
    Case { source, video, options, conditions, container }: Case<'_>,
    warnings: &mut Warnings,
) -> Result<PixelPlan> {
    let profile = profile(source, video);
    let request = &managed(&options.request, video, profile.as_deref());
    let mut input = video.format;
    if let Some(header) = source.texture() {
        input.pix_fmt = texture::raster_format(header, options, container, warnings)?;
    }
    let origin = Origin::new(source, video, &input);
    let blank = video.blank.as_ref().filter(|_| request.color.is_none() && container.like_input);
    let mut border = Border::of(request);
    border.color = border.color.filter(|_| blank.is_none());
    let storage = Storage::choose(&origin, border, container, &options.output, warnings)?;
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

    let mut encoding = Encoding::new(video, &storage, &geometry, tags, container, request);
    if !container.is_null() {
        encoding.choose_coder(&origin, &storage, container, &options.output, conditions.encoder_threads, warnings)?;
    }
    let is_indexed = |format| Traits::of(format).model == Model::Palette;
    let mut codes = blank.filter(|_| holds_same_values(input.pix_fmt, work)).cloned();
    if let Some(palette) = &storage.palette
        && palette.keeps_indices
        && source.is_still()
        && is_indexed(input.pix_fmt)
        && is_indexed(storage.stored)
    {
        work = storage.stored;
        codes = Some(blank.cloned().unwrap_or_else(|| vec![palette.border as f64]));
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
    let shrink = shrink(video, request, geometry.picture.size);
    Ok(PixelPlan {
        input: FrameFormat { size: input.size.in_blocks(Size::new(shrink.factor, shrink.factor)), ..input },
        shrink,
        is_still: source.is_still(),
        request: request.clone(),
        codes,
        profile,
        work,
        work_tags,
        subject,
        geometry,
        thinned: None,
        workload,
        encoding,
        blocks: None,
        details: Vec::new(),
    })
}

/// What says how the picture's values show.
pub(super) fn profile(source: &Source, video: &Video) -> Option<Icc> {
    let of_tags =
        || profile_of_tags(video.format.tags).filter(|_| source.is_image() && !Traits::of(video.format.pix_fmt).float);
    source.profile(video).map(Icc::from).or_else(of_tags)
}

/// `request`, with its sRGB colour as the values that show as that colour in `video`.
pub(super) fn managed(request: &Request, video: &Video, profile: Option<&[u8]>) -> Request {
    let traits = Traits::of(video.format.pix_fmt);
    let is_mapped = profile.is_some()
        && !traits.is_print()
        && !Transfer::from_code(video.format.tags.transfer).is_some_and(Transfer::is_hdr);
    // Floats are taken for linear light, which is where their colour is brought as it is stored.
    let color = match request.color {
        Some(color) if is_mapped && !traits.float => {
            let model = if color.is_grey() || traits.model != Model::Grey { traits.model } else { Model::Rgb };
            Some(ColorMap::from_srgb(model, profile).color(color))
        }
        color => color,
    };
    Request { color, ..request.clone() }
}

/// Whether a code value means the same in both formats.
fn holds_same_values(from: PixFmt, to: PixFmt) -> bool {
    let (from, to) = (Traits::of(from), Traits::of(to));
    Traits { chroma: to.chroma, ..from } == to
}

/// How the decoder is to shrink the picture, when that is then scaled down to `size`.
fn shrink(video: &Video, request: &Request, size: Size) -> Shrink {
    /// The filter still has this much to shrink by, which hides the decoder's coarser way of doing it.
    const LEFT_TO_FILTER: f64 = 1.5;
    // Turning moves a last pixel that is only partly there to the start, where the filter does not expect it.
    let Orientation { flip_x, flip_y, .. } = video.format.orientation;
    let suits = |shrink: usize, (whole, new, is_flipped): (usize, usize, bool)| {
        whole as f64 / shrink as f64 >= new as f64 * LEFT_TO_FILTER && (!is_flipped || whole.is_multiple_of(shrink))
    };
    let sides = [(video.format.size.width, size.width, flip_x), (video.format.size.height, size.height, flip_y)];
    let shrinks = (1..=video.most_shrink.ilog2()).rev().map(|power| 1 << power);
    let may_shrink =
        request.filter != Filter::Point && !(request.linear_light && Traits::of(video.format.pix_fmt).is_print());
    let factor = shrinks.filter(|_| may_shrink).find(|&shrink| sides.into_iter().all(|side| suits(shrink, side)));
    factor.map_or(Shrink::NONE, |factor| Shrink { factor, in_linear_light: request.linear_light })
}

/// Whether the stream's packets, as they are, are what the options ask for.
pub(super) fn can_copy(source: &Source, video: &Video, options: &Options, container: &Container) -> Result<bool> {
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
