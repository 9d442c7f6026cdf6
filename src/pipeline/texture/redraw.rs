//! Levels that are scaled, blurred or laid over a background: decoded, padded as floats, and encoded.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::chain::Chain;
use crate::backend::{Kind, Padder};
use crate::color::{Rgba, Transfer};
use crate::error::Warnings;
use crate::frame::{Frame, Pool};
use crate::geometry::Geometry;
use crate::layout::{Component, Layout, Model, Texel};
use crate::pipeline::background;
use crate::texture::{Alpha, Format, Level, Pixel};
use crate::units::Size;

/// Every slice of `source` on a flat canvas. Texels that the padding leaves as they were are copied.
pub fn level(
    chain: &Chain<'_>,
    source: &Level,
    level: usize,
    geometry: Geometry,
    warnings: &mut Warnings,
) -> Result<(Level, Kind)> {
    let format = &chain.source.format;
    let mut scene = chain.scene(floats(format.alpha == Alpha::Straight), source.size, level, geometry);
    scene.texels = scene.layout.texels(&format.stored(chain.request.color()));
    scene.space.transfer = if format.is_float() { Transfer::Linear } else { Transfer::Srgb };
    let backdrop = chain.request.background.as_deref();
    let backdrop = backdrop.map(|path| backdrop_pixels(chain, path, level, geometry, warnings)).transpose()?;
    let see_through = backdrop.is_some() && scene.layout.alpha;
    let mut padder = Padder::new(chain.backend, &scene, backdrop)?;

    let (Geometry { canvas: size, picture, .. }, block) = (geometry, format.texel.block);
    let mut canvas = Pool::new(&format.layout().extents(size), source.slices).take()?;
    for slice in 0..source.slices {
        let pixels = decode(format, source, slice)?;
        let padded = padder.pad(pixels.clone())?;
        let original = |column: usize, row: usize| {
            let (left, top) =
                ((column * block.width).checked_sub(picture.x)?, (row * block.height).checked_sub(picture.y)?);
            let right = size.width.min((column + 1) * block.width) - picture.x;
            let bottom = size.height.min((row + 1) * block.height) - picture.y;
            let opaque = || (top..bottom).all(|y| (left..right).all(|x| pixel(&pixels, x, y)[3] >= 1.0));
            let kept =
                !scene.is_scaled() && Size::new(right, bottom).fits_in(source.size) && (!see_through || opaque());
            kept.then(|| source.texel(format, slice, left / block.width, top / block.height))
        };
        let plane = canvas.plane_mut(0);
        let rows = plane.data.par_chunks_mut(plane.pitch).skip(slice * plane.extent.rows).take(plane.extent.rows);
        rows.enumerate().try_for_each(|(row, texels)| -> Result<()> {
            for (column, texel) in texels[..plane.extent.row_bytes].chunks_exact_mut(format.texel.bytes).enumerate() {
                match original(column, row) {
                    Some(original) => texel.copy_from_slice(original),
                    None => Level::draw_texel(format, size, (column, row), texel, |x, y| pixel(&padded, x, y))?,
                }
            }
            Ok(())
        })?;
    }
    Ok((Level { size, slices: source.slices, frame: Frame::new(canvas) }, padder.kind()))
}

/// One plane of [`Pixel`]s. With `alpha` the colours are weighted by the last component when they are filtered.
fn floats(alpha: bool) -> Layout {
    let planar = Layout::planar_float(Model::Rgb, alpha, &[Size::ONE; 4]);
    let packed = |c: &Component| Component { plane: 0, step: size_of::<Pixel>(), offset: c.plane * c.bytes, ..*c };
    let planes = vec![Texel { bytes: size_of::<Pixel>(), block: Size::ONE }];
    Layout { components: planar.components.iter().map(packed).collect(), planes, ..planar }
}

fn pixel(frame: &Frame, x: usize, y: usize) -> Pixel {
    bytemuck::pod_read_unaligned(&frame.plane(0).row(y)[x * size_of::<Pixel>()..][..size_of::<Pixel>()])
}

fn decode(format: &Format, source: &Level, slice: usize) -> Result<Frame> {
    let mut canvas = Pool::new(&floats(false).extents(source.size), 1).take()?;
    let (plane, band) = (canvas.plane_mut(0), format.texel.block.height);
    plane.data.par_chunks_mut(plane.pitch * band).enumerate().try_for_each(|(index, rows)| -> Result<()> {
        let pixels = source.pixels(format, slice, index * band..index * band + rows.len() / plane.pitch)?;
        for (row, pixels) in rows.chunks_exact_mut(plane.pitch).zip(pixels.chunks_exact(source.size.width)) {
            row[..plane.extent.row_bytes].copy_from_slice(bytemuck::cast_slice(pixels));
        }
        Ok(())
    })?;
    Ok(Frame::new(canvas))
}

/// The background, in the values that the texture stores.
fn backdrop_pixels(
    chain: &Chain<'_>,
    path: &Path,
    level: usize,
    geometry: Geometry,
    warnings: &mut Warnings,
) -> Result<Frame> {
    let (format, layout) = super::export::known("rgba64le")?;
    let scene = chain.scene(layout.clone(), geometry.picture.size, level, geometry);
    let rendered = background::render(path, &scene, warnings)?;
    Frame::build(&floats(false).extents(geometry.canvas), 1, |_, y, row| {
        let from = rendered.plane(0).row(y);
        for (x, to) in row.chunks_exact_mut(size_of::<Pixel>()).enumerate() {
            let signal = |index: usize| f64::from(layout.read(&layout.components[index], from, x)) / 65535.0;
            let pixel: Pixel = chain.source.format.stored(Rgba(std::array::from_fn(signal))).map(|value| value as f32);
            to.copy_from_slice(bytemuck::bytes_of(&pixel));
        }
    })
}
