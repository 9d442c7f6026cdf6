//! One level of a texture, with all its layers or slices, and its pixels.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use super::{Pixel, TexelFormat};
use crate::pad::frame::{Frame, Pool};
use crate::pad::units::Size;

/// One plane of texels.
#[derive(Clone)]
pub struct Level {
    pub size: Size,
    pub slices: usize,
    pub frame: Frame,
}

impl Level {
    /// A level whose rows of texels `fill(slice, row, bytes)` writes, on all cores.
    pub fn build(
        format: &TexelFormat,
        size: Size,
        slices: usize,
        fill: impl Fn(usize, usize, &mut [u8]) -> Result<()> + Sync,
    ) -> Result<Level> {
        let mut canvas = Pool::new(&format.layout().extents(size), slices).take()?;
        let plane = canvas.plane_mut(0);
        let extent = plane.extent;
        let rows = plane.data.par_chunks_mut(plane.pitch).enumerate();
        rows.try_for_each(|(row, bytes)| fill(row / extent.rows, row % extent.rows, &mut bytes[..extent.row_bytes]))?;
        Ok(Level { size, slices, frame: Frame::new(canvas) })
    }

    /// A level encoded from pixels. `pixels(slice, rows)` gives those rows, one after another.
    pub fn draw(
        format: &TexelFormat,
        size: Size,
        slices: usize,
        pixels: impl Fn(usize, Range<usize>) -> Result<Vec<Pixel>> + Sync,
    ) -> Result<Level> {
        let block = format.texel.block;
        Level::build(format, size, slices, |slice, row, bytes| {
            let top = row * block.height;
            let band = pixels(slice, top..size.height.min(top + block.height))?;
            bytes.chunks_exact_mut(format.texel.bytes).enumerate().try_for_each(|(column, texel)| {
                Level::draw_texel(format, size, (column, row), texel, |x, y| band[(y - top) * size.width + x])
            })
        })
    }

    /// Encodes the texel at `(column, row)` of a level of `size`. What hangs over the level's edge repeats the edge.
    pub fn draw_texel(
        format: &TexelFormat,
        size: Size,
        (column, row): (usize, usize),
        texel: &mut [u8],
        pixel: impl Fn(usize, usize) -> Pixel,
    ) -> Result<()> {
        if !format.is_compressed() {
            return format.encode(&[pixel(column, row)], texel);
        }
        let at = |index: usize| {
            pixel((column * 4 + index % 4).min(size.width - 1), (row * 4 + index / 4).min(size.height - 1))
        };
        format.encode(&std::array::from_fn::<_, 16, _>(at), texel)
    }

    /// One row of texels.
    pub fn row(&self, slice: usize, row: usize) -> &[u8] {
        self.frame.plane(0).slice(slice).row(row)
    }

    pub fn texel(&self, format: &TexelFormat, slice: usize, column: usize, row: usize) -> &[u8] {
        &self.row(slice, row)[column * format.texel.bytes..][..format.texel.bytes]
    }

    /// Some rows of pixels, one after another.
    pub fn pixels(&self, format: &TexelFormat, slice: usize, rows: Range<usize>) -> Result<Vec<Pixel>> {
        let block = format.texel.block;
        let mut pixels = Vec::with_capacity(rows.len() * self.size.width + block.width);
        for row in rows.start / block.height..rows.end.div_ceil(block.height) {
            let decoded = format.decode(self.row(slice, row))?;
            for y in (0..block.height).filter(|y| rows.contains(&(row * block.height + y))) {
                let end = pixels.len() + self.size.width;
                pixels.extend(decoded.chunks_exact(block.width).skip(y).step_by(block.height).flatten());
                pixels.truncate(end);
            }
        }
        Ok(pixels)
    }
}
