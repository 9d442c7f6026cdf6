//! Runs libjxl's parallel loops on rayon's pool, which the jobs of a batch share.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::ffi;

/// The runner and its argument for `threads`, where 0 is as many as the pool has. One thread needs no runner.
pub fn for_threads(threads: usize) -> Option<(ffi::JxlParallelRunner, *mut c_void)> {
    (threads != 1).then_some((Some(run), std::ptr::without_provenance_mut(threads)))
}

unsafe extern "C" fn run(
    threads: *mut c_void,
    state: *mut c_void,
    init: ffi::JxlParallelRunInit,
    step: ffi::JxlParallelRunFunction,
    start: u32,
    end: u32,
) -> ffi::JxlParallelRetCode {
    let (Some(init), Some(step)) = (init, step) else { return -1 };
    let asked = if threads.is_null() { usize::MAX } else { threads.addr() };
    let workers = asked.min(rayon::current_num_threads()).min(end.saturating_sub(start) as usize).max(1);
    // SAFETY: libjxl's own function, with its own state.
    let code = unsafe { init(state, workers) };
    if code != 0 {
        return code;
    }
    let (next, state) = (AtomicU64::new(start.into()), state.expose_provenance());
    (0..workers).into_par_iter().for_each(|worker| {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|index| *index < end.into()) {
            // SAFETY: libjxl takes calls from any thread, so long as no two at once have the same worker's number.
            unsafe { step(std::ptr::with_exposed_provenance_mut(state), index as u32, worker) };
        }
    });
    0
}
