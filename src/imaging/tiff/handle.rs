//! An open TIFF in memory, with what libtiff has said about it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::rc::Rc;
use std::sync::Once;

use anyhow::{Error, Result, anyhow, ensure};

use super::ffi;

#[cfg(target_arch = "x86_64")]
type Arguments = *mut ffi::__va_list_tag;
#[cfg(not(target_arch = "x86_64"))]
type Arguments = ffi::va_list;

/// libtiff only warns of these, and goes on with pixels that it has made up.
const SIGNS_OF_DAMAGE: [&str; 5] =
    ["Premature", "Line length mismatch", "Corrupt JPEG data: premature", "Corrupt JPEG data: bad", "instead of RST"];
/// The most that a header can make libtiff ask for at once.
const LARGEST_ALLOCATION: ffi::tmsize_t = ffi::tmsize_t::MAX >> if usize::BITS == 64 { 30 } else { 1 };

/// What the callbacks share.
struct State<'a> {
    bytes: Cow<'a, [u8]>,
    position: usize,
    /// The first error or sign of damage since the last was taken.
    complaint: Option<String>,
}

pub struct Handle<'a> {
    pub raw: *mut ffi::TIFF,
    state: Rc<RefCell<State<'a>>>,
}

impl<'a> Handle<'a> {
    pub fn open(bytes: &'a [u8], mode: &CStr) -> Result<Handle<'a>> {
        static MUTED: Once = Once::new();
        // SAFETY: these only clear the handlers that print the few messages that belong to no file.
        MUTED.call_once(|| unsafe {
            ffi::TIFFSetErrorHandler(None);
            ffi::TIFFSetWarningHandler(None);
        });
        let state = Rc::new(RefCell::new(State { bytes: Cow::Borrowed(bytes), position: 0, complaint: None }));
        let client = Rc::as_ptr(&state).cast_mut().cast::<c_void>();
        // SAFETY: the options are checked and freed once. The state outlives the TIFF, which `drop` closes.
        let raw = unsafe {
            let options = ffi::TIFFOpenOptionsAlloc();
            ensure!(!options.is_null(), "out of memory");
            ffi::TIFFOpenOptionsSetMaxSingleMemAlloc(options, LARGEST_ALLOCATION);
            ffi::TIFFOpenOptionsSetErrorHandlerExtR(options, Some(hear::<true>), client);
            ffi::TIFFOpenOptionsSetWarningHandlerExtR(options, Some(hear::<false>), client);
            let raw = ffi::TIFFClientOpenExt(
                c"TIFF".as_ptr(),
                mode.as_ptr(),
                client,
                Some(read),
                Some(write),
                Some(seek),
                Some(close),
                Some(length),
                Some(map),
                Some(unmap),
                options,
            );
            ffi::TIFFOpenOptionsFree(options);
            raw
        };
        let handle = Handle { raw, state };
        if raw.is_null() { Err(handle.error()) } else { Ok(handle) }
    }

    pub fn take_complaint(&self) -> Option<String> {
        self.state.borrow_mut().complaint.take()
    }

    /// Why the last call failed.
    pub fn error(&self) -> Error {
        anyhow!(self.take_complaint().unwrap_or_else(|| "libtiff gives no reason".to_owned()))
    }

    /// Sets a tag of one integer.
    pub fn set(&self, tag: u32, value: u32) -> Result<()> {
        // SAFETY: a live TIFF. Callers name only tags of one integer of up to 32 bits, which is passed as an int.
        if unsafe { ffi::TIFFSetField(self.raw, tag, value) } == 1 { Ok(()) } else { Err(self.error()) }
    }

    /// `length` bytes of the file from `at`, or as many as it has.
    pub fn bytes(&self, at: u64, length: u64) -> Vec<u8> {
        let bytes = &self.state.borrow().bytes;
        let [start, end] = [at, at.saturating_add(length)].map(|place| place.min(bytes.len() as u64) as usize);
        bytes[start..end].to_vec()
    }

    /// Where a strip or a tile starts, and its length.
    pub fn place(&self, chunk: u32) -> (u64, u64) {
        // SAFETY: a live TIFF, which checks the index.
        unsafe { (ffi::TIFFGetStrileOffset(self.raw, chunk), ffi::TIFFGetStrileByteCount(self.raw, chunk)) }
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: a live TIFF, which is not used again.
            unsafe { ffi::TIFFClose(self.raw) }
        }
    }
}

/// # Safety
/// `client` is the pointer that [`Handle::open`] gave to libtiff.
unsafe fn with_state<T>(client: *mut c_void, work: impl FnOnce(&mut State<'_>) -> T) -> T {
    // SAFETY: the caller's promise. No borrow lasts across a call to libtiff.
    work(&mut unsafe { &*client.cast::<RefCell<State<'_>>>() }.borrow_mut())
}

unsafe extern "C" fn hear<const IS_ERROR: bool>(
    _: *mut ffi::TIFF,
    client: *mut c_void,
    _: *const c_char,
    format: *const c_char,
    arguments: Arguments,
) -> c_int {
    let mut line = [0u8; 256];
    // SAFETY: the format and its arguments are libtiff's, the length is the buffer's, and the client is ours.
    unsafe {
        ffi::vsnprintf(line.as_mut_ptr().cast(), line.len() as _, format, arguments);
        let text = CStr::from_bytes_until_nul(&line).unwrap_or_default().to_string_lossy();
        if IS_ERROR || SIGNS_OF_DAMAGE.iter().any(|sign| text.contains(sign)) {
            let text = text.trim_start_matches("TIFF: ").replace(char::is_control, " ");
            with_state(client, |state| _ = state.complaint.get_or_insert(text));
        }
    }
    1
}

unsafe extern "C" fn read(client: *mut c_void, to: *mut c_void, length: ffi::tmsize_t) -> ffi::tmsize_t {
    // SAFETY: the client is ours, and `to` has room for `length` bytes.
    unsafe {
        with_state(client, |state| {
            let rest = state.bytes.get(state.position..).unwrap_or_default();
            let length = rest.len().min(length.max(0) as usize);
            std::ptr::copy_nonoverlapping(rest.as_ptr(), to.cast(), length);
            state.position += length;
            length as ffi::tmsize_t
        })
    }
}

unsafe extern "C" fn write(client: *mut c_void, from: *mut c_void, length: ffi::tmsize_t) -> ffi::tmsize_t {
    if length <= 0 {
        return 0;
    }
    // SAFETY: the client is ours, and `from` holds `length` bytes.
    unsafe {
        let from = std::slice::from_raw_parts(from.cast::<u8>(), length as usize);
        with_state(client, |state| {
            let (bytes, end) = (state.bytes.to_mut(), state.position + from.len());
            bytes.resize(end.max(bytes.len()), 0);
            bytes[state.position..end].copy_from_slice(from);
            state.position = end;
        });
    }
    length
}

unsafe extern "C" fn seek(client: *mut c_void, offset: ffi::toff_t, whence: c_int) -> ffi::toff_t {
    // SAFETY: the client is ours.
    unsafe {
        with_state(client, |state| {
            let origin = match whence {
                libc::SEEK_CUR => state.position,
                libc::SEEK_END => state.bytes.len(),
                _ => 0,
            };
            state.position = origin.wrapping_add(offset as usize);
            state.position as ffi::toff_t
        })
    }
}

unsafe extern "C" fn length(client: *mut c_void) -> ffi::toff_t {
    // SAFETY: the client is ours.
    unsafe { with_state(client, |state| state.bytes.len() as ffi::toff_t) }
}

/// libtiff maps only a file that it reads, and takes the map for read-only.
unsafe extern "C" fn map(client: *mut c_void, start: *mut *mut c_void, length: *mut ffi::toff_t) -> c_int {
    // SAFETY: the client is ours, and the other two are libtiff's places for the answer.
    unsafe {
        with_state(client, |state| {
            (*start, *length) = (state.bytes.as_ptr().cast_mut().cast(), state.bytes.len() as ffi::toff_t);
        });
    }
    1
}

extern "C" fn unmap(_: *mut c_void, _: *mut c_void, _: ffi::toff_t) {}

extern "C" fn close(_: *mut c_void) -> c_int {
    0
}
