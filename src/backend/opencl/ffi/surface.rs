//! Planes as kernels see them.

use std::ptr::{null, null_mut};

use anyhow::Result;
use ocl::ffi;

use super::context::Mem;
use super::{Argument, Context};
use crate::backend::opencl::MemoryKind;
use crate::pad::layout::Extent;
use crate::pad::plan::CHUNK;

/// The shape of one plane of a launch.
#[derive(Clone, Copy)]
pub struct PlaneShape {
    pub storage: MemoryKind,
    pub extent: Extent,
    pub pitch: usize,
    pub slices: usize,
}

impl PlaneShape {
    /// A buffer of `length` bytes, as a single row.
    pub(super) fn flat(length: usize) -> PlaneShape {
        let extent = Extent { row_bytes: length, rows: 1 };
        PlaneShape { storage: MemoryKind::Buffer, extent, pitch: length, slices: 1 }
    }

    pub(super) fn is_image(&self) -> bool {
        self.storage != MemoryKind::Buffer
    }

    /// The bytes from slice to slice in host memory, which OpenCL wants as 0 for a plain image.
    pub(super) fn slice_pitch(&self) -> usize {
        if self.storage == MemoryKind::Image { 0 } else { self.pitch * self.extent.rows }
    }

    pub(super) fn region(&self) -> [usize; 3] {
        [self.extent.row_bytes.div_ceil(CHUNK), self.extent.rows, self.slices]
    }

    /// The bytes that a device may touch. Kernels that load from any address read up to a chunk past the last row.
    pub fn reach(&self) -> usize {
        let rows = self.extent.rows * self.slices;
        if self.is_image() { self.pitch * rows } else { self.pitch * (rows - 1) + self.extent.row_bytes + CHUNK }
    }
}

/// What kernels do with a plane.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

impl Access {
    pub(super) fn flags(self) -> u64 {
        match self {
            Access::Read => ffi::CL_MEM_READ_ONLY,
            Access::Write => ffi::CL_MEM_WRITE_ONLY,
        }
    }
}

/// An image, or a part of a buffer.
#[derive(Clone)]
pub struct Surface {
    pub(super) memory: Mem,
    /// The byte of the buffer at which it starts.
    pub(super) offset: usize,
    pub shape: PlaneShape,
}

impl Surface {
    /// A plane in the device's own memory.
    pub fn on_device(context: &Context, shape: PlaneShape, access: Access) -> Result<Surface> {
        if shape.is_image() {
            // SAFETY: there is no host memory.
            return unsafe { Surface::image(context, shape, access.flags(), null()) };
        }
        // Some drivers check a rectangle against whole rows.
        let length = shape.reach().next_multiple_of(shape.pitch);
        Ok(Surface { memory: context.buffer(access.flags(), length)?, offset: 0, shape })
    }

    /// # Safety
    /// `host` is null, or holds a plane of this shape for as long as commands use it.
    pub(super) unsafe fn image(context: &Context, shape: PlaneShape, flags: u64, host: *const u8) -> Result<Surface> {
        let [image_width, image_height, image_array_size] = shape.region();
        let is_array = shape.storage == MemoryKind::ImageArray;
        let description = ffi::cl_image_desc {
            image_type: if is_array { ffi::CL_MEM_OBJECT_IMAGE2D_ARRAY } else { ffi::CL_MEM_OBJECT_IMAGE2D },
            image_width,
            image_height,
            image_depth: 1,
            image_array_size,
            image_row_pitch: if host.is_null() { 0 } else { shape.pitch },
            image_slice_pitch: if host.is_null() { 0 } else { shape.slice_pitch() },
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        // SAFETY: the caller's promise.
        Ok(Surface { memory: unsafe { context.image(flags, &description, host)? }, offset: 0, shape })
    }

    /// The plane and its shape, as `kernels/memory.cl` takes them.
    pub fn arguments(&self) -> Vec<Argument> {
        let PlaneShape { pitch, extent, .. } = self.shape;
        let shape = [self.shape.region()[0], pitch, extent.rows, self.offset];
        vec![Argument::Memory(self.memory.clone()), Argument::ints(&shape)]
    }
}
