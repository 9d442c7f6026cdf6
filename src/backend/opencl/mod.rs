//! The OpenCL back ends: planes as images, or as buffers.

mod cache;
mod device;
mod ffi;
mod passes;
mod record;
mod runtime;
mod session;
#[cfg(test)]
mod tests;
mod tuning;

pub use device::{Device, choose, devices, may_have_gpu, position};
pub use record::Record;
pub use runtime::Runtime;
pub use session::OpenClSession;
pub use tuning::{Launches, MemoryKind, Tuning};

/// Keeps a runtime that runs on the processor within `threads`, if the process has no second thread yet.
pub fn limit_cpu_threads(threads: usize) {
    for name in ["POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"] {
        crate::os::suggest_env(name, &threads.to_string());
    }
}
