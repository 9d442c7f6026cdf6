//! OpenCL boundary: its objects, the calls that take raw memory, and errors in our own words.
//!
//! Every call goes through the crate's raw API. Its safe one panics on a status that it does not know and on a release
//! that fails, and drivers report faults with codes of their own.
//!
//! A command that reads or writes host memory runs after its call returns. So such memory is given to a [`Held`],
//! which waits for the device before it lets go.
#![allow(unsafe_code)]

mod context;
mod held;
mod pinned;
mod program;
mod query;
mod queue;
mod surface;
mod views;

use std::ffi::c_void;
use std::sync::Arc;

use anyhow::Result;
pub use context::Context;
pub use held::{Held, time_transfers};
use ocl::ffi;
pub use pinned::pinned;
pub use program::{Argument, Launcher, Program};
pub use query::{DeviceId, PlatformId, platforms};
pub use queue::{Event, Queue};
pub use surface::{Access, PlaneShape, Surface};
pub use views::{CanvasViews, Region, regions};

use crate::diagnostics::coded;

const STATUS_NAMES: [(i32, &str); 7] = [
    (ffi::CL_DEVICE_NOT_AVAILABLE, "CL_DEVICE_NOT_AVAILABLE"),
    (ffi::CL_MEM_OBJECT_ALLOCATION_FAILURE, "CL_MEM_OBJECT_ALLOCATION_FAILURE"),
    (ffi::CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES"),
    (ffi::CL_OUT_OF_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY"),
    (ffi::CL_BUILD_PROGRAM_FAILURE, "CL_BUILD_PROGRAM_FAILURE"),
    (ffi::CL_INVALID_VALUE, "CL_INVALID_VALUE"),
    (ffi::CL_INVALID_BUFFER_SIZE, "CL_INVALID_BUFFER_SIZE"),
];

fn failure(action: &str, cause: impl std::fmt::Display) -> anyhow::Error {
    coded!(DeviceFailed, "OpenCL could not {action} ({cause}); use --backend cpu or another --device")
}

fn check(status: i32, action: &str) -> Result<()> {
    #[cfg(test)]
    let status = super::tests::or_fault(status);
    match STATUS_NAMES.iter().find(|(known, _)| *known == status) {
        _ if status == 0 => Ok(()),
        Some((_, name)) => Err(failure(action, name)),
        None => Err(failure(action, format!("error {status}"))),
    }
}

type Release = unsafe extern "system" fn(*mut c_void) -> i32;

/// One of OpenCL's objects, which is released with its last clone.
#[derive(Clone)]
struct Handle(Arc<Owned>);

struct Owned {
    raw: *mut c_void,
    release: Release,
}

// SAFETY: since OpenCL 1.1 every call is safe on any thread, but for setting a kernel's arguments, which takes `&mut`.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Handle {
    /// Takes the object that `call` makes, which is given a place for its status.
    ///
    /// # Safety
    /// `call` gives null or a new object of the kind that `release` takes.
    unsafe fn create(action: &str, release: Release, call: impl FnOnce(&mut i32) -> *mut c_void) -> Result<Handle> {
        let mut status = 0;
        let raw = call(&mut status);
        let handle = (status == 0 && !raw.is_null()).then(|| Handle(Arc::new(Owned { raw, release })));
        check(status, action)?;
        handle.ok_or_else(|| failure(action, "the driver gave nothing"))
    }

    fn raw(&self) -> *mut c_void {
        self.0.raw
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: our one reference to a live object. If the device has failed, the object goes with the process.
        unsafe { (self.release)(self.raw) };
    }
}
