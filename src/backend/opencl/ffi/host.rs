//! Host memory that a device reads and writes.

use anyhow::Result;
use ocl::core::{Context, Event, Mem, MemFlags};
use ocl::ffi;

use super::queue::{Queue, wait};
use super::{PlaneShape, Surface};
use crate::backend::opencl::MemoryKind;
use crate::pad::frame::{Canvas, Frame, Memory};
use crate::pad::layout::Extent;

/// The host memory of one launch: a stack of source slices, and the canvas.
pub struct Held {
    source: Frame,
    canvas: Option<Canvas>,
    queues: Vec<Queue>,
    /// Views of the memory, which go before it does.
    views: Vec<Surface>,
}

impl Held {
    /// `queues` are all that will be given commands on this memory.
    pub fn new(source: Frame, canvas: Canvas, queues: &[Queue]) -> Held {
        Held { source, canvas: Some(canvas), queues: queues.to_vec(), views: Vec::new() }
    }

    fn source_plane(&self, plane: usize, storage: MemoryKind, slices: usize) -> (PlaneShape, *const u8) {
        let plane = self.source.plane(plane);
        let shape = PlaneShape { storage, extent: plane.extent, pitch: plane.pitch, slices };
        assert!(
            plane.data.len()
                >= if shape.is_image() { plane.pitch * plane.extent.rows * slices } else { shape.readable_bytes() }
        );
        (shape, plane.data.as_ptr())
    }

    fn canvas_plane(&mut self, plane: usize, storage: MemoryKind, slices: usize) -> (PlaneShape, *mut u8) {
        let plane = self.canvas.as_mut().expect("held until released").plane_mut(plane);
        assert!(plane.data.len() >= plane.pitch * plane.extent.rows * slices);
        (PlaneShape { storage, extent: plane.extent, pitch: plane.pitch, slices }, plane.data.as_mut_ptr())
    }

    /// Views of a source plane and a canvas plane, for kernels to use in place.
    pub fn share(
        &mut self,
        context: &Context,
        plane: usize,
        storage: MemoryKind,
        slices: (usize, usize),
    ) -> Result<(Surface, Surface)> {
        let (shape, host) = self.source_plane(plane, storage, slices.0);
        let source = Surface::create(context, shape, MemFlags::USE_HOST_PTR | MemFlags::READ_ONLY, host)?;
        let (shape, host) = self.canvas_plane(plane, storage, slices.1);
        let canvas = Surface::create(context, shape, MemFlags::USE_HOST_PTR | MemFlags::WRITE_ONLY, host)?;
        self.views.extend([source.clone(), canvas.clone()]);
        Ok((source, canvas))
    }

    /// Makes what kernels wrote to a shared canvas plane visible to the host. On unified memory this moves nothing.
    pub fn publish(&self, queue: &Queue, canvas: &Surface) -> Result<Event> {
        let (address, _) = queue.map(canvas, ffi::CL_MAP_READ)?;
        queue.unmap(&canvas.memory, address)
    }

    /// Copies `slices` slices of a source plane to `target`, which has its pitch and at least as many.
    pub fn upload(&self, queue: &Queue, plane: usize, slices: usize, target: &Surface) -> Result<Event> {
        let (shape, host) = self.source_plane(plane, target.shape.storage, slices);
        let (memory, host, slice_pitch) = (target.memory.as_ptr(), host.cast(), shape.slice_pitch());
        // SAFETY: the plane has this shape, and is held until the queue is done with it.
        queue.send("upload a frame", None, |queue, waits, wait, event| unsafe {
            match shape.is_image() {
                true => ffi::clEnqueueWriteImage(
                    queue,
                    memory,
                    0,
                    [0; 3].as_ptr(),
                    shape.region().as_ptr(),
                    shape.pitch,
                    slice_pitch,
                    host,
                    waits,
                    wait,
                    event,
                ),
                false => ffi::clEnqueueWriteBuffer(queue, memory, 0, 0, shape.bytes(), host, waits, wait, event),
            }
        })
    }

    /// Copies `slices` slices of `from` to a canvas plane, once `after` is done.
    pub fn download(
        &mut self,
        queue: &Queue,
        plane: usize,
        slices: usize,
        from: &Surface,
        after: &Event,
    ) -> Result<Event> {
        let (shape, host) = self.canvas_plane(plane, from.shape.storage, slices);
        let (memory, host, slice_pitch) = (from.memory.as_ptr(), host.cast(), shape.slice_pitch());
        // SAFETY: the plane has this shape, and nothing else touches it until the queue is done with it.
        queue.send("download a frame", Some(after), |queue, waits, wait, event| unsafe {
            match shape.is_image() {
                true => ffi::clEnqueueReadImage(
                    queue,
                    memory,
                    0,
                    [0; 3].as_ptr(),
                    shape.region().as_ptr(),
                    shape.pitch,
                    slice_pitch,
                    host,
                    waits,
                    wait,
                    event,
                ),
                false => ffi::clEnqueueReadBuffer(queue, memory, 0, 0, shape.bytes(), host, waits, wait, event),
            }
        })
    }

    /// Waits for `events`, which are those of every command on this memory, and gives up the canvas.
    pub fn release(mut self, events: &[Event]) -> Result<Frame> {
        // The last first, so that the thread sleeps once. The others are asked only for their status.
        events.iter().rev().try_for_each(wait)?;
        self.queues.clear();
        self.views.clear();
        Ok(Frame::new(self.canvas.take().expect("held until released")))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        for queue in &self.queues {
            // SAFETY: a live queue. We are here because of another error, which is the one to report.
            unsafe { ffi::clFinish(queue.0.as_ptr()) };
        }
        self.views.clear();
    }
}

/// Page-locked host memory, which a discrete GPU copies from and to while it computes.
struct Pinned {
    memory: Mem,
    queue: Queue,
    address: *mut u8,
    length: usize,
}

// SAFETY: the mapping is plain memory that this value alone owns.
unsafe impl Send for Pinned {}
// SAFETY: as above; shared references only read it.
unsafe impl Sync for Pinned {}

/// `length` zeroed bytes of pinned memory.
pub fn pinned(context: &Context, queue: &Queue, length: usize) -> Result<Box<dyn Memory>> {
    let shape = PlaneShape {
        storage: MemoryKind::Buffer,
        extent: Extent { row_bytes: length, rows: 1 },
        pitch: length,
        slices: 1,
    };
    let surface = Surface::on_device(context, shape, MemFlags::ALLOC_HOST_PTR)?;
    let (address, event) = queue.map(&surface, ffi::CL_MAP_READ | ffi::CL_MAP_WRITE)?;
    wait(&event)?;
    // SAFETY: the mapping is complete, and at least `length` long.
    unsafe { address.write_bytes(0, length) };
    Ok(Box::new(Pinned { memory: surface.memory, queue: queue.clone(), address: address.cast(), length }))
}

impl AsRef<[u8]> for Pinned {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: mapped and initialised until drop.
        unsafe { std::slice::from_raw_parts(self.address, self.length) }
    }
}

impl AsMut<[u8]> for Pinned {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: mapped and initialised until drop, and borrowed uniquely.
        unsafe { std::slice::from_raw_parts_mut(self.address, self.length) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // If the device has failed, its memory goes with the context.
        self.queue.unmap(&self.memory, self.address.cast()).and_then(|event| wait(&event)).ok();
    }
}
