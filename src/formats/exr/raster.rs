//! The samples of one channel, as a file stores them.

use anyhow::{Context, Result};
use exr::meta::attribute::{IntegerBounds, SampleType};
use half::f16;
use rayon::prelude::*;

use crate::ffmpeg::Picture;
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::{Frame, Pool};
use crate::pad::layout::Layout;
use crate::pad::units::{Rect, Size};

/// A sample for every pixel, in little-endian rows. A subsampled channel has each of its samples several times.
pub struct Raster {
    pub kind: SampleType,
    pub size: Size,
    bytes: Vec<u8>,
}

pub fn size_of(window: IntegerBounds) -> Size {
    Size::new(window.size.0, window.size.1)
}

impl Raster {
    /// All zeros.
    pub fn new(kind: SampleType, size: Size) -> Raster {
        Raster { kind, size, bytes: vec![0; size.width * size.height * kind.bytes_per_sample()] }
    }

    /// Halves or floats, which `value(x, y)` gives.
    pub fn of_floats(kind: SampleType, size: Size, value: impl Fn(usize, usize) -> f32 + Sync) -> Raster {
        Raster::of_rows(kind, size, |y, row| {
            for (x, sample) in row.chunks_exact_mut(kind.bytes_per_sample()).enumerate() {
                convert(&value(x, y).to_le_bytes(), sample);
            }
        })
    }

    /// Component `index` of a planar `picture`, whose samples are integers only if `kind` is.
    pub fn of_component(picture: &Picture, index: usize, kind: SampleType) -> Result<Raster> {
        let layout = Layout::of(picture.format).context("the canvas has no layout")?;
        let plane = picture.frame.plane(layout.components[index].plane);
        Ok(Raster::of_rows(kind, picture.size, |y, row| convert_row(plane.row(y), row, picture.size.width)))
    }

    fn of_rows(kind: SampleType, size: Size, fill: impl Fn(usize, &mut [u8]) + Sync) -> Raster {
        let mut raster = Raster::new(kind, size);
        let rows = raster.bytes.par_chunks_mut(size.width * kind.bytes_per_sample());
        rows.enumerate().for_each(|(y, row)| fill(y, row));
        raster
    }

    /// The bytes of `count` samples, from the one at `x` in row `y`.
    pub fn run(&self, x: usize, y: usize, count: usize) -> &[u8] {
        let bytes = self.kind.bytes_per_sample();
        &self.bytes[(y * self.size.width + x) * bytes..][..count * bytes]
    }

    pub fn run_mut(&mut self, x: usize, y: usize, count: usize) -> &mut [u8] {
        let bytes = self.kind.bytes_per_sample();
        &mut self.bytes[(y * self.size.width + x) * bytes..][..count * bytes]
    }

    /// A sample that is a half or a float.
    pub fn float(&self, x: usize, y: usize) -> f32 {
        let mut bytes = [0; 4];
        convert(self.run(x, y, 1), &mut bytes);
        f32::from_le_bytes(bytes)
    }

    /// Lays all of `other` over this, with its corner at `x`, `y`.
    pub fn paste(&mut self, other: &Raster, x: usize, y: usize) {
        let Size { width, height } = other.size;
        (0..height).for_each(|row| convert_row(other.run(0, row, width), self.run_mut(x, y + row, width), width));
    }

    /// Whether its floats have nothing in their lowest byte.
    pub fn fits_in_24_bits(&self) -> bool {
        self.bytes.iter().step_by(4).all(|&byte| byte == 0)
    }

    pub fn is_zero_outside(&self, Rect { x, y, size }: Rect) -> bool {
        let is_zero = |from: usize, to: usize, row| self.run(from, row, to - from).iter().all(|&byte| byte == 0);
        (0..self.size.height).all(|row| match (y..y + size.height).contains(&row) {
            true => is_zero(0, x, row) && is_zero(x + size.width, self.size.width, row),
            false => is_zero(0, self.size.width, row),
        })
    }

    /// `area` at a smaller `size`. Each sample is the mean of those that it covers, or of integers the first.
    pub fn reduced(&self, area: Rect, size: Size) -> Raster {
        let cover = |at: usize, new: usize, start: usize, old: usize| {
            start + at * old / new..start + ((at + 1) * old).div_ceil(new)
        };
        let across = |x| cover(x, size.width, area.x, area.size.width);
        let down = |y| cover(y, size.height, area.y, area.size.height);
        if self.kind == SampleType::U32 {
            return Raster::of_rows(self.kind, size, |y, row| {
                for (x, sample) in row.chunks_exact_mut(4).enumerate() {
                    sample.copy_from_slice(self.run(across(x).start, down(y).start, 1));
                }
            });
        }
        Raster::of_floats(self.kind, size, |x, y| {
            let values = down(y).flat_map(|row| across(x).map(move |column| f64::from(self.float(column, row))));
            (values.sum::<f64>() / (across(x).len() * down(y).len()) as f64) as f32
        })
    }
}

/// A picture in a planar `format`, with a raster for each of its components.
pub fn picture(format: PixFmt, components: &[&Raster]) -> Result<Picture> {
    let layout = Layout::of(format).context("the picture has no layout")?;
    let size = components[0].size;
    let mut canvas = Pool::new(&layout.extents(size), 1).take()?;
    for (component, raster) in layout.components.iter().zip(components) {
        let plane = canvas.plane_mut(component.plane);
        plane.data.par_chunks_mut(plane.pitch).take(size.height).enumerate().for_each(|(y, row)| {
            convert_row(raster.run(0, y, size.width), &mut row[..plane.extent.row_bytes], size.width);
        });
    }
    Ok(Picture { frame: Frame::new(canvas), format, size, tags: ColorTags::NONE, palette: None })
}

fn convert_row(from: &[u8], to: &mut [u8], count: usize) {
    if from.len() == to.len() {
        return to.copy_from_slice(from);
    }
    let (old, new) = (from.len() / count, to.len() / count);
    from.chunks_exact(old).zip(to.chunks_exact_mut(new)).for_each(|(from, to)| convert(from, to));
}

/// Copies a sample, or changes it between a half and a float. Every half comes back as it was, even a NaN.
#[inline]
fn convert(from: &[u8], to: &mut [u8]) {
    match (from, to.len()) {
        (&[a, b], 4) => {
            let (half, bits) = (f16::from_le_bytes([a, b]), u32::from(u16::from_le_bytes([a, b])));
            let nan = (bits & 0x8000) << 16 | 0x7f80_0000 | (bits & 0x3ff) << 13;
            to.copy_from_slice(&if half.is_nan() { nan } else { half.to_f32().to_bits() }.to_le_bytes());
        }
        (&[a, b, c, d], 2) => {
            let value = f32::from_le_bytes([a, b, c, d]);
            let (sign, payload) = ((value.to_bits() >> 16) as u16 & 0x8000, (value.to_bits() >> 13) as u16 & 0x3ff);
            let half = match value {
                _ if value.is_nan() => f16::from_bits(sign | 0x7c00 | payload.max(1)),
                _ if value.is_infinite() => f16::from_f32(value),
                // A filter's overshoot must not turn the brightest value into an infinity.
                _ => f16::from_f32(value.clamp(f16::MIN.into(), f16::MAX.into())),
            };
            to.copy_from_slice(&half.to_le_bytes());
        }
        _ => to.copy_from_slice(from),
    }
}
