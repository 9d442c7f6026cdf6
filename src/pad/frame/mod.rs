//! Frames: shared, read-only planes, which live in a pool of ours or in a decoder's memory.

mod pool;
mod transpose;
mod turn;

use std::sync::Arc;

use anyhow::Result;
pub use pool::{Allocator, Canvas, Memory, PlaneMut, Pool, ordinary_memory};
pub use turn::turn;

use crate::pad::layout::Extent;

/// Every plane has this many readable bytes after its last row, so vector loads need no special ending.
pub const SLACK: usize = 32;

/// A view of one plane. Its slices follow one another with no gap but the pitch's.
#[derive(Clone, Copy)]
pub struct Plane<'a> {
    /// From the first row to at least [`SLACK`] bytes past the last.
    pub data: &'a [u8],
    pub pitch: usize,
    pub extent: Extent,
}

impl<'a> Plane<'a> {
    /// The used bytes of row `y`, counting on through the slices.
    #[inline]
    pub fn row(&self, y: usize) -> &'a [u8] {
        &self.data[y * self.pitch..][..self.extent.row_bytes]
    }

    /// The rows of the first slice.
    pub fn rows(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.extent.rows).map(move |y| self.row(y))
    }

    /// The plane from slice `z` on.
    pub fn slice(self, z: usize) -> Plane<'a> {
        Plane { data: &self.data[z * self.extent.rows * self.pitch..], ..self }
    }
}

/// Memory that holds planes.
pub trait Pixels: Send + Sync {
    fn planes(&self) -> usize;
    fn plane(&self, index: usize) -> Plane<'_>;
}

/// One picture, or a stack of slices. Cloning shares the pixels.
#[derive(Clone)]
pub struct Frame {
    pixels: Arc<dyn Pixels>,
    first_slice: usize,
}

impl Frame {
    pub fn new(pixels: impl Pixels + 'static) -> Frame {
        Frame { pixels: Arc::new(pixels), first_slice: 0 }
    }

    /// A frame of `slices` slices, whose rows `fill(plane, y, row)` writes.
    pub fn build(extents: &[Extent], slices: usize, mut fill: impl FnMut(usize, usize, &mut [u8])) -> Result<Frame> {
        let mut canvas = Pool::new(extents, slices).take()?;
        for index in 0..extents.len() {
            canvas.plane_mut(index).rows().enumerate().for_each(|(y, row)| fill(index, y, row));
        }
        Ok(Frame::new(canvas))
    }

    pub fn plane(&self, index: usize) -> Plane<'_> {
        self.pixels.plane(index).slice(self.first_slice)
    }

    pub fn planes(&self) -> impl Iterator<Item = Plane<'_>> {
        (0..self.pixels.planes()).map(|index| self.plane(index))
    }

    /// Whether the first `slices` slices have the same bytes as those of `other`, which has the same shape.
    pub fn equals(&self, other: &Frame, slices: usize) -> bool {
        let mut planes = self.planes().zip(other.planes());
        planes.all(|(ours, theirs)| (0..ours.extent.rows * slices).all(|y| ours.row(y) == theirs.row(y)))
    }

    /// The frame that starts at slice `z` of this one.
    pub fn slice(&self, z: usize) -> Frame {
        Frame { pixels: self.pixels.clone(), first_slice: self.first_slice + z }
    }
}
