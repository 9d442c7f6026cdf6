//! Levels that are scaled, blurred or laid over a background: decoded, padded as pixels, and encoded.

use anyhow::Result;
use rayon::prelude::*;

use super::chain::Chain;
use crate::backend::Padder;
use crate::ffmpeg::Picture;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{Rgba, Transfer};
use crate::pad::frame::{Frame, Pool};
use crate::pad::geometry::Geometry;
use crate::pad::plan::Scene;
use crate::pad::units::Size;
use crate::texture::{Level, Raster};
use crate::transform::background;

/// The scene for a `level` of this `size`, and the layout that it is drawn in.
pub fn scene(chain: &Chain<'_>, size: Size, level: usize, geometry: Geometry) -> Result<(Scene, Raster)> {
    let format = &chain.plan.source.format;
    let raster = Raster::holding(format)?;
    let mut scene = chain.scene(raster.0.clone(), size, level, geometry);
    scene.texels = raster.texels(format.stored(chain.request.color()));
    scene.space.transfer = if format.is_float() { Transfer::Linear } else { Transfer::Srgb };
    Ok((scene, raster))
}

/// Every slice of `source` on a flat canvas. Texels that the padding leaves as they were are copied.
pub fn level(chain: &Chain<'_>, source: &Level, level: usize, geometry: Geometry) -> Result<Level> {
    let format = &chain.plan.source.format;
    let (scene, raster) = scene(chain, source.size, level, geometry)?;
    let backdrop = chain.background.map(|picture| backdrop(chain, picture, &scene, &raster));
    let see_through = backdrop.is_some() && scene.layout.alpha;
    let mut padder = Padder::new(&chain.backend, &scene, backdrop.transpose()?)?;

    let (Geometry { canvas: size, picture, .. }, block) = (geometry, format.texel.block);
    let mut canvas = Pool::new(&format.layout().extents(size), source.slices).take()?;
    for slice in 0..source.slices {
        let decoded = raster.decode(format, source, slice, |pixel| pixel)?;
        let padded = padder.pad(decoded.clone())?;
        let (before, after) = (raster.reader(&decoded), raster.reader(&padded));
        let original = |column: usize, row: usize| {
            let left = (column * block.width).checked_sub(picture.x)?;
            let top = (row * block.height).checked_sub(picture.y)?;
            let right = size.width.min((column + 1) * block.width) - picture.x;
            let bottom = size.height.min((row + 1) * block.height) - picture.y;
            let inside = !scene.is_scaled() && Size::new(right, bottom).fits_in(source.size);
            let opaque = || (top..bottom).all(|y| (left..right).all(|x| before(x, y)[3] >= 1.0));
            (inside && (!see_through || opaque()))
                .then(|| source.texel(format, slice, left / block.width, top / block.height))
        };
        let plane = canvas.plane_mut(0);
        let rows = plane.data.par_chunks_mut(plane.pitch).skip(slice * plane.extent.rows).take(plane.extent.rows);
        rows.enumerate().try_for_each(|(row, texels)| -> Result<()> {
            for (column, texel) in texels[..plane.extent.row_bytes].chunks_exact_mut(format.texel.bytes).enumerate() {
                match original(column, row) {
                    Some(original) => texel.copy_from_slice(original),
                    None => Level::draw_texel(format, size, (column, row), texel, &after)?,
                }
            }
            Ok(())
        })?;
    }
    Ok(Level { size, slices: source.slices, frame: Frame::new(canvas) })
}

/// The background for `scene`, in the values that the texture stores.
fn backdrop(chain: &Chain<'_>, picture: &Picture, scene: &Scene, raster: &Raster) -> Result<Frame> {
    let (srgb, size) = (Raster::of(PixFmt::known("rgba64le"))?, scene.geometry.canvas);
    let rendered = background::render(picture, &chain.scene(srgb.0.clone(), scene.source, 0, scene.geometry), None)?;
    let color = srgb.reader(&rendered);
    let stored = |x, y| chain.plan.source.format.stored(Rgba(color(x, y).map(f64::from))).map(|value| value as f32);
    raster.draw(size, 1, |y, _| Ok((0..size.width).map(|x| stored(x, y)).collect()))
}
