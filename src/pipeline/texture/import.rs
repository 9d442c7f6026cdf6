//! An image as a texture of one level, in the uncompressed format that matches it.

use anyhow::{Context, Result};

use super::stream::Input;
use crate::error::{Warnings, usage};
use crate::media::{self, Picture, Still};
use crate::pad::avutil::PixFmt;
use crate::pad::color::Transfer;
use crate::pad::layout::{Layout, Model};
use crate::pipeline::{Shape, Task};
use crate::texture::{Header, Level, Pixel, Plain};

/// The texture's header, the shape that the image had, and the texels.
pub fn picture(task: &Task<'_>, input: &Input, warnings: &mut Warnings) -> Result<(Header, Shape, Level)> {
    let Still { picture, has_more_frames, metadata } =
        media::read_still(Some(&input.path), warnings).context("neither a DDS texture nor an image")?;
    if has_more_frames && task.options.frames != Some(1) {
        return Err(usage!("a texture takes one picture, and this input has more; add --frames 1 to take the first"));
    }
    if !metadata.is_empty() {
        warnings.add(format!("DDS has no place for the image's {}; keep the original for that", metadata.join(", ")));
    }
    let source = Shape { size: picture.size, format: picture.format.name() };
    let (picture, layout) = as_rgb_or_grey(picture)?;
    let space = picture.tags.resolve(&layout, picture.size);
    if space.transfer.is_hdr() || picture.tags.has_wide_gamut() {
        warnings.add("DDS has no tag for this image's colour space; its values are kept, and will be taken for sRGB");
    }
    let header = Header::plain(plain(task, &layout), picture.size)?;
    // A float texture is linear, whatever curve the image's floats have.
    let to_light = (layout.float && space.transfer != Transfer::Linear).then_some(space.transfer);
    let level = Level::draw(&header.format, picture.size, 1, |_, rows| {
        let mut pixels: Vec<Pixel> = vec![[1.0; 4]; picture.size.width];
        for (index, c) in layout.components.iter().enumerate() {
            let channels = match index {
                _ if layout.alpha && index + 1 == layout.components.len() => 3..4,
                _ if layout.model == Model::Grey => 0..3,
                _ => index..index + 1,
            };
            let ((scale, offset), row) =
                (space.quantizer(&layout, index), picture.frame.plane(c.plane).row(rows.start));
            let curve = to_light.filter(|_| channels.start < 3);
            for (x, pixel) in pixels.iter_mut().enumerate() {
                let signal = (f64::from(layout.read(c, row, x)) - offset) / scale;
                pixel[channels.clone()].fill(curve.map_or(signal, |curve| curve.decode(signal)) as f32);
            }
        }
        Ok(pixels)
    })?;
    Ok((header, source, level))
}

fn as_rgb_or_grey(picture: Picture) -> Result<(Picture, Layout)> {
    let layout_of = |format: PixFmt| Layout::of(format).with_context(|| format!("cannot read {}", format.name()));
    let layout = layout_of(picture.format)?;
    if matches!(layout.model, Model::Rgb | Model::Grey) {
        return Ok((picture, layout));
    }
    let format = PixFmt::known(match (layout.depth() > 8, layout.alpha) {
        (true, _) => "rgba64le",
        (false, true) => "rgba",
        (false, false) => "rgb24",
    });
    Ok((media::convert(&picture, format)?, layout_of(format)?))
}

/// The smallest format that holds both the image and its border.
fn plain(task: &Task<'_>, layout: &Layout) -> Plain {
    let color = task.request.color();
    let alpha = layout.alpha || !color.is_opaque();
    let grey = layout.model == Model::Grey && color.is_grey() && !alpha && task.request.background.is_none();
    match (layout.float, layout.depth() > 8, grey) {
        (true, _, true) => Plain::GreyFloat,
        (true, _, false) => Plain::RgbaFloat,
        (false, true, true) => Plain::Grey16,
        (false, true, false) => Plain::Rgba16,
        (false, false, true) => Plain::Grey8,
        (false, false, false) if alpha => Plain::Rgba8,
        (false, false, false) => Plain::Rgb8,
    }
}
