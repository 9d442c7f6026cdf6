//! OpenCL boundary: the calls that take raw memory, and errors in our own words.
//!
//! A command that reads or writes host memory runs after its call returns. So such memory comes as a
//! [`Held`] frame or canvas, which waits for the device before it lets go.
#![allow(unsafe_code)]

mod host;
mod queue;

use std::ptr::{null, null_mut};

use anyhow::Result;
pub use host::{Held, pinned};
use ocl::core::{
    self, Context, ImageChannelDataType, ImageChannelOrder, ImageDescriptor, ImageFormat, Mem, MemFlags, MemObjectType,
    PlatformId, Status,
};
use ocl::ffi;
pub use queue::{Argument, Launcher, Queue};

use super::MemoryKind;
use crate::diagnostics::coded;
use crate::pad::layout::Extent;
use crate::pad::plan::CHUNK;

/// The image format whose texel is one chunk.
pub const CHUNK_FORMAT: ImageFormat =
    ImageFormat { channel_order: ImageChannelOrder::Rgba, channel_data_type: ImageChannelDataType::UnsignedInt32 };

fn failure(action: &str, cause: impl std::fmt::Display) -> anyhow::Error {
    coded!(DeviceFailed, "OpenCL could not {action} ({cause}); use --backend cpu or another --device")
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
pub struct PlaneShape {
    pub storage: MemoryKind,
    pub extent: Extent,
    pub pitch: usize,
    pub slices: usize,
}

impl PlaneShape {
    fn is_image(&self) -> bool {
        self.storage != MemoryKind::Buffer
    }

    /// The bytes from slice to slice in host memory, which OpenCL wants as 0 for a plain image.
    fn slice_pitch(&self) -> usize {
        if self.storage == MemoryKind::ImageArray { self.pitch * self.extent.rows } else { 0 }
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
    pub shape: PlaneShape,
}

impl Surface {
    /// A plane in the device's own memory.
    pub fn on_device(context: &Context, shape: PlaneShape, flags: MemFlags) -> Result<Surface> {
        Surface::create(context, shape, flags, null())
    }

    fn create(context: &Context, shape: PlaneShape, flags: MemFlags, host: *const u8) -> Result<Surface> {
        if !shape.is_image() {
            let length = if flags.contains(MemFlags::READ_ONLY) { shape.readable_bytes() } else { shape.bytes() };
            return Ok(Surface { memory: create_buffer(context, flags, length, host)?, shape });
        }
        let [width, height, slices] = shape.region();
        let (pitch, slice_pitch) = if host.is_null() { (0, 0) } else { (shape.pitch, shape.slice_pitch()) };
        let kind =
            if shape.storage == MemoryKind::Image { MemObjectType::Image2d } else { MemObjectType::Image2dArray };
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
