//! Reads single pixels of any layout, on one scale.

use std::array::from_fn;

use anyhow::{Context, Result};

use crate::ffmpeg::Picture;
use crate::pad::frame::Plane;
use crate::pad::layout::Layout;
use crate::pad::units::Rect;

/// A value for each component. Inks and alpha are five.
pub type Pixel = [f32; 5];

pub struct Gauge<'a> {
    pub layout: Layout,
    planes: Vec<Plane<'a>>,
    scales: Pixel,
    /// Whether colours are stored as they are even where they cannot be seen.
    has_straight_alpha: bool,
}

impl<'a> Gauge<'a> {
    pub fn new(picture: &'a Picture) -> Result<Gauge<'a>> {
        let layout = Layout::of(picture.format).with_context(|| format!("{} cannot be read", picture.format))?;
        let scales = from_fn(|index| layout.components.get(index).map_or(0.0, |c| 1.0 / layout.white(c) as f32));
        let has_straight_alpha = layout.alpha && !picture.tags.premultiplied;
        Ok(Gauge { layout, planes: picture.frame.planes().collect(), scales, has_straight_alpha })
    }

    pub fn codes(&self, x: usize, y: usize) -> Pixel {
        let mut codes = Pixel::default();
        for (code, c) in codes.iter_mut().zip(&self.layout.components) {
            // Blocks are powers of two, and a division would take most of the time.
            let (x, y) = (x >> c.block.width.trailing_zeros(), y >> c.block.height.trailing_zeros());
            *code = self.layout.read(c, self.planes[c.plane].row(y), x);
        }
        codes
    }

    /// `codes` as shares of the range, about as they are seen. All that is clear looks alike.
    pub fn levels(&self, codes: Pixel) -> Pixel {
        let mut levels: Pixel = from_fn(|index| codes[index] * self.scales[index]);
        let colors = self.layout.colors();
        if self.layout.float {
            // No data is unlike any data, and zero is data.
            let seen = |light: f32| if light.is_finite() { light.abs().sqrt().copysign(light) } else { -1.0 };
            levels[..colors].iter_mut().for_each(|level| *level = seen(*level));
        }
        if self.has_straight_alpha {
            let alpha = levels[colors];
            levels[..colors].iter_mut().for_each(|level| *level *= alpha);
        }
        levels
    }

    pub fn at(&self, x: usize, y: usize) -> Pixel {
        self.levels(self.codes(x, y))
    }

    pub fn is_clear(&self, levels: Pixel) -> bool {
        self.layout.alpha && levels == Pixel::default()
    }

    /// Whether two rows have the same bytes within the columns of `rect`.
    pub fn has_same_rows(&self, rect: Rect, first: usize, second: usize) -> bool {
        self.planes.iter().zip(&self.layout.planes).all(|(plane, texel)| {
            let (width, height) = (texel.block.width, texel.block.height);
            let bytes = rect.x / width * texel.bytes..rect.columns().end.div_ceil(width) * texel.bytes;
            plane.row(first / height)[bytes.clone()] == plane.row(second / height)[bytes]
        })
    }
}

/// The largest difference in any component.
pub fn distance(a: Pixel, b: Pixel) -> f32 {
    a.into_iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, |most, each| if each > most { each } else { most })
}

/// The middle value of each component. There is at least one pixel.
pub fn median(pixels: &[Pixel]) -> Pixel {
    from_fn(|index| {
        let mut values: Vec<f32> = pixels.iter().map(|pixel| pixel[index]).collect();
        *values.select_nth_unstable_by(pixels.len() / 2, f32::total_cmp).1
    })
}

/// The pixel at `place` along the line that lies `depth` inside a `side` of `rect`: its top, right, bottom or left.
pub fn point(rect: Rect, side: usize, depth: usize, place: usize) -> (usize, usize) {
    match side {
        0 => (rect.x + place, rect.y + depth),
        1 => (rect.columns().end - 1 - depth, rect.y + place),
        2 => (rect.x + place, rect.rows().end - 1 - depth),
        _ => (rect.x + depth, rect.y + place),
    }
}

/// How long the lines along a `side` of `rect` are, and how many there are.
pub fn lines(rect: Rect, side: usize) -> (usize, usize) {
    let size = if side.is_multiple_of(2) { rect.size } else { rect.size.transposed() };
    (size.width, size.height)
}
