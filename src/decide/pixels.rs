//! Settles what happens to one video stream: its codec, its canvas, or that it is copied.

use anyhow::Result;

use super::blocks::{self, Case};
use super::encoding::Encoding;
use super::framing::{Framing, subject};
use super::origin::Origin;
use super::pixel_plan::{PixelPlan, Watch};
use super::storage::{Border, Storage};
use super::{Action, Codec, Conditions, Container, Options, paint, texture};
use crate::backend::Workload;
use crate::diagnostics::{Warnings, usage};
use crate::metadata::ImageKind;
use crate::pad::geometry::{Geometry, crop};
use crate::pad::layout::Model;
use crate::pad::request::{Fill, Filter, Request};
use crate::pad::units::{Orientation, Ratio, Size};
use crate::pixels::grade::Grade;
use crate::pixels::{FrameFormat, Traits, holds_same_values};
use crate::source::{Shrink, Source, Video};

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
    let profile = paint::profile(source, video);
    let managed = paint::managed(&options.request, video, profile.as_deref());
    let mut request = paint::settled(managed, video, profile.clone())?;
    let mut input = video.format;
    if let Some(header) = source.texture() {
        input.pix_fmt = texture::raster_format(header, &request, options, container, warnings)?;
    }
    let origin = Origin::new(source, video, &input);
    let blank = video.blank.as_ref().filter(|_| !request.has_color() && container.like_input);
    let mut border = Border { index: paint::index(&request, video)?, ..Border::of(&request) };
    border.new_colors |= source.script.is_some();
    // A crop alone needs no entry in a palette.
    border.color = border.color.filter(|_| blank.is_none() && (request.sets_canvas() || video.palette.is_none()));
    let Framing { storage, mut work, crop, subject, geometry } =
        Framing::choose((&origin, &input), (&request, border), container, options, warnings)?;
    let work_tags = storage.tags(input.tags, origin.format, work, geometry.canvas);
    let tags = storage.tags(work_tags, work, storage.stored, geometry.canvas);

    let mut encoding = Encoding::new(video, &storage, (crop, &geometry), tags, container, &request);
    if !container.is_null() {
        encoding.choose_coder(&origin, &storage, container, &options.output, conditions, warnings)?;
    }
    let is_indexed = |format| Traits::of(format).is_indexed();
    let mut codes = blank.filter(|_| holds_same_values(input.pix_fmt, work)).cloned();
    let words =
        paint::words(if request.mask { &request } else { &options.request }, video, codes.as_deref(), profile.clone())?;
    if let Some(swatch) = paint::swatch(&request, video, &storage, (work, work_tags), profile.clone())? {
        request.color = Some(request.color.map_or_else(|| swatch.color(profile.clone()), Ok)?);
        codes = Some(swatch.codes);
    }
    if let Some(palette) = &storage.palette
        && palette.keeps_indices
        && (source.is_still() || (source.is_image() && (request.mask || border.index.is_some())))
        && is_indexed(input.pix_fmt)
        && is_indexed(storage.stored)
    {
        work = storage.stored;
        codes = Some(blank.cloned().unwrap_or_else(|| vec![palette.border as f64]));
    }
    if request.mask && !container.is_null() {
        check_mask(&origin, &storage, is_indexed(work))?;
    }
    let has_few_frames = source.is_image() || container.is_image() || options.output.frames == Some(1);
    let is_filtered = geometry.picture.size != subject.size || request.fill() == Fill::Blur;
    let workload = if !has_few_frames && encoding.hardware.is_none() && storage.is_slow(&options.output) {
        Workload::EncodeBound
    } else if !has_few_frames && is_filtered {
        Workload::Filtered
    } else {
        Workload::Light
    };
    let is_cropped = crop.size != input.size;
    let shrink = if is_cropped { Shrink::NONE } else { shrink(video, &request, geometry.picture.size) };
    let bars = video.bars.filter(|_| request.trims() && !video.is_seen_whole && is_cropped);
    let is_plainly_reduced = !source.is_image()
        && !is_cropped
        && geometry.picture.size.fits_in(input.size)
        && (request.filter, request.linear_light, subject.sar) == (Filter::default(), false, Ratio::ONE);
    let scaled = Some(geometry.picture.size).filter(|_| is_plainly_reduced);
    let grade = video.grade.clone().map(|grade| Grade { scaled, ..grade });
    let size = grade.as_ref().map_or(input.size, |grade| grade.result(&grade.decoded).size);
    Ok(PixelPlan {
        input: FrameFormat { size: size.in_blocks(Size::new(shrink.factor, shrink.factor)), ..input },
        shrink,
        grade,
        is_still: source.is_still(),
        request,
        codes,
        color: words,
        profile,
        work,
        work_tags,
        whole: input.size,
        crop,
        watch: bars.map(|bars| Watch { bars, can_start_again: conditions.can_start_again }),
        subject,
        geometry,
        thinned: None,
        workload,
        encoding,
        blocks: None,
        details: Vec::new(),
    })
}

/// Refuses a mask whose values, indices or palette would not stay as they are.
fn check_mask(origin: &Origin<'_>, storage: &Storage, pads_indices: bool) -> Result<()> {
    let is_indexed = origin.video.palette.is_some();
    if Codec::find(&origin.codec).image == Some(ImageKind::Gif) || (is_indexed && !origin.source.is_image()) {
        return Err(usage!(
            "--mask cannot keep the indices of {}, which is read as colours; give the mask as a PNG",
            origin.codec
        ));
    }
    let (old, new) = (Traits::of(origin.format), Traits::of(storage.stored));
    let keeps_model =
        old.model == new.model || (old.model == Model::Grey && matches!(new.model, Model::Rgb | Model::Yuv));
    let keeps_numbers = (old.depths, old.float, old.signed) == (new.depths, new.float, new.signed);
    let is_gif = storage.candidate.codec.image == Some(ImageKind::Gif);
    match &storage.palette {
        _ if !is_indexed && !is_gif && (storage.stored == origin.decoded || (keeps_model && keeps_numbers)) => Ok(()),
        _ if !is_indexed => Err(usage!(
            "--mask keeps every value, and those of {} would change as {} in {}; write a PNG or a TIFF, with no --pix-fmt",
            origin.decoded,
            storage.stored,
            storage.candidate.name
        )),
        Some(palette) if !palette.replaces_entry && pads_indices => Ok(()),
        _ if Traits::of(storage.stored).is_indexed() || storage.palette.is_none() => Err(usage!(
            "--mask leaves the palette alone, and it has no room for this colour; name an entry with --color value:N"
        )),
        _ => Err(usage!(
            "--mask keeps a palette's indices, and {} in {} has none; write a PNG or a TIFF",
            storage.candidate.name,
            storage.stored
        )),
    }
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
    let unheard = &mut Warnings::default();
    let is_unchanged = crop::resolve(request, &subject, video.bars.as_ref(), unheard)?.size == subject.size
        && Geometry::resolve(request, &subject, unheard)?.changes_nothing(&subject)
        && format.orientation == Orientation::UPRIGHT
        && (request.background.is_none() || !Traits::of(format.pix_fmt).alpha);
    let is_as_asked = !output.asks_to_encode()
        && output.pix_fmt.is_none_or(|asked| asked == format.pix_fmt)
        && (output.frames.is_none() || source.is_still());
    Ok(is_unchanged && is_as_asked && container.takes_copy(video, source))
}
