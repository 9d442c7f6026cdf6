//! OpenCL boundary: the calls that take raw memory, and errors in our own words.
//!
//! A command that reads or writes host memory runs after its call returns. So such memory comes as a
//! [`Held`] frame or canvas, which waits for the device before it lets go.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use anyhow::{Result, anyhow};
use ocl::core::{
    self, ArgVal, CommandQueue, CommandQueueProperties, Context, Event, ImageChannelDataType, ImageChannelOrder,
    ImageDescriptor, ImageFormat, Kernel, Mem, MemFlags, MemObjectType, PlatformId, Program, Status,
};
use ocl::ffi;

use super::{Runtime, Storage};
use crate::frame::{Canvas, Frame, Memory};
use crate::layout::Extent;
use crate::plan::CHUNK;

/// The image format whose texel is one chunk.
pub const CHUNK_FORMAT: ImageFormat =
    ImageFormat { channel_order: ImageChannelOrder::Rgba, channel_data_type: ImageChannelDataType::UnsignedInt32 };

fn failure(action: &str, cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("OpenCL could not {action} ({cause}); use --backend cpu or another --device")
}

/// Replaces the crate's many-line errors.
pub trait Checked<T> {
    fn checked(self, action: &str) -> Result<T>;
}

impl<T> Checked<T> for core::Result<T> {
    fn checked(self, action: &str) -> Result<T> {
        self.map_err(|error| {
            failure(action, error.api_status().map_or_else(|| error.to_string(), |status| format!("{status:?}")))
        })
    }
}

/// Commands are sent through the raw API, since the crate panics on a status that it does not know,
/// and drivers report faults with codes of their own.
fn check(status: i32, action: &str) -> Result<()> {
    #[cfg(test)]
    let status = super::tests::or_fault(status);
    let known = [
        Status::CL_MEM_OBJECT_ALLOCATION_FAILURE,
        Status::CL_OUT_OF_RESOURCES,
        Status::CL_OUT_OF_HOST_MEMORY,
        Status::CL_INVALID_BUFFER_SIZE,
    ];
    match known.into_iter().find(|known| *known as i32 == status) {
        _ if status == 0 => Ok(()),
        Some(name) => Err(failure(action, format!("{name:?}"))),
        None => Err(failure(action, format!("error {status}"))),
    }
}

/// The installed platforms. The crate's own list sleeps for ten seconds and then panics when there is none.
pub fn platforms() -> Vec<PlatformId> {
    let (mut ids, mut count) = ([null_mut(); 64], 0);
    // SAFETY: the array has room for as many as we allow, and each id that comes back is a platform's.
    unsafe {
        let found = ffi::clGetPlatformIDs(ids.len() as u32, ids.as_mut_ptr(), &mut count) == 0;
        ids.iter().take(if found { count as usize } else { 0 }).map(|&id| PlatformId::from_raw(id)).collect()
    }
}

/// Keeps a runtime that runs on the processor within `threads`. Call it before the process has a second thread.
pub fn limit_cpu_threads(threads: usize) {
    for name in ["POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"] {
        if std::env::var_os(name).is_none() {
            // SAFETY: no other thread exists yet to read the environment.
            unsafe { std::env::set_var(name, threads.to_string()) };
        }
    }
}

/// A buffer that holds a copy of `bytes`.
pub fn buffer_of(context: &Context, bytes: &[u8]) -> Result<Mem> {
    // An empty buffer is an error, and an empty table is not.
    let bytes = if bytes.is_empty() { &[0; CHUNK] } else { bytes };
    create_buffer(context, MemFlags::COPY_HOST_PTR, bytes.len(), bytes.as_ptr())
}

fn create_buffer(context: &Context, flags: MemFlags, length: usize, host: *const u8) -> Result<Mem> {
    let mut status = 0;
    // SAFETY: `host` is null or has `length` bytes, which are copied now or held for as long as commands use them.
    unsafe {
        let raw = ffi::clCreateBuffer(context.as_ptr(), flags.bits(), length, host.cast_mut().cast(), &mut status);
        check(status, "allocate a buffer").map(|()| Mem::from_raw_create_ptr(raw))
    }
}

/// The shape of one plane of a launch.
#[derive(Clone, Copy)]
pub struct Shape {
    pub storage: Storage,
    pub extent: Extent,
    pub pitch: usize,
    pub slices: usize,
}

impl Shape {
    fn is_image(&self) -> bool {
        self.storage != Storage::Buffer
    }

    /// The bytes from slice to slice in host memory, which OpenCL wants as 0 for a plain image.
    fn slice_pitch(&self) -> usize {
        if self.storage == Storage::ImageArray { self.pitch * self.extent.rows } else { 0 }
    }

    fn region(&self) -> [usize; 3] {
        [self.extent.row_bytes.div_ceil(CHUNK), self.extent.rows, self.slices]
    }

    fn bytes(&self) -> usize {
        self.pitch * (self.extent.rows * self.slices - 1) + self.extent.row_bytes.next_multiple_of(CHUNK)
    }

    /// Kernels that load from any address read up to a chunk past the last row.
    fn readable_bytes(&self) -> usize {
        self.pitch * (self.extent.rows * self.slices - 1) + self.extent.row_bytes + CHUNK
    }

    /// As `kernels/memory.cl` takes it.
    pub fn argument(&self) -> Argument {
        Argument::ints(&[self.region()[0], self.pitch, self.extent.rows, 0])
    }
}

/// One plane as kernels see it.
#[derive(Clone)]
pub struct Surface {
    pub memory: Mem,
    pub shape: Shape,
}

impl Surface {
    /// A plane in the device's own memory.
    pub fn on_device(context: &Context, shape: Shape, flags: MemFlags) -> Result<Surface> {
        Surface::create(context, shape, flags, null())
    }

    fn create(context: &Context, shape: Shape, flags: MemFlags, host: *const u8) -> Result<Surface> {
        if !shape.is_image() {
            let length = if flags.contains(MemFlags::READ_ONLY) { shape.readable_bytes() } else { shape.bytes() };
            return Ok(Surface { memory: create_buffer(context, flags, length, host)?, shape });
        }
        let [width, height, slices] = shape.region();
        let (pitch, slice_pitch) = if host.is_null() { (0, 0) } else { (shape.pitch, shape.slice_pitch()) };
        let kind = if shape.storage == Storage::Image { MemObjectType::Image2d } else { MemObjectType::Image2dArray };
        let descriptor = ImageDescriptor::new(kind, width, height, 1, slices, pitch, slice_pitch, None);
        let mut status = 0;
        // SAFETY: `host` is null, or a held plane of this shape.
        let memory = unsafe {
            let (format, descriptor) = (CHUNK_FORMAT.to_raw(), descriptor.to_raw());
            let raw = ffi::clCreateImage(
                context.as_ptr(),
                flags.bits(),
                &format,
                &descriptor,
                host.cast_mut().cast(),
                &mut status,
            );
            check(status, "allocate an image").map(|()| Mem::from_raw_create_ptr(raw))?
        };
        Ok(Surface { memory, shape })
    }
}

/// One argument of a kernel.
#[derive(Clone)]
pub enum Argument {
    Memory(Mem),
    /// An `int`, `int2` or `int4`.
    Ints(Vec<i32>),
}

impl Argument {
    pub fn ints(values: &[usize]) -> Argument {
        Argument::Ints(values.iter().map(|&value| value as i32).collect())
    }
}

/// A kernel, with the work-group shape that it is launched in.
pub struct Launcher {
    kernel: Kernel,
    group: [usize; 3],
}

impl Launcher {
    pub fn new(runtime: &Runtime, program: &Program, name: &str, row_per_item: bool) -> Result<Launcher> {
        let kernel = core::create_kernel(program, name).checked("find a kernel")?;
        let most = match core::get_kernel_work_group_info(
            &kernel,
            runtime.device.id,
            core::KernelWorkGroupInfo::WorkGroupSize,
        ) {
            Ok(core::KernelWorkGroupInfoResult::WorkGroupSize(most)) => most.max(1),
            _ => 1,
        };
        // A fixed shape, because PoCL compiles again for each new one. 32 chunks are 512 contiguous bytes for a warp.
        let group = if row_per_item { [1, most.min(16), 1] } else { [most.min(32), (most / 32).clamp(1, 8), 1] };
        Ok(Launcher { kernel, group })
    }
}

/// An in-order command queue.
#[derive(Clone)]
pub struct Queue(CommandQueue);

impl Queue {
    pub fn new(runtime: &Runtime) -> Result<Queue> {
        let properties = cfg!(test).then(|| CommandQueueProperties::new().profiling());
        core::create_command_queue(&runtime.context, runtime.device.id, properties)
            .checked("make a command queue")
            .map(Queue)
    }

    /// Sends the command that `call` makes from the queue, a wait list and a place for its event.
    fn send(
        &self,
        action: &str,
        after: Option<&Event>,
        call: impl FnOnce(*mut c_void, u32, *const *mut c_void, *mut *mut c_void) -> i32,
    ) -> Result<Event> {
        // SAFETY: the event outlives the call.
        let wait: *const *mut c_void = after.map_or(null(), |event| unsafe { event.as_ptr_ref() });
        let mut event = null_mut();
        check(call(self.0.as_ptr(), after.is_some().into(), wait, &mut event), action)?;
        // SAFETY: a command that was accepted gives a new event, which we now own.
        Ok(unsafe { Event::from_raw_create_ptr(event) })
    }

    /// Runs a kernel over `work`: chunks (or samples), rows and slices.
    pub fn run(
        &self,
        launcher: &Launcher,
        arguments: &[Argument],
        work: [usize; 3],
        after: Option<&Event>,
    ) -> Result<Event> {
        for (index, argument) in arguments.iter().enumerate() {
            let value = match argument {
                Argument::Memory(memory) => ArgVal::mem(memory),
                // SAFETY: the pointer and size are those of a vector that outlives the call below.
                Argument::Ints(values) => unsafe {
                    ArgVal::from_raw(size_of_val(&values[..]), values.as_ptr().cast(), false)
                },
            };
            core::set_kernel_arg(&launcher.kernel, index as u32, value).checked("set a kernel's argument")?;
        }
        let group = launcher.group;
        let global = [
            if group[0] == 1 { 1 } else { work[0].next_multiple_of(group[0]) },
            work[1].next_multiple_of(group[1]),
            work[2],
        ];
        // SAFETY: the kernels keep within the shapes and tables that they are given, as the tests under Oclgrind check.
        self.send("run a kernel", after, |queue, waits, wait, event| unsafe {
            ffi::clEnqueueNDRangeKernel(
                queue,
                launcher.kernel.as_ptr(),
                3,
                null(),
                global.as_ptr(),
                group.as_ptr(),
                waits,
                wait,
                event,
            )
        })
    }

    /// Hands the commands so far to the device, without waiting for them.
    pub fn flush(&self) -> Result<()> {
        // SAFETY: a live queue.
        check(unsafe { ffi::clFlush(self.0.as_ptr()) }, "start its work")
    }

    #[cfg(test)]
    pub fn hold_until(&self, gate: &Event) {
        core::enqueue_barrier_with_wait_list(&self.0, Some(gate), None::<&mut Event>, None).unwrap();
    }

    /// Maps all of `surface` for `flags`, without waiting.
    fn map(&self, surface: &Surface, flags: u64) -> Result<(*mut c_void, Event)> {
        let (memory, shape, mut address) = (surface.memory.as_ptr(), surface.shape, null_mut());
        // SAFETY: the region is the whole of the memory object.
        let event = self.send("map its memory", None, |queue, waits, wait, event| unsafe {
            let (mut status, mut row, mut slice) = (0, 0, 0);
            address = match shape.is_image() {
                true => ffi::clEnqueueMapImage(
                    queue,
                    memory,
                    0,
                    flags,
                    [0; 3].as_ptr(),
                    shape.region().as_ptr(),
                    &mut row,
                    &mut slice,
                    waits,
                    wait,
                    event,
                    &mut status,
                ),
                false => {
                    ffi::clEnqueueMapBuffer(queue, memory, 0, flags, 0, shape.bytes(), waits, wait, event, &mut status)
                }
            };
            status
        })?;
        Ok((address, event))
    }

    fn unmap(&self, memory: &Mem, address: *mut c_void) -> Result<Event> {
        // SAFETY: `address` came from mapping `memory`, and is not used through that mapping again.
        self.send("unmap its memory", None, |queue, waits, wait, event| unsafe {
            ffi::clEnqueueUnmapMemObject(queue, memory.as_ptr(), address, waits, wait, event)
        })
    }
}

/// Waits for a command, and fails if it did.
pub fn wait(event: &Event) -> Result<()> {
    // SAFETY: one live event.
    check(unsafe { ffi::clWaitForEvents(1, event.as_ptr_ref()) }, "finish its work")
}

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

    fn source_plane(&self, plane: usize, storage: Storage, slices: usize) -> (Shape, *const u8) {
        let plane = self.source.plane(plane);
        let shape = Shape { storage, extent: plane.extent, pitch: plane.pitch, slices };
        assert!(
            plane.data.len()
                >= if shape.is_image() { plane.pitch * plane.extent.rows * slices } else { shape.readable_bytes() }
        );
        (shape, plane.data.as_ptr())
    }

    fn canvas_plane(&mut self, plane: usize, storage: Storage, slices: usize) -> (Shape, *mut u8) {
        let plane = self.canvas.as_mut().expect("held until released").plane_mut(plane);
        assert!(plane.data.len() >= plane.pitch * plane.extent.rows * slices);
        (Shape { storage, extent: plane.extent, pitch: plane.pitch, slices }, plane.data.as_mut_ptr())
    }

    /// Views of a source plane and a canvas plane, for kernels to use in place.
    pub fn share(
        &mut self,
        context: &Context,
        plane: usize,
        storage: Storage,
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
    let shape =
        Shape { storage: Storage::Buffer, extent: Extent { row_bytes: length, rows: 1 }, pitch: length, slices: 1 };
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
