//! Platforms and devices, and what they say of themselves. A question that fails has no answer, and is no error.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::Result;
use bytemuck::Pod;
use ocl::ffi;

use super::check;
use crate::os::crash;

/// More platforms, or devices on one, than any machine has.
const MOST_IDS: usize = 64;

#[derive(Debug, Clone, Copy)]
pub struct PlatformId(pub(super) *mut c_void);

#[derive(Debug, Clone, Copy)]
pub struct DeviceId(pub(super) *mut c_void);

// SAFETY: platforms and their own devices are constants that last as long as the process.
unsafe impl Send for PlatformId {}
// SAFETY: as above.
unsafe impl Sync for PlatformId {}
// SAFETY: as above.
unsafe impl Send for DeviceId {}
// SAFETY: as above.
unsafe impl Sync for DeviceId {}

/// The answer of a `clGet...Info` call, which takes the room, its address, and a place for the length.
pub(super) fn answer(ask: impl Fn(usize, *mut c_void, *mut usize) -> i32) -> Option<Vec<u8>> {
    let mut length = 0;
    if ask(0, null_mut(), &mut length) != 0 {
        return None;
    }
    let mut bytes = vec![0; length];
    (ask(length, bytes.as_mut_ptr().cast(), null_mut()) == 0).then_some(bytes)
}

pub(super) fn text(answer: Option<Vec<u8>>) -> Option<String> {
    Some(String::from_utf8_lossy(&answer?).trim_end_matches('\0').trim().to_owned())
}

/// An answer that is one number, or the first of several.
pub(super) fn number<T: Pod>(answer: Option<Vec<u8>>) -> Option<T> {
    answer?.get(..size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

/// Gives the status of a `list` that fails.
fn ids(list: impl FnOnce(u32, *mut *mut c_void, *mut u32) -> i32) -> Result<Vec<*mut c_void>, i32> {
    let (mut ids, mut count) = ([null_mut(); MOST_IDS], 0);
    let status = list(MOST_IDS as u32, ids.as_mut_ptr(), &mut count);
    // The first such call loads the drivers, and their compilers.
    crash::keep_watch();
    if status == 0 { Ok(ids.into_iter().take(count as usize).collect()) } else { Err(status) }
}

pub fn platforms() -> Result<Vec<PlatformId>> {
    // SAFETY: the array has that much room.
    match ids(|room, ids, count| unsafe { ffi::clGetPlatformIDs(room, ids, count) }) {
        Ok(ids) => Ok(ids.into_iter().map(PlatformId).collect()),
        Err(ffi::CL_PLATFORM_NOT_FOUND_KHR) => Ok(Vec::new()),
        Err(status) => check(status, "list its platforms").map(|()| Vec::new()),
    }
}

impl PlatformId {
    /// A platform whose hardware is absent answers with an error, and so has none.
    pub fn devices(self) -> Vec<DeviceId> {
        // SAFETY: a platform, and an array that has that much room.
        let list = |room, ids, count| unsafe { ffi::clGetDeviceIDs(self.0, ffi::CL_DEVICE_TYPE_ALL, room, ids, count) };
        ids(list).into_iter().flatten().map(DeviceId).collect()
    }

    pub fn text(self, name: u32) -> Option<String> {
        // SAFETY: a platform, and the arguments that `answer` gives.
        text(answer(|room, value, length| unsafe { ffi::clGetPlatformInfo(self.0, name, room, value, length) }))
    }
}

impl DeviceId {
    fn info(self, name: u32) -> Option<Vec<u8>> {
        // SAFETY: a device, and the arguments that `answer` gives.
        answer(|room, value, length| unsafe { ffi::clGetDeviceInfo(self.0, name, room, value, length) })
    }

    pub fn text(self, name: u32) -> Option<String> {
        text(self.info(name))
    }

    pub fn number<T: Pod>(self, name: u32) -> Option<T> {
        number(self.info(name))
    }

    pub fn is(self, name: u32) -> bool {
        self.number::<u32>(name).is_some_and(|value| value != 0)
    }

    /// The most work items of a group along its first two sides.
    pub(super) fn group_limit(self) -> [usize; 2] {
        self.number(ffi::CL_DEVICE_MAX_WORK_ITEM_SIZES).unwrap_or([1, 1])
    }
}
