//! An open device, and the memory objects in it.

use std::ptr::{null, null_mut};

use anyhow::Result;
use ocl::ffi;

use super::{Argument, DeviceId, Handle, PlatformId, failure};
use crate::pad::plan::CHUNK;

/// The image format whose texel is one chunk, as a `cl_image_format`.
const CHUNK_FORMAT: [u32; 2] = [ffi::CL_RGBA, ffi::CL_UNSIGNED_INT32];

#[derive(Clone)]
pub struct Context {
    pub(super) handle: Handle,
    pub(super) device: DeviceId,
    /// The size of the largest memory object.
    pub most_bytes: usize,
}

/// A buffer or an image.
#[derive(Clone)]
pub struct Mem(pub(super) Handle);

impl Context {
    pub fn open(platform: PlatformId, device: DeviceId) -> Result<Context> {
        let properties = [ffi::CL_CONTEXT_PLATFORM as isize, platform.0 as isize, 0];
        // SAFETY: a list that ends in 0, and one device of that platform.
        let handle = unsafe {
            Handle::create("open the device", ffi::clReleaseContext, |status| {
                ffi::clCreateContext(properties.as_ptr(), 1, &device.0, None, null_mut(), status)
            })?
        };
        let most_bytes = device.number::<u64>(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE).and_then(|it| it.try_into().ok());
        Ok(Context { handle, device, most_bytes: most_bytes.unwrap_or(usize::MAX) })
    }

    /// Whether kernels can read and write images of chunks, and arrays of those.
    pub fn has_chunk_images(&self) -> bool {
        let offers = |flags, kind| {
            let (mut formats, mut count) = ([[0u32; 2]; 512], 0);
            let (room, list) = (formats.len() as u32, formats.as_mut_ptr().cast());
            // SAFETY: a live context, and an array that has that much room.
            let status =
                unsafe { ffi::clGetSupportedImageFormats(self.handle.raw(), flags, kind, room, list, &mut count) };
            status == 0 && formats.contains(&CHUNK_FORMAT)
        };
        [ffi::CL_MEM_OBJECT_IMAGE2D, ffi::CL_MEM_OBJECT_IMAGE2D_ARRAY]
            .into_iter()
            .all(|kind| offers(ffi::CL_MEM_READ_ONLY, kind) && offers(ffi::CL_MEM_WRITE_ONLY, kind))
    }

    /// A buffer that holds a copy of `bytes`, as a kernel's argument.
    pub fn table(&self, bytes: &[u8]) -> Result<Argument> {
        // An empty buffer is an error, and an empty table is not.
        let bytes = if bytes.is_empty() { &[0; CHUNK] } else { bytes };
        // SAFETY: the bytes are copied now.
        unsafe { self.buffer_over(ffi::CL_MEM_COPY_HOST_PTR, bytes.len(), bytes.as_ptr()) }.map(Argument::Memory)
    }

    pub(super) fn buffer(&self, flags: u64, length: usize) -> Result<Mem> {
        // SAFETY: there is no host memory.
        unsafe { self.buffer_over(flags, length, null()) }
    }

    /// # Safety
    /// `host` is null, or has `length` bytes that last as long as `flags` say that they are used.
    pub(super) unsafe fn buffer_over(&self, flags: u64, length: usize, host: *const u8) -> Result<Mem> {
        const ACTION: &str = "allocate a buffer";
        self.allow(ACTION, length)?;
        // SAFETY: a live context, and the caller's promise.
        unsafe {
            Handle::create(ACTION, ffi::clReleaseMemObject, |status| {
                ffi::clCreateBuffer(self.handle.raw(), flags, length, host.cast_mut().cast(), status)
            })
            .map(Mem)
        }
    }

    /// # Safety
    /// `host` is null, or holds such an image for as long as commands use it.
    pub(super) unsafe fn image(&self, flags: u64, shape: &ffi::cl_image_desc, host: *const u8) -> Result<Mem> {
        const ACTION: &str = "allocate an image";
        self.allow(ACTION, shape.image_width * CHUNK * shape.image_height * shape.image_array_size)?;
        // SAFETY: a live context, and the caller's promise.
        unsafe {
            Handle::create(ACTION, ffi::clReleaseMemObject, |status| {
                let format = CHUNK_FORMAT.as_ptr().cast();
                ffi::clCreateImage(self.handle.raw(), flags, format, shape, host.cast_mut().cast(), status)
            })
            .map(Mem)
        }
    }

    /// Some drivers take a larger object, and fail or corrupt it later.
    fn allow(&self, action: &str, bytes: usize) -> Result<()> {
        if bytes <= self.most_bytes {
            return Ok(());
        }
        let [needed, most] = [bytes, self.most_bytes].map(|bytes| bytes as f64 / 1e6);
        Err(failure(action, format!("it needs {needed:.1} MB at once, and the device allows {most:.1} MB")))
    }
}
