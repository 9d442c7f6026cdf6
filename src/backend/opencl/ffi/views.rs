//! Host memory that kernels use where it lies.
//!
//! OpenCL allows no two such objects to overlap, so planes that touch share a buffer. The host may read what kernels
//! wrote only while it is mapped.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use ocl::ffi;

use super::{Access, Context, Event, PlaneShape, Queue, Surface};
use crate::backend::opencl::MemoryKind;
use crate::pad::frame::Plane;

/// Intel's driver copies a buffer whose address or size is no multiple of this.
const CACHE_LINE: usize = 64;

/// The addresses of one memory object, and the planes in it: the index, the address and the shape of each.
#[derive(Clone)]
pub struct Region {
    pub bytes: Range<usize>,
    planes: Vec<(usize, usize, PlaneShape)>,
}

impl Region {
    pub fn overlaps(&self, other: &Region) -> bool {
        self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

/// The objects that would cover `slices` slices of `planes`, or `None` if the device can have none such.
pub fn regions<'a>(
    context: &Context,
    planes: impl Iterator<Item = Plane<'a>>,
    storage: MemoryKind,
    slices: usize,
) -> Option<Vec<Region>> {
    let mut apart = Vec::new();
    for (index, plane) in planes.enumerate() {
        let shape = PlaneShape { storage, extent: plane.extent, pitch: plane.pitch, slices };
        let start = plane.data.get(..shape.reach())?.as_ptr().expose_provenance();
        // The rest of a cache line is on the same page. No kernel uses those bytes, and a canvas has them to spare.
        let step = if shape.is_image() { 1 } else { CACHE_LINE };
        let bytes = start / step * step..(start + shape.reach()).next_multiple_of(step);
        apart.push(Region { bytes, planes: vec![(index, start, shape)] });
    }
    apart.sort_by_key(|region| region.bytes.start);
    let mut joined: Vec<Region> = Vec::new();
    for region in apart {
        match joined.last_mut().filter(|last| last.overlaps(&region)) {
            Some(_) if storage != MemoryKind::Buffer => return None,
            Some(last) => {
                last.bytes.end = last.bytes.end.max(region.bytes.end);
                last.planes.extend(region.planes);
                // A kernel takes a plane's offset as an `int`.
                if last.bytes.len() > context.most_bytes.min(i32::MAX as usize) {
                    return None;
                }
            }
            None => joined.push(region),
        }
    }
    Some(joined)
}

/// A surface for each plane of `regions`, in the planes' order.
///
/// # Safety
/// The memory lasts as long as the surfaces and their commands, and nothing else writes it while those run.
pub(super) unsafe fn surfaces(context: &Context, regions: &[Region], access: Access) -> Result<Vec<Surface>> {
    let (flags, mut found) = (access.flags() | ffi::CL_MEM_USE_HOST_PTR, Vec::new());
    for Region { bytes, planes } in regions {
        let host = with_exposed_provenance_mut::<u8>(bytes.start);
        // SAFETY: the caller's promise.
        let memory = unsafe {
            match planes[0].2 {
                shape if shape.is_image() => Surface::image(context, shape, flags, host)?.memory,
                _ => context.buffer_over(flags, bytes.len(), host)?,
            }
        };
        let surface = |start: usize, shape| Surface { memory: memory.clone(), offset: start - bytes.start, shape };
        found.extend(planes.iter().map(|&(index, start, shape)| (index, surface(start, shape))));
    }
    found.sort_by_key(|(index, _)| *index);
    Ok(found.into_iter().map(|(_, surface)| surface).collect())
}

/// The surfaces over one canvas of a pool. They stay mapped from one launch until the canvas's next.
pub struct CanvasViews {
    pub(super) planes: Vec<Surface>,
    regions: Vec<Region>,
    /// For each region that is mapped, a plane in it and the mapping's address.
    mapped: Mutex<Vec<(usize, usize)>>,
    queue: Queue,
}

impl CanvasViews {
    /// # Safety
    /// As for [`surfaces`].
    pub(super) unsafe fn new(context: &Context, queue: &Queue, regions: Vec<Region>) -> Result<CanvasViews> {
        // SAFETY: the caller's promise.
        let planes = unsafe { surfaces(context, &regions, Access::Write)? };
        Ok(CanvasViews { planes, regions, mapped: Mutex::default(), queue: queue.clone() })
    }

    /// Queues the commands that give the canvas to the host. On unified memory they move nothing.
    pub(super) fn map(&self, events: &mut Vec<Event>) -> Result<()> {
        for Region { bytes, planes } in &self.regions {
            let (address, event) = self.queue.map(&self.planes[planes[0].0], bytes.len(), ffi::CL_MAP_READ)?;
            self.mapped.lock().unwrap_or_else(PoisonError::into_inner).push((planes[0].0, address.expose_provenance()));
            events.push(event);
        }
        Ok(())
    }

    /// Queues the commands that give it back to the device.
    ///
    /// # Safety
    /// The commands of [`CanvasViews::map`] are over, and nothing reads the canvas.
    pub(super) unsafe fn unmap(&self, events: &mut Vec<Event>) -> Result<()> {
        for (plane, address) in self.mapped.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            // SAFETY: the caller's promise.
            events.push(unsafe { self.queue.unmap(&self.planes[plane], with_exposed_provenance_mut(address))? });
        }
        Ok(())
    }
}

impl Drop for CanvasViews {
    fn drop(&mut self) {
        // SAFETY: every launch and every frame holds its views. If the device has failed, they go with the context.
        unsafe { self.unmap(&mut Vec::new()) }.ok();
        self.queue.finish();
    }
}
