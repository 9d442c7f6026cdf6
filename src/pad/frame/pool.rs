//! Aligned planes whose memory is used again, so that a long job allocates nothing after its first frames.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use memmap2::MmapMut;

use super::{Frame, Pixels, Plane, SLACK};
use crate::pad::layout::Extent;

/// Rows start on a cache line, which is also what FFmpeg's widest vector code wants.
const ROW_ALIGNMENT: usize = 64;
/// Planes start on a page, so an OpenCL runtime can use them in place.
const PLANE_ALIGNMENT: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

/// A block of bytes that start as zero.
pub trait Memory: AsRef<[u8]> + AsMut<[u8]> + Send + Sync {}

impl<T: AsRef<[u8]> + AsMut<[u8]> + Send + Sync> Memory for T {}

/// Gives a block of that many bytes.
pub type Allocator = Arc<dyn Fn(usize) -> Result<Box<dyn Memory>> + Send + Sync>;

pub fn ordinary_memory(bytes: usize) -> Result<Box<dyn Memory>> {
    let large = bytes >= HUGE_PAGE;
    let map = MmapMut::map_anon(if large { bytes.next_multiple_of(HUGE_PAGE) } else { bytes }).with_context(|| {
        format!("out of memory for a frame of {} MB; free some, or use fewer --jobs or --threads", bytes >> 20)
    })?;
    if large {
        crate::os::prefer_huge_pages(&map);
    }
    Ok(Box::new(map))
}

struct Placement {
    offset: usize,
    pitch: usize,
    extent: Extent,
}

struct Block {
    memory: Box<dyn Memory>,
    painted: usize,
}

struct Shared {
    planes: Vec<Placement>,
    slices: usize,
    bytes: usize,
    allocate: Allocator,
    free: Mutex<Vec<Block>>,
}

/// Hands out canvases of one shape. It grows to as many as are in use at once, since an encoder may hold some.
pub struct Pool(Arc<Shared>);

impl Pool {
    pub fn new(extents: &[Extent], slices: usize) -> Pool {
        Pool::with_memory(extents, slices, ROW_ALIGNMENT, Arc::new(ordinary_memory))
    }

    /// A pool over special memory, with pitches that are multiples of `row_alignment`.
    pub fn with_memory(extents: &[Extent], slices: usize, row_alignment: usize, allocate: Allocator) -> Pool {
        let mut bytes = 0;
        let place = |&extent: &Extent| {
            let placement =
                Placement { offset: bytes, pitch: extent.row_bytes.next_multiple_of(row_alignment), extent };
            // Some encoders read a row beyond the picture.
            bytes += (placement.pitch * (extent.rows * slices + 1) + SLACK).next_multiple_of(PLANE_ALIGNMENT);
            placement
        };
        let planes = extents.iter().map(place).collect();
        Pool(Arc::new(Shared { planes, slices, bytes, allocate, free: Mutex::default() }))
    }

    /// The canvas that came back last, which is the likeliest to be in the cache, or a new one.
    pub fn take(&self) -> Result<Canvas> {
        let used = self.0.free.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let block = match used {
            Some(block) => block,
            None => Block { memory: (self.0.allocate)(self.0.bytes)?, painted: 0 },
        };
        Ok(Canvas { block, home: self.0.clone() })
    }
}

/// Planes that can be written. They go back to their pool, contents and all, when dropped.
pub struct Canvas {
    block: Block,
    home: Arc<Shared>,
}

/// A writable view of one plane, with all its slices.
pub struct PlaneMut<'a> {
    /// Whole rows, each `pitch` long.
    pub data: &'a mut [u8],
    pub pitch: usize,
    pub extent: Extent,
}

impl<'a> PlaneMut<'a> {
    /// The used bytes of every row of every slice.
    pub fn rows(self) -> impl Iterator<Item = &'a mut [u8]> {
        self.data.chunks_exact_mut(self.pitch).map(move |row| &mut row[..self.extent.row_bytes])
    }
}

impl Canvas {
    pub fn plane_mut(&mut self, index: usize) -> PlaneMut<'_> {
        let Placement { offset, pitch, extent } = self.home.planes[index];
        let data = &mut (*self.block.memory).as_mut()[offset..][..pitch * extent.rows * self.home.slices];
        PlaneMut { data, pitch, extent }
    }

    /// Notes that the first `slices` slices are about to get their backdrop, and says whether they have it already.
    pub fn mark_painted(&mut self, slices: usize) -> bool {
        let painted = self.block.painted;
        self.block.painted = painted.max(slices);
        painted >= slices
    }

    /// Copies `slices` slices of `frame`, which has this canvas's shape, to slice `z` and on.
    pub fn paste(&mut self, z: usize, frame: &Frame, slices: usize) {
        for (index, source) in frame.planes().enumerate() {
            let rows = self.plane_mut(index).rows().skip(z * source.extent.rows).take(slices * source.extent.rows);
            rows.enumerate().for_each(|(y, row)| row.copy_from_slice(source.row(y)));
        }
    }
}

impl Pixels for Canvas {
    fn planes(&self) -> usize {
        self.home.planes.len()
    }

    fn plane(&self, index: usize) -> Plane<'_> {
        let Placement { offset, pitch, extent } = self.home.planes[index];
        let data = &(*self.block.memory).as_ref()[offset..][..pitch * extent.rows * self.home.slices + SLACK];
        Plane { data, pitch, extent }
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        let block = std::mem::replace(&mut self.block, Block { memory: Box::new([]), painted: 0 });
        self.home.free.lock().unwrap_or_else(PoisonError::into_inner).push(block);
    }
}
