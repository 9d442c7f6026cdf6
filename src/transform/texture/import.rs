//! An image as a texture of one level, in the uncompressed format that matches it.

use anyhow::{Context, Result};

use crate::decide::TexturePlan;
use crate::ffmpeg::Picture;
use crate::pad::avutil::PixFmt;
use crate::pad::color::Transfer;
use crate::pad::layout::{Layout, Model};
use crate::pixels::{FrameFormat, convert, upright};
use crate::texture::{Level, Pixel};

/// A decoded picture as texels of the plan's format, by way of the RGB or grey format `through`.
pub fn level(input: &FrameFormat, picture: Picture, through: PixFmt, plan: &TexturePlan) -> Result<Level> {
    let mut picture = upright(input, picture, plan.profile.clone())?;
    if picture.format != through {
        picture = convert(&picture, through)?;
    }
    let layout = Layout::of(through).with_context(|| format!("cannot read {through}"))?;
    let space = picture.tags.resolve(&layout, picture.size);
    // A float texture is linear, whatever curve the image's floats have.
    let to_light = (layout.float && space.transfer != Transfer::Linear).then_some(space.transfer);
    Level::draw(&plan.source.format, picture.size, 1, |_, rows| {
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
    })
}
