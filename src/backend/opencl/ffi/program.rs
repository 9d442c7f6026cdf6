//! Programs, and the kernels in them.

use std::ffi::CString;
use std::ptr::null_mut;

use anyhow::Result;
use ocl::ffi;

use super::context::Mem;
use super::query::{answer, number, text};
use super::{Context, DeviceId, Handle, check, failure};

#[derive(Clone)]
pub struct Program {
    handle: Handle,
    device: DeviceId,
}

impl Program {
    pub fn from_source(context: &Context, source: &str, options: &str) -> Result<Program> {
        // SAFETY: a live context, and one text with its length.
        let handle = unsafe {
            Handle::create("read the kernels", ffi::clReleaseProgram, |status| {
                ffi::clCreateProgramWithSource(context.handle.raw(), 1, &source.as_ptr().cast(), &source.len(), status)
            })?
        };
        Program { handle, device: context.device }.built(options)
    }

    pub fn from_binary(context: &Context, binary: &[u8], options: &str) -> Result<Program> {
        let (device, length, bytes) = (context.device, binary.len(), binary.as_ptr());
        // SAFETY: a live context, its device, and one binary with its length.
        let handle = unsafe {
            Handle::create("load the kernels", ffi::clReleaseProgram, |status| {
                ffi::clCreateProgramWithBinary(context.handle.raw(), 1, &device.0, &length, &bytes, null_mut(), status)
            })?
        };
        Program { handle, device }.built(options)
    }

    fn built(self, options: &str) -> Result<Program> {
        let (program, device, options) = (self.handle.raw(), self.device.0, CString::new(options)?);
        // SAFETY: a live program, its device, and a C string.
        let status = unsafe { ffi::clBuildProgram(program, 1, &device, options.as_ptr(), None, null_mut()) };
        if let Err(cause) = check(status, "build the kernels") {
            // SAFETY: a live program, its device, and the arguments that `answer` gives.
            let log = text(answer(|room, value, length| unsafe {
                ffi::clGetProgramBuildInfo(program, device, ffi::CL_PROGRAM_BUILD_LOG, room, value, length)
            }));
            return Err(match log.filter(|log| !log.is_empty()) {
                Some(log) => crate::diagnostics::coded!(DeviceFailed, "{cause}. Its log: {log}"),
                None => cause,
            });
        }
        Ok(self)
    }

    /// What [`Program::from_binary`] takes, if the driver gives that.
    pub fn binary(&self) -> Option<Vec<u8>> {
        let program = self.handle.raw();
        // SAFETY: a live program of one device, with room for one length and then for one binary of that length.
        unsafe {
            let mut length = 0usize;
            let ask = |name, place| ffi::clGetProgramInfo(program, name, size_of::<usize>(), place, null_mut()) == 0;
            if !ask(ffi::CL_PROGRAM_BINARY_SIZES, (&raw mut length).cast()) || length == 0 {
                return None;
            }
            let mut binary = vec![0u8; length];
            let mut start = binary.as_mut_ptr();
            ask(ffi::CL_PROGRAM_BINARIES, (&raw mut start).cast()).then_some(binary)
        }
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
    pub(super) kernel: Handle,
    pub(super) group: [usize; 3],
    pub(super) row_per_item: bool,
}

impl Launcher {
    pub fn new(program: &Program, name: &str, row_per_item: bool) -> Result<Launcher> {
        let (name, device) = (CString::new(name)?, program.device);
        // SAFETY: a built program, and a C string.
        let kernel = unsafe {
            Handle::create("find a kernel", ffi::clReleaseKernel, |status| {
                ffi::clCreateKernel(program.handle.raw(), name.as_ptr(), status)
            })?
        };
        // SAFETY: a live kernel, its device, and the arguments that `answer` gives.
        let most: Option<usize> = number(answer(|room, value, length| unsafe {
            ffi::clGetKernelWorkGroupInfo(kernel.raw(), device.0, ffi::CL_KERNEL_WORK_GROUP_SIZE, room, value, length)
        }));
        let most = most.filter(|most| *most > 0).ok_or_else(|| failure("size a kernel", "it has no work group"))?;
        // A fixed shape, because PoCL compiles again for each new one. 32 chunks are 512 contiguous bytes for a warp.
        let ([wide, high], [widest, highest]) = (if row_per_item { [1, 16] } else { [32, 8] }, device.group_limit());
        let width = wide.min(most).min(widest).max(1);
        Ok(Launcher { kernel, group: [width, high.min(most / width).min(highest).max(1), 1], row_per_item })
    }

    pub(super) fn set_arguments(&mut self, arguments: &[Argument]) -> Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            // SAFETY: a kernel that only this thread has, and a value of that size, which the call copies.
            let status = unsafe {
                let set = |size, value| ffi::clSetKernelArg(self.kernel.raw(), index, size, value);
                match argument {
                    Argument::Memory(memory) => set(size_of::<usize>(), [memory.0.raw()].as_ptr().cast()),
                    Argument::Ints(values) => set(size_of_val(&values[..]), values.as_ptr().cast()),
                }
            };
            check(status, "set a kernel's argument")?;
        }
        Ok(())
    }
}
