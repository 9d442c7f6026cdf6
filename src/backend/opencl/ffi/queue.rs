//! Command queues, their events, and the launching of kernels.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use anyhow::Result;
use ocl::ffi;

use super::query::{answer, number};
use super::{Argument, Context, Handle, Launcher, Surface, check};

/// An in-order command queue.
#[derive(Clone)]
pub struct Queue(Handle);

/// The progress of one command.
#[derive(Clone)]
pub struct Event(Handle);

impl Queue {
    /// With `is_timed`, its events have timestamps.
    pub fn new(context: &Context, is_timed: bool) -> Result<Queue> {
        let properties = if is_timed { ffi::CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: a live context and its device.
        unsafe {
            Handle::create("make a command queue", ffi::clReleaseCommandQueue, |status| {
                ffi::clCreateCommandQueue(context.handle.raw(), context.device.0, properties, status)
            })
            .map(Queue)
        }
    }

    /// Sends the command that `call` makes from the queue, a wait list and a place for its event.
    pub(super) fn send(
        &self,
        action: &str,
        after: Option<&Event>,
        call: impl FnOnce(*mut c_void, u32, *const *mut c_void, *mut *mut c_void) -> i32,
    ) -> Result<Event> {
        let list = after.map(|event| event.0.raw());
        let wait = list.as_ref().map_or(null(), std::ptr::from_ref);
        // SAFETY: a command that was accepted gives a new event.
        unsafe {
            Handle::create(action, ffi::clReleaseEvent, |status| {
                let mut event = null_mut();
                *status = call(self.0.raw(), list.is_some().into(), wait, &mut event);
                event
            })
            .map(Event)
        }
    }

    /// Runs a kernel over `work`: chunks (or samples), rows and slices.
    pub fn run(
        &self,
        launcher: &mut Launcher,
        arguments: &[Argument],
        work: [usize; 3],
        after: Option<&Event>,
    ) -> Result<Event> {
        launcher.set_arguments(arguments)?;
        let (kernel, group) = (launcher.kernel.raw(), launcher.group);
        let width = if launcher.row_per_item { 1 } else { work[0].next_multiple_of(group[0]) };
        let global = [width, work[1].next_multiple_of(group[1]), work[2]];
        // SAFETY: the kernels keep within the shapes and tables that they are given, as the tests under Oclgrind check.
        self.send("run a kernel", after, |queue, waits, wait, event| unsafe {
            ffi::clEnqueueNDRangeKernel(queue, kernel, 3, null(), global.as_ptr(), group.as_ptr(), waits, wait, event)
        })
    }

    /// Hands the commands so far to the device, without waiting for them.
    pub fn flush(&self) -> Result<()> {
        // SAFETY: a live queue.
        check(unsafe { ffi::clFlush(self.0.raw()) }, "start its work")
    }

    /// Waits for every command so far, and says whether they are known to be over.
    pub(super) fn finish(&self) -> bool {
        // Rusticl 22.3 does not wait for commands that have been flushed, unless another follows them.
        // SAFETY: a live queue.
        let statuses = unsafe {
            [ffi::clEnqueueMarkerWithWaitList(self.0.raw(), 0, null(), null_mut()), ffi::clFinish(self.0.raw())]
        };
        statuses == [0, 0]
    }

    /// Maps the memory object that `surface` lies in, which is `length` long if it is a buffer, without waiting.
    pub(super) fn map(&self, surface: &Surface, length: usize, flags: u64) -> Result<(*mut c_void, Event)> {
        let (memory, mut address) = (surface.memory.0.raw(), null_mut());
        let (origin, region) = ([0; 3], surface.shape.region());
        // SAFETY: the region is the whole of the memory object.
        let event = self.send("map its memory", None, |queue, waits, wait, event| unsafe {
            let (mut code, mut row, mut slice) = (0, 0, 0);
            let (origin, region, status) = (origin.as_ptr(), region.as_ptr(), &raw mut code);
            address = if surface.shape.is_image() {
                let (row, slice) = (&raw mut row, &raw mut slice);
                ffi::clEnqueueMapImage(queue, memory, 0, flags, origin, region, row, slice, waits, wait, event, status)
            } else {
                ffi::clEnqueueMapBuffer(queue, memory, 0, flags, 0, length, waits, wait, event, status)
            };
            code
        })?;
        Ok((address, event))
    }

    /// # Safety
    /// `address` is a finished mapping of `surface`, and nothing uses it from now on.
    pub(super) unsafe fn unmap(&self, surface: &Surface, address: *mut c_void) -> Result<Event> {
        // SAFETY: the caller's promise.
        self.send("unmap its memory", None, |queue, waits, wait, event| unsafe {
            ffi::clEnqueueUnmapMemObject(queue, surface.memory.0.raw(), address, waits, wait, event)
        })
    }

    #[cfg(test)]
    pub fn hold_until(&self, gate: &Event) {
        // SAFETY: the arguments that `send` gives.
        let barrier =
            |queue, waits, wait, event| unsafe { ffi::clEnqueueBarrierWithWaitList(queue, waits, wait, event) };
        self.send("wait", Some(gate), barrier).unwrap();
    }
}

impl Event {
    /// Waits for the command, and fails if it did.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: one live event.
        check(unsafe { ffi::clWaitForEvents(1, &self.0.raw()) }, "finish its work")
    }

    /// The nanoseconds at which a finished command of a timed queue was queued, started and ended.
    pub fn times(&self) -> Option<[u64; 3]> {
        let time = |name| {
            // SAFETY: a live event, and the arguments that `answer` gives.
            number(answer(|room, value, length| unsafe {
                ffi::clGetEventProfilingInfo(self.0.raw(), name, room, value, length)
            }))
        };
        let names = [ffi::CL_PROFILING_COMMAND_QUEUED, ffi::CL_PROFILING_COMMAND_START, ffi::CL_PROFILING_COMMAND_END];
        let [queued, started, ended] = names.map(time);
        Some([queued?, started?, ended?])
    }

    /// An event that is complete once it is opened.
    #[cfg(test)]
    pub fn gate(context: &Context) -> Event {
        // SAFETY: a live context.
        let create = |status: &mut i32| unsafe { ffi::clCreateUserEvent(context.handle.raw(), status) };
        // SAFETY: that gives an event.
        Event(unsafe { Handle::create("make an event", ffi::clReleaseEvent, create) }.unwrap())
    }

    #[cfg(test)]
    pub fn open(&self) {
        // SAFETY: a live event.
        assert_eq!(unsafe { ffi::clSetUserEventStatus(self.0.raw(), ffi::CL_COMPLETE) }, 0);
    }
}
