//! The OpenCL back ends: planes as images, or as buffers.

mod cache;
mod device;
mod ffi;
mod passes;
mod runtime;
mod session;
#[cfg(test)]
mod tests;

pub use device::{devices, may_have_gpu};
pub use runtime::Runtime;
pub use session::OpenClSession;

use crate::pad::units::Size;

/// Keeps a runtime that runs on the processor within `threads`, if the process has no second thread yet.
pub fn limit_cpu_threads(threads: usize) {
    for name in ["POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"] {
        crate::os::suggest_env(name, &threads.to_string());
    }
}

/// What holds the planes of a launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum MemoryKind {
    Buffer,
    /// For a single slice. PoCL writes to it faster than to an array.
    Image,
    ImageArray,
}

/// How work is laid out for a device.
#[derive(Debug, Clone, Copy)]
pub struct Tuning {
    /// The largest image in texels, or `None` to use buffers. A plan with a larger plane uses buffers too.
    pub image_limit: Option<Size>,
    /// Whether kernels work on host memory in place. Otherwise frames travel through pinned memory.
    pub in_place: bool,
    /// Whether a work item walks a whole row.
    pub row_per_item: bool,
    /// Frames are stacked into one launch up to this many bytes of canvas.
    pub launch_bytes: usize,
    /// Launches on their way at once.
    pub in_flight: usize,
}

impl Tuning {
    pub fn for_device(runtime: &Runtime, images: bool) -> Tuning {
        let device = &runtime.device;
        Tuning {
            image_limit: runtime.image_limit.filter(|_| images),
            in_place: device.unified_memory,
            row_per_item: device.is_cpu,
            // Stacking costs a copy that working in place does not, so there it serves only small frames.
            launch_bytes: if device.unified_memory { 1 << 20 } else { 16 << 20 },
            // One each to upload, run and download.
            in_flight: 3,
        }
    }
}
