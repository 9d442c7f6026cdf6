//! Page-locked host memory, which a discrete GPU copies from and to while it computes.

use anyhow::Result;
use ocl::ffi;

use super::{Context, PlaneShape, Queue, Surface, failure};
use crate::pad::frame::Memory;

struct Pinned {
    surface: Surface,
    queue: Queue,
    address: *mut u8,
}

// SAFETY: the mapping is plain memory that this value alone owns.
unsafe impl Send for Pinned {}
// SAFETY: as above; shared references only read it.
unsafe impl Sync for Pinned {}

/// `length` zeroed bytes of pinned memory.
pub fn pinned(context: &Context, queue: &Queue, length: usize) -> Result<Box<dyn Memory>> {
    // AMD's driver would keep memory that kernels only read out of the processor's cache, and decoders read theirs.
    let memory = context.buffer(ffi::CL_MEM_ALLOC_HOST_PTR | ffi::CL_MEM_READ_WRITE, length)?;
    let surface = Surface { memory, offset: 0, shape: PlaneShape::flat(length) };
    let (address, event) = queue.map(&surface, length, ffi::CL_MAP_READ | ffi::CL_MAP_WRITE)?;
    event.wait()?;
    if address.is_null() {
        return Err(failure("map its memory", "the driver gave nothing"));
    }
    // SAFETY: the mapping is complete, and `length` long.
    unsafe { address.write_bytes(0, length) };
    Ok(Box::new(Pinned { surface, queue: queue.clone(), address: address.cast() }))
}

impl AsRef<[u8]> for Pinned {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: mapped and initialised until drop.
        unsafe { std::slice::from_raw_parts(self.address, self.surface.shape.pitch) }
    }
}

impl AsMut<[u8]> for Pinned {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: mapped and initialised until drop, and borrowed uniquely.
        unsafe { std::slice::from_raw_parts_mut(self.address, self.surface.shape.pitch) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the last use of a finished mapping. If the device has failed, its memory goes with the context.
        unsafe { self.queue.unmap(&self.surface, self.address.cast()) }.and_then(|event| event.wait()).ok();
    }
}
