//! The host memory of one launch, and the commands that read and write it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use ocl::ffi;

use super::views::surfaces;
use super::{Access, CanvasViews, Context, Event, PlaneShape, Queue, Region, Surface, pinned, regions};
use crate::backend::opencl::MemoryKind;
use crate::pad::frame::{Canvas, Frame, Pixels, Plane};
use crate::pad::plan::CHUNK;

/// Source frames and their canvas. Each view comes before the memory that it is of, and so is dropped first.
pub struct Held {
    /// All that are given commands on this memory.
    queues: Vec<Queue>,
    source_views: Vec<Surface>,
    sources: Vec<Frame>,
    canvas: Option<Drawn>,
}

/// A canvas that the host may read for as long as it has this.
struct Drawn {
    views: Option<Arc<CanvasViews>>,
    canvas: Canvas,
}

impl Pixels for Drawn {
    fn planes(&self) -> usize {
        self.canvas.planes()
    }

    fn plane(&self, index: usize) -> Plane<'_> {
        self.canvas.plane(index)
    }
}

impl Held {
    pub fn new(sources: Vec<Frame>, canvas: Canvas, queues: &[Queue]) -> Held {
        let canvas = Some(Drawn { views: None, canvas });
        Held { queues: queues.to_vec(), source_views: Vec::new(), sources, canvas }
    }

    fn drawn(&mut self) -> &mut Drawn {
        self.canvas.as_mut().expect("held until released")
    }

    /// The planes of the one source, for kernels to use in place. `regions` are that frame's.
    pub fn share_source(&mut self, context: &Context, regions: &[Region]) -> Result<Vec<Surface>> {
        // SAFETY: the frame is read-only, and is held longer than its views.
        self.source_views = unsafe { surfaces(context, regions, Access::Read)? };
        Ok(self.source_views.clone())
    }

    /// The planes of the canvas, likewise. `known` has the views of its pool's canvases, and must go before that pool.
    pub fn share_canvas(
        &mut self,
        (context, queue): (&Context, &Queue),
        (storage, slices): (MemoryKind, usize),
        known: &mut HashMap<usize, Arc<CanvasViews>>,
        events: &mut Vec<Event>,
    ) -> Result<Vec<Surface>> {
        let Drawn { views, canvas } = self.drawn();
        (0..canvas.planes()).for_each(|plane| _ = canvas.plane_mut(plane).data.as_mut_ptr().expose_provenance());
        let address = canvas.plane(0).data.as_ptr().addr();
        let found = match known.get(&address) {
            Some(found) => found.clone(),
            None => {
                let planes = (0..canvas.planes()).map(|plane| canvas.plane(plane));
                let regions = regions(context, planes, storage, slices).context("a pool's planes lie apart")?;
                // SAFETY: a pool frees nothing while it or a canvas of it lasts, and this launch alone has the canvas.
                Arc::new(unsafe { CanvasViews::new(context, queue, regions)? })
            }
        };
        known.insert(address, found.clone());
        // SAFETY: the canvas has come back to its pool, so its last launch is over and its frames are gone.
        unsafe { found.unmap(events)? };
        Ok(views.insert(found).planes.clone())
    }

    /// Queues the commands that let the host read a shared canvas.
    pub fn publish(&mut self, events: &mut Vec<Event>) -> Result<()> {
        self.drawn().views.iter().try_for_each(|views| views.map(events))
    }

    /// Copies `slices` slices of a plane of each source to `target`, one frame after the other.
    ///
    /// For an image, the plane's pitch is a whole number of chunks.
    pub fn upload(&self, queue: &Queue, plane: usize, slices: usize, target: &Surface) -> Result<Vec<Event>> {
        let upload = |(number, frame): (usize, &Frame)| {
            let Plane { data, pitch, extent } = frame.plane(plane);
            let shape = PlaneShape { extent, pitch, slices, ..target.shape };
            // Whole chunks where the rows have room, so that a filter meets no stray NaN after the last sample.
            let width = extent.row_bytes.next_multiple_of(CHUNK).min(pitch);
            assert!(data.len() >= pitch * (extent.rows * slices - 1) + width);
            assert!(!shape.is_image() || width.is_multiple_of(CHUNK));
            let (memory, host, origin) = (target.memory.0.raw(), data.as_ptr().cast(), [0, 0, number * slices]);
            let region = if shape.is_image() { shape.region() } else { [width, extent.rows, slices] };
            let (from, to) = ((pitch, shape.slice_pitch()), (target.shape.pitch, target.shape.slice_pitch()));
            // SAFETY: the plane has this region, and is held until the queue is done with it.
            queue.send("upload a frame", None, |queue, waits, wait, event| unsafe {
                let (origin, region) = (origin.as_ptr(), region.as_ptr());
                if shape.is_image() {
                    ffi::clEnqueueWriteImage(queue, memory, 0, origin, region, from.0, from.1, host, waits, wait, event)
                } else {
                    let start = [0; 3];
                    #[rustfmt::skip]
                    return ffi::clEnqueueWriteBufferRect(
                        queue, memory, 0, origin, start.as_ptr(), region, to.0, to.1, from.0, from.1, host, waits, wait, event,
                    );
                }
            })
        };
        self.sources.iter().enumerate().map(upload).collect()
    }

    /// Copies the chunks and rows of `area`, in `slices` slices, from `source` to a canvas plane, once `after` is done.
    pub fn download(
        &mut self,
        queue: &Queue,
        (plane, source): (usize, &Surface),
        ([left, right, top, bottom], slices): ([usize; 4], usize),
        after: Option<&Event>,
    ) -> Result<Event> {
        let plane = self.drawn().canvas.plane_mut(plane);
        let shape = PlaneShape { extent: plane.extent, pitch: plane.pitch, slices, ..source.shape };
        assert!(plane.data.len() >= plane.pitch * plane.extent.rows * slices);
        assert!(right * CHUNK <= plane.pitch && bottom <= plane.extent.rows);
        let (memory, host) =
            (source.memory.0.raw(), plane.data[top * plane.pitch + left * CHUNK..].as_mut_ptr().cast());
        let unit = if shape.is_image() { 1 } else { CHUNK };
        let (origin, region) = ([left * unit, top, 0], [(right - left) * unit, bottom - top, slices]);
        let (from, to) = ((source.shape.pitch, source.shape.slice_pitch()), (shape.pitch, shape.slice_pitch()));
        // SAFETY: the plane has this region, and nothing else touches it until the queue is done with it.
        queue.send("download a frame", after, |queue, waits, wait, event| unsafe {
            let (origin, region) = (origin.as_ptr(), region.as_ptr());
            if shape.is_image() {
                ffi::clEnqueueReadImage(queue, memory, 0, origin, region, to.0, to.1, host, waits, wait, event)
            } else {
                let start = [0; 3];
                #[rustfmt::skip]
                return ffi::clEnqueueReadBufferRect(
                    queue, memory, 0, origin, start.as_ptr(), region, from.0, from.1, to.0, to.1, host, waits, wait, event,
                );
            }
        })
    }

    /// Waits for `events`, which are those of every command on this memory, and gives up the canvas.
    pub fn release(mut self, events: &[Event]) -> Result<Frame> {
        // The last first, so that the thread sleeps once. The others are asked only for their status.
        events.iter().rev().try_for_each(Event::wait)?;
        self.queues.clear();
        Ok(Frame::new(self.canvas.take().expect("held until released")))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if self.queues.iter().filter(|queue| !queue.finish()).count() > 0 {
            // A device that cannot say when it is done may still be at work on this memory.
            std::mem::forget((std::mem::take(&mut self.sources), self.canvas.take()));
        }
    }
}

/// The best times of a few in which `length` bytes are uploaded from pinned memory, copied on the device, and downloaded.
pub fn time_transfers(context: &Context, length: usize) -> Result<[Duration; 3]> {
    let queue = Queue::new(context, false)?;
    let mut memory = pinned(context, &queue, length)?;
    let buffers = [context.buffer(ffi::CL_MEM_READ_WRITE, length)?, context.buffer(ffi::CL_MEM_READ_WRITE, length)?];
    let (host, first, second) = ((*memory).as_mut().as_mut_ptr().cast(), buffers[0].0.raw(), buffers[1].0.raw());
    let mut best = [Duration::MAX; 3];
    for step in (0..3).cycle().take(3 * 5) {
        let start = Instant::now();
        // SAFETY: all three have `length` bytes, and the calls that touch the host's return only when they are done.
        let event = queue.send("copy a buffer", None, |queue, waits, wait, event| unsafe {
            match step {
                0 => ffi::clEnqueueWriteBuffer(queue, first, 1, 0, length, host, waits, wait, event),
                1 => ffi::clEnqueueCopyBuffer(queue, first, second, 0, 0, length, waits, wait, event),
                _ => ffi::clEnqueueReadBuffer(queue, second, 1, 0, length, host, waits, wait, event),
            }
        })?;
        event.wait()?;
        best[step] = best[step].min(start.elapsed());
    }
    Ok(best)
}
