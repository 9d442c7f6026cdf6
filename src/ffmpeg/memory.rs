//! Has a decoder write its frames to memory of our choice.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ffmpeg_next::ffi;

use super::log;
use crate::pad::avutil::PixFmt;
use crate::pad::frame::{Allocator, Memory};

/// The alignment of FFmpeg's own buffers.
const ALIGNMENT: usize = 64;
/// With more sizes of block than a frame has planes, the picture has changed its size.
const MOST_SIZES: usize = 4;

/// The supply of each decoder that has one, by the number of its log, which all its threads know.
static SUPPLIES: Mutex<BTreeMap<usize, Arc<Mutex<Supply>>>> = Mutex::new(BTreeMap::new());

struct Supply {
    /// `None` once it has failed.
    allocate: Option<Allocator>,
    free: BTreeMap<usize, Vec<Box<dyn Memory>>>,
}

/// A block that a frame has.
struct Loan {
    memory: Box<dyn Memory>,
    length: usize,
    home: Arc<Mutex<Supply>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a decoder supplied until it is dropped.
pub(super) struct Supplier(usize);

impl Supplier {
    /// # Safety
    /// `decoder` is open, and its log has this `number`.
    pub unsafe fn new(decoder: *mut ffi::AVCodecContext, number: usize, allocate: Allocator) -> Supplier {
        let supply = Supply { allocate: Some(allocate), free: BTreeMap::new() };
        locked(&SUPPLIES).insert(number, Arc::new(Mutex::new(supply)));
        // SAFETY: the caller's promise. Its threads take these fields with each packet.
        unsafe {
            if (*(*decoder).codec).capabilities & ffi::AV_CODEC_CAP_DR1 as c_int != 0 {
                (*decoder).get_buffer2 = Some(get_buffer);
                #[cfg(not(ffmpeg_6_0))]
                {
                    (*decoder).thread_safe_callbacks = 1;
                }
            }
        }
        Supplier(number)
    }
}

impl Drop for Supplier {
    fn drop(&mut self) {
        locked(&SUPPLIES).remove(&self.0);
    }
}

fn borrow(home: &Arc<Mutex<Supply>>, length: usize) -> Option<Box<Loan>> {
    let mut supply = locked(home);
    if supply.free.len() > MOST_SIZES {
        supply.free.clear();
    }
    let memory = match supply.free.entry(length).or_default().pop() {
        Some(memory) => memory,
        None => supply.allocate.clone()?(length + ALIGNMENT).inspect_err(|_| supply.allocate = None).ok()?,
    };
    Some(Box::new(Loan { memory, length, home: home.clone() }))
}

unsafe extern "C" fn give_back(opaque: *mut c_void, _: *mut u8) {
    // SAFETY: this is the box that `get_buffer` made, and FFmpeg calls this once.
    let Loan { memory, length, home } = *unsafe { Box::from_raw(opaque.cast::<Loan>()) };
    if let Some(free) = locked(&home).free.get_mut(&length) {
        free.push(memory);
    }
}

/// Lets FFmpeg lay the frame out, as a decoder needs the same pitches for every frame, and then swaps its buffers.
unsafe extern "C" fn get_buffer(decoder: *mut ffi::AVCodecContext, frame: *mut ffi::AVFrame, flags: c_int) -> c_int {
    // SAFETY: FFmpeg's own arguments. Each new buffer is as long as the old, and each plane keeps its place in it.
    unsafe {
        let code = ffi::avcodec_default_get_buffer2(decoder, frame, flags);
        let supply = locked(&SUPPLIES).get(&log::owner(decoder.cast())).cloned();
        let is_plain =
            PixFmt::from_raw((*frame).format).map(PixFmt::descriptor).is_some_and(|it| !it.hardware && !it.palette);
        let Some(supply) = supply.filter(|_| code >= 0 && is_plain) else { return code };
        for old in (*frame).buf.iter_mut().filter(|buffer| !buffer.is_null()) {
            let (start, length) = ((**old).data.addr(), (**old).size);
            let Some(mut loan) = borrow(&supply, length) else { break };
            let data = (*loan.memory).as_mut().as_mut_ptr();
            let data = data.add(start.wrapping_sub(data.addr()) % ALIGNMENT);
            let opaque = Box::into_raw(loan).cast();
            let new = ffi::av_buffer_create(data, length, Some(give_back), opaque, 0);
            if new.is_null() {
                give_back(opaque, data);
                break;
            }
            for plane in (*frame).data.iter_mut().filter(|plane| (start..start + length).contains(&plane.addr())) {
                *plane = data.add(plane.addr() - start);
            }
            ffi::av_buffer_unref(old);
            *old = new;
        }
        code
    }
}
