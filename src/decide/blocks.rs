//! Whether a stream is padded with its own blocks kept, and not decoded and encoded again.

use std::sync::Arc;

use anyhow::Result;

use super::{BlockPlan, Codec, Coder, Conditions, Container, Options, OutputOptions, PixelPlan, paint};
use crate::blocks::{BlockCodec, Placement, Refusal};
use crate::diagnostics::{WarningCode, Warnings, usage};
use crate::metadata::ImageKind;
use crate::pad::geometry::{Geometry, Subject};
use crate::pad::layout::{Layout, Model};
use crate::pad::request::{Address, Fill, Paint};
use crate::pad::units::{Orientation, Rect, Size};
use crate::pixels::{Traits, color_texels, holds_same_values};
use crate::source::{Source, Video};

/// The warnings of padding pixels that hold for blocks too.
const OF_GEOMETRY: [WarningCode; 5] = [
    WarningCode::CropRounded,
    WarningCode::SizeRounded,
    WarningCode::OffsetRounded,
    WarningCode::OffsetCentered,
    WarningCode::BorderAlphaLost,
];

/// One stream that is to be padded.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub source: &'a Source,
    pub video: &'a Video,
    pub options: &'a Options,
    pub conditions: Conditions<'a>,
    pub container: &'a Container,
}

/// The plan that `pad_pixels` makes, with the blocks kept where they can be.
pub fn decide(
    case: Case<'_>,
    pad_pixels: impl Fn(&Options, &mut Warnings) -> Result<PixelPlan>,
    warnings: &mut Warnings,
) -> Result<PixelPlan> {
    let Case { video, options, container, .. } = case;
    let codec = Codec::find(&video.stream.codec);
    let Some(blocks) = codec.blocks.filter(|_| !container.is_null()) else { return pad_pixels(options, warnings) };
    if !container.holds_video(&video.stream.codec) {
        let mut plan = pad_pixels(options, warnings)?;
        plan.details
            .push(format!("the blocks cannot be kept: {} is not written to {}", video.stream.codec, container.name));
        return Ok(plan);
    }
    let is_lossless = options.output.lossless;
    // For a JPEG, keeping the blocks is the only way to lose nothing.
    let is_required = is_lossless && codec.image == Some(ImageKind::Jpeg);
    let (mut plain, mut heard) = (options.clone(), Warnings::default());
    plain.output.lossless = false;
    let mut plan = pad_pixels(&plain, &mut heard)?;
    let asked = match options.output.snap || (is_required && !options.request.is_exact()) {
        true => {
            let free = Subject { offset_grid: Size::ONE, ..plan.subject };
            Some(Geometry::resolve(&plan.request, &free, &mut Warnings::default())?.picture)
        }
        false => None,
    };
    let kept =
        check_flags(Case { options: &plain, ..case }).and_then(|()| keep(blocks, video, &mut plan, asked, is_lossless));
    if let Err(reason) = kept {
        if is_lossless {
            let is_changed = !is_required || plan.encoding.name != video.stream.codec;
            plan = pad_pixels(options, warnings).map_err(|cause| match is_changed {
                true => cause,
                false => usage!(
                    "a JPEG is padded without loss only by keeping its blocks, and {reason}; leave out {}, or write png \
                     or ffv1",
                    if options.request.mask { "--mask" } else { "--lossless" }
                ),
            })?;
        } else {
            warnings.merge(heard);
            if options.output.snap {
                let text = format!("--snap has no effect, and the picture is encoded again: {reason}");
                warnings.add(WarningCode::OptionIgnored, text);
            }
        }
        plan.details.push(format!("the blocks cannot be kept: {reason}"));
        return Ok(plan);
    }
    let holds =
        |code: WarningCode| OF_GEOMETRY.contains(&code) && (asked.is_none() || code != WarningCode::OffsetRounded);
    heard.iter().filter(|warning| holds(warning.code)).for_each(|warning| warnings.add(warning.code, &warning.text));
    let Rect { x, y, .. } = plan.geometry.picture;
    if let Some(old) = asked.filter(|old| (old.x, old.y) != (x, y)) {
        let text = format!("the picture moves from {},{} to {x},{y}, where its blocks can be kept", old.x, old.y);
        match options.output.snap {
            true => plan.details.push(text),
            false => warnings.add(WarningCode::OffsetRounded, text),
        }
    }
    Ok(plan)
}

/// Keeps the blocks of a JPEG's further picture too, if it happens to lie on its grid.
pub fn follow(leader: &BlockPlan, video: &Video, plan: &mut PixelPlan, warnings: &mut Warnings) {
    let Some(blocks) = Codec::find(&video.stream.codec).blocks else { return };
    if let Err(reason) = keep(blocks, video, plan, None, leader.is_required)
        && leader.is_required
    {
        warnings.add(WarningCode::BlocksEncoded, format!("{} is encoded again: {reason}", video.label));
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

fn check_flags(Case { source, video, options, conditions, container }: Case<'_>) -> Result<(), String> {
    let output = &options.output;
    require(source.script.is_none(), "subtitles are drawn")?;
    require(!conditions.names_backend, "a back end is named")?;
    let codec = output.codec.clone().filter(|name| Codec::proper_name(name) != video.stream.codec);
    require(
        !OutputOptions { codec, ..output.clone() }.asks_to_encode() && !output.no_follow,
        "a flag is for an encoder",
    )?;
    require(output.pix_fmt.is_none_or(|format| format == video.format.pix_fmt), "the pixel format changes")?;
    require(source.is_image() == container.is_image(), "a still becomes a video, or a video a still")
}

/// Gives `plan` its blocks. If the picture may move, it goes as near as it can to where it is `asked` to be.
fn keep(
    codec: BlockCodec,
    video: &Video,
    plan: &mut PixelPlan,
    asked: Option<Rect>,
    is_required: bool,
) -> Result<(), String> {
    let (Geometry { canvas, mut picture, .. }, input) = (plan.geometry, video.format);
    let is_still = matches!(plan.encoding.coder, Coder::Image(..));
    let is_flat = matches!(plan.request.fill(), Fill::Address([Address::Color, Address::Color, _]));
    require(plan.encoding.name == video.stream.codec, "the codec changes")?;
    require(is_flat && plan.request.background.is_none(), "the border is no flat colour")?;
    require(picture.size == plan.crop.size, "the picture is scaled")?;
    require(plan.geometry.cells.is_none(), "the picture is a sheet of cells")?;
    require(is_still || !plan.is_cropped(), "the video is cropped")?;
    require(is_still || input.orientation == Orientation::UPRIGHT, "the video is turned")?;
    let first = video.first_packet.as_deref().ok_or("this kind of file is cropped, or is read only as pixels")?;
    let (color, depth) = color(video, plan)?;

    let stored_grid = (codec.grid)(first).map_err(|refusal| refusal.to_string())?;
    let (grid, crop) = (input.orientation.apply(stored_grid), input.orientation.stored(plan.crop, plan.whole));
    require(crop.starts_on(stored_grid), &format!("the crop is off their grid of {grid}"))?;
    let Orientation { flip_x, flip_y, .. } = input.orientation;
    let wanted = asked.unwrap_or(picture);
    let place = nearest(wanted.x, picture.size.width, canvas.width, grid.width, flip_x)
        .zip(nearest(wanted.y, picture.size.height, canvas.height, grid.height, flip_y))
        .ok_or(format!("the picture is turned, and the canvas has no room for it on the grid of {grid}"))?;
    if asked.is_none() && place != (picture.x, picture.y) {
        let (x, y) = place;
        let from = if flip_x || flip_y { ", which counts from the far edge of a flipped picture" } else { "" };
        return Err(format!(
            "{},{} is off their grid of {grid}{from}; --snap moves it to {x},{y}",
            picture.x, picture.y
        ));
    }
    (picture.x, picture.y) = place;
    let placement = Placement { canvas, picture, color, depth };
    let padder =
        (!is_still).then(|| (codec.open)(first, &placement)).transpose().map_err(|refusal| refusal.to_string())?;
    if let Some(Err(Refusal::Unfit(reason))) = padder.as_ref().map(|padder| padder.pad(first)) {
        return Err(reason);
    }
    let [_, right, bottom, _] = picture.sides(canvas);
    let is_ragged = (right > 0 && !picture.size.width.is_multiple_of(grid.width))
        || (bottom > 0 && !picture.size.height.is_multiple_of(grid.height));
    // A JPEG has no lossless mode to turn to.
    let has_other_way = is_required && Codec::find(&video.stream.codec).image != Some(ImageKind::Jpeg);
    require(!(is_ragged && has_other_way), "the picture ends inside a block, which would be encoded again")?;
    plan.blocks = Some(BlockPlan { placement, crop, padder: padder.map(Arc::from), is_required });
    plan.geometry.picture = picture;
    (plan.encoding.wants_survey, plan.encoding.choices) = (false, Vec::new());
    Ok(())
}

/// The offset nearest to `wanted` at which the picture's first block starts on the grid. A flip puts that at its end.
fn nearest(wanted: usize, length: usize, canvas: usize, grid: usize, is_flipped: bool) -> Option<usize> {
    let first = if is_flipped { length.next_multiple_of(grid) - length } else { 0 };
    (first..=canvas - length).step_by(grid).min_by_key(|offset| offset.abs_diff(wanted))
}

/// The border's code values in the input's own format, and their bits.
fn color(video: &Video, plan: &PixelPlan) -> Result<([f64; 4], u32), String> {
    let (input, color) = (video.format, plan.request.color());
    let layout = Layout::of(input.pix_fmt).ok_or("its pixel format is an odd one")?;
    let is_clear = color.0[3] < 1.0 && Traits::of(plan.encoding.stored).alpha;
    require(layout.alpha || !is_clear, "the border can be seen through, and the picture has no alpha")?;
    require(
        layout.model != Model::Grey || color.is_grey() || plan.codes.is_some(),
        "the picture is grey, and the border is not",
    )?;
    let (old, new) = (input.tags, plan.encoding.tags);
    let is_same = old.matrix.equals(new.matrix) && old.full_range.unwrap_or(false) == new.full_range.unwrap_or(false);
    require(layout.model != Model::Yuv || is_same, "its colours are converted")?;
    let edge = paint::edge(&plan.request, video).filter(|edge| holds_same_values(edge.format, input.pix_fmt));
    let has_values = paint::values(&plan.request).is_some();
    require(!has_values || holds_same_values(input.pix_fmt, plan.work), "the values are for another pixel format")?;
    let codes = plan.codes.as_ref().filter(|_| plan.request.paint != Some(Paint::Auto));
    let texels = match edge.map(|edge| &edge.codes).or(codes) {
        Some(codes) => layout.texels(codes),
        None => color_texels(&layout, input.tags.resolve(&layout, input.size), color, plan.profile.as_deref()),
    };
    let code =
        |index: usize| layout.components.get(index).map_or(0.0, |c| f64::from(layout.read(c, &texels[c.plane], 0)));
    Ok((std::array::from_fn(code), layout.depth()))
}
