//! Command queues, and the launching of kernels.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use anyhow::Result;
use ocl::core::{self, ArgVal, CommandQueue, CommandQueueProperties, Event, Kernel, Mem, Program};
use ocl::ffi;

use super::{Checked, Surface, check};
use crate::backend::opencl::Runtime;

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
pub struct Queue(pub(super) CommandQueue);

impl Queue {
    pub fn new(runtime: &Runtime) -> Result<Queue> {
        let properties = cfg!(test).then(|| CommandQueueProperties::new().profiling());
        core::create_command_queue(&runtime.context, runtime.device.id, properties)
            .checked("make a command queue")
            .map(Queue)
    }

    /// Sends the command that `call` makes from the queue, a wait list and a place for its event.
    pub(super) fn send(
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
    pub(super) fn map(&self, surface: &Surface, flags: u64) -> Result<(*mut c_void, Event)> {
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

    pub(super) fn unmap(&self, memory: &Mem, address: *mut c_void) -> Result<Event> {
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
