//! A texture's pixels as frames in an ordinary layout, which back ends can filter and encoders can take.

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{Alpha, Level, Pixel, TexelFormat};
use crate::pad::avutil::PixFmt;
use crate::pad::frame::{Frame, Pool};
use crate::pad::layout::{Component, Layout, Model};
use crate::pad::units::Size;

/// A grey, RGB or RGBA layout with the full range.
pub struct Raster(pub Layout);

impl Raster {
    pub fn of(format: PixFmt) -> Result<Raster> {
        Layout::of(format).map(Raster).with_context(|| format!("{} has no layout", format.name()))
    }

    /// The four channels of `format` as they are stored, in as few bytes as will do.
    pub fn holding(format: &TexelFormat) -> Result<Raster> {
        let alpha = format.alpha == Alpha::Straight;
        Ok(Raster(if format.is_deep() || format.is_integer() {
            Layout::planar_float(Model::Rgb, alpha, &[Size::ONE; 4])
        } else {
            Layout { alpha, ..Raster::of(PixFmt::known("rgba"))?.0 }
        }))
    }

    fn white(&self, c: &Component) -> f64 {
        if self.0.float { 1.0 } else { c.peak() as f64 }
    }

    /// One texel of `pixel` for each plane.
    pub fn texels(&self, pixel: [f64; 4]) -> Vec<Vec<u8>> {
        self.0.texels(&self.0.components.iter().zip(pixel).map(|(c, value)| value * self.white(c)).collect::<Vec<_>>())
    }

    /// A function from x and y to that pixel of `frame`, which has four components.
    pub fn reader<'a>(&'a self, frame: &'a Frame) -> impl Fn(usize, usize) -> Pixel + Sync + 'a {
        let component = |index: usize| {
            let c = &self.0.components[index];
            (c, frame.plane(c.plane), self.white(c) as f32)
        };
        let components: [_; 4] = std::array::from_fn(component);
        move |x, y| components.map(|(c, plane, white)| self.0.read(c, plane.row(y), x) / white)
    }

    /// One slice of `level`, with each pixel put through `change`.
    pub fn decode(
        &self,
        format: &TexelFormat,
        level: &Level,
        slice: usize,
        change: impl Fn(Pixel) -> Pixel + Sync,
    ) -> Result<Frame> {
        self.draw(level.size, format.texel.block.height, |top, rows| {
            Ok(level.pixels(format, slice, top..top + rows)?.into_iter().map(&change).collect())
        })
    }

    /// A frame made in bands of `band` rows, on all cores. `pixels(top, rows)` gives one of them.
    pub fn draw(
        &self,
        size: Size,
        band: usize,
        pixels: impl Fn(usize, usize) -> Result<Vec<Pixel>> + Sync,
    ) -> Result<Frame> {
        let mut canvas = Pool::new(&self.0.extents(size), 1).take()?;
        for index in 0..self.0.planes.len() {
            let plane = canvas.plane_mut(index);
            plane.data.par_chunks_mut(plane.pitch * band).enumerate().try_for_each(|(number, rows)| -> Result<()> {
                let pixels = pixels(number * band, rows.len() / plane.pitch)?;
                for (row, pixels) in rows.chunks_exact_mut(plane.pitch).zip(pixels.chunks_exact(size.width)) {
                    for (channel, c) in self.0.components.iter().enumerate().filter(|(_, c)| c.plane == index) {
                        let white = self.white(c);
                        for (x, pixel) in pixels.iter().enumerate() {
                            self.0.write(c, row, x, f64::from(pixel[channel]) * white);
                        }
                    }
                }
                Ok(())
            })?;
        }
        Ok(Frame::new(canvas))
    }
}
