//! Bands of rows, each of which can be converted as if it were a picture of its own.

use std::ops::Range;

use crate::pad::frame::{Canvas, Frame, Pixels, Plane};
use crate::pad::layout::{Extent, Layout};
use crate::pad::units::{Rect, Size};

/// Some rows of a picture, in pixels.
pub struct Band {
    /// The rows that this band is for.
    pub own: Range<usize>,
    /// Those, and the rows around them that resampling their chroma reads.
    pub padded: Range<usize>,
}

impl Band {
    /// Bands of about `most` rows that cover `rows` of a picture that is `height` high and has this chroma `grid`.
    pub fn cover(rows: Range<usize>, most: usize, height: usize, grid: Size) -> Vec<Band> {
        // One row of chroma from each field: the period of the chroma filters, and also their reach.
        let step = 2 * grid.height;
        let margin = if grid.height > 1 { step } else { 0 };
        let rows = rows.start / step * step..rows.end.next_multiple_of(step).min(height);
        let length = rows.len().div_ceil(rows.len().div_ceil(most).max(1)).max(1).next_multiple_of(step);
        let band = |start: usize| {
            let end = (start + length).min(rows.end);
            Band { own: start..end, padded: start.saturating_sub(margin)..(end + margin).min(height) }
        };
        rows.clone().step_by(length).map(band).collect()
    }

    /// The padded band, in a picture that is `width` wide.
    pub fn rect(&self, width: usize) -> Rect {
        Rect { x: 0, y: self.padded.start, size: Size::new(width, self.padded.len()) }
    }

    /// Copies this band's own rows from `padded`, which starts where the padded band does, to the whole `canvas`.
    pub fn paste(&self, padded: &Canvas, layout: &Layout, canvas: &mut Canvas) {
        for (index, texel) in layout.planes.iter().enumerate() {
            let own = in_blocks(&self.own, texel.block);
            let from = padded.plane(index).rows().skip(own.start - self.padded.start / texel.block.height);
            let to = canvas.plane_mut(index).rows().skip(own.start).take(own.len());
            to.zip(from).for_each(|(to, from)| to.copy_from_slice(from));
        }
    }
}

/// The rows of `block`s that hold these `rows` of pixels.
pub(super) fn in_blocks(rows: &Range<usize>, block: Size) -> Range<usize> {
    rows.start / block.height..rows.end.div_ceil(block.height)
}

/// The byte and the row of `plane` at which `rect` starts.
pub fn corner(layout: &Layout, plane: usize, rect: Rect) -> (usize, usize) {
    let texel = layout.planes[plane];
    (rect.x / texel.block.width * texel.bytes, rect.y / texel.block.height)
}

/// The part of `frame` inside `rect`. It shares the pixels.
pub fn crop(frame: &Frame, layout: &Layout, rect: Rect) -> Frame {
    let corners = (0..layout.planes.len()).map(|plane| corner(layout, plane, rect)).collect();
    Frame::new(Cropped { frame: frame.clone(), corners, extents: layout.extents(rect.size) })
}

struct Cropped {
    frame: Frame,
    corners: Vec<(usize, usize)>,
    extents: Vec<Extent>,
}

impl Pixels for Cropped {
    fn planes(&self) -> usize {
        self.extents.len()
    }

    fn plane(&self, index: usize) -> Plane<'_> {
        let whole = self.frame.plane(index);
        let (left, top) = self.corners[index];
        Plane { data: &whole.data[top * whole.pitch + left..], pitch: whole.pitch, extent: self.extents[index] }
    }
}
