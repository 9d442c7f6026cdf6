//! FFmpeg's log, which is one for the whole process. Each line goes to the demuxer or decoder that it is about, and is
//! kept for its thread to explain an error.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::without_provenance_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};

use errno::{Errno, errno, set_errno};
use ffmpeg_next::ffi;

use super::{faults, int};

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();
/// What each [`FaultLog`] has heard, by its number.
static HEARD: Mutex<BTreeMap<usize, Faults>> = Mutex::new(BTreeMap::new());

thread_local! {
    static COMPLAINTS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    /// The number of the log whose owner is calling FFmpeg on this thread, or 0.
    static CALLER: Cell<usize> = const { Cell::new(0) };
    /// The lines of the bitstream filter that this thread is calling.
    static FILTER_LINES: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// A parameter that x264 or x265 does not know, which FFmpeg only warns of.
const UNKNOWN_OPTION: [&str; 2] = ["Error parsing option", "Unknown option"];
const MOST_LINES: usize = 64;

#[cfg(target_arch = "x86_64")]
type Arguments = *mut ffi::__va_list_tag;
#[cfg(not(target_arch = "x86_64"))]
type Arguments = ffi::va_list;

/// The signs of damage that a demuxer or a decoder has logged.
#[derive(Debug, Default)]
pub struct Faults {
    pub lines: Vec<String>,
    /// Whether a line followed an allocation that failed, and so is no fault of the input's.
    pub out_of_memory: bool,
}

/// Gathers the [`Faults`] of one demuxer or decoder, from whichever thread they are logged on.
pub(super) struct FaultLog(pub(super) usize);

fn heard() -> MutexGuard<'static, BTreeMap<usize, Faults>> {
    HEARD.lock().unwrap_or_else(PoisonError::into_inner)
}

impl FaultLog {
    pub fn new() -> FaultLog {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        take_complaints();
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        heard().insert(number, Faults::default());
        FaultLog(number)
    }

    /// Hears what `call` logs on this thread, but for the lines of codecs, which a demuxer opens for its own use too.
    pub fn during<T>(&self, call: impl FnOnce() -> T) -> T {
        set_errno(Errno(0));
        let before = CALLER.replace(self.0);
        let outcome = call();
        CALLER.set(before);
        outcome
    }

    /// Hears, or does not, what a decoder logs of the packets that it gets from now on.
    ///
    /// Each of its threads takes a copy of `opaque` with each packet, so it does not matter when that thread runs.
    ///
    /// # Safety
    /// `decoder` is live.
    pub unsafe fn follow(&self, decoder: *mut ffi::AVCodecContext, is_heeded: bool) {
        let number = without_provenance_mut(if is_heeded { self.0 } else { 0 });
        // SAFETY: the caller's promise. A library's own threads may be logging through this context.
        unsafe { AtomicPtr::from_ptr(&raw mut (*decoder).opaque) }.store(number, Ordering::Relaxed);
    }

    /// What has been heard since the call before.
    pub fn take(&self) -> Faults {
        heard().get_mut(&self.0).map(std::mem::take).unwrap_or_default()
    }
}

impl Drop for FaultLog {
    fn drop(&mut self) {
        heard().remove(&self.0);
    }
}

/// Sends each line of FFmpeg's log to `listener` from now on.
pub fn forward_log(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

/// The last errors that FFmpeg logged on this thread since the call before. The first call takes the log over.
pub(super) fn take_complaints() -> Vec<String> {
    static HOOK: Once = Once::new();
    // SAFETY: the callback has the right signature and may run on any thread.
    HOOK.call_once(|| unsafe { ffi::av_log_set_callback(Some(callback)) });
    set_errno(Errno(0));
    COMPLAINTS.take()
}

/// All that `call`, which runs a bitstream filter, logs on this thread. Nobody else hears it.
pub(super) fn filter_lines(call: impl FnOnce()) -> Vec<String> {
    take_complaints();
    FILTER_LINES.set(Some(Vec::new()));
    call();
    FILTER_LINES.take().unwrap_or_default()
}

/// Whether an allocation has failed on this thread. Codecs report that with whatever code they like.
pub(super) fn ran_out_of_memory() -> bool {
    errno().0 == libc::ENOMEM
}

/// The number of the log that a line about `object` belongs to, or 0.
///
/// # Safety
/// `object` is null, or a live struct that starts with a pointer to an `AVClass`.
pub(super) unsafe fn owner(object: *mut c_void) -> usize {
    // SAFETY: the caller's promise; the class says whether the struct is a codec's context.
    unsafe {
        let class = if object.is_null() { std::ptr::null() } else { *object.cast::<*const ffi::AVClass>() };
        if class == ffi::avcodec_get_class() {
            let opaque = &raw mut (*object.cast::<ffi::AVCodecContext>()).opaque;
            return AtomicPtr::from_ptr(opaque).load(Ordering::Relaxed).addr();
        }
        let filter = ffi::AVClassCategory::AV_CLASS_CATEGORY_BITSTREAM_FILTER as c_int;
        if class.is_null() || int(&raw const (*class).category) == filter { 0 } else { CALLER.get() }
    }
}

unsafe extern "C" fn callback(object: *mut c_void, level: c_int, format: *const c_char, arguments: Arguments) {
    let level = level & 0xff;
    if format.is_null() {
        return;
    }
    let last_error = errno();
    // SAFETY: FFmpeg's own arguments: a C string, and an object that has a class.
    let (template, owner) = unsafe { (CStr::from_ptr(format).to_bytes(), owner(object)) };
    let is_fault = owner != 0 && faults::is_damage(level, template);
    let listener = LISTENER.get().filter(|_| level <= ffi::AV_LOG_INFO);
    let is_of_filter = level <= ffi::AV_LOG_INFO && FILTER_LINES.try_with(|lines| lines.borrow().is_some()) == Ok(true);
    if level > ffi::AV_LOG_WARNING && !is_fault && !is_of_filter && listener.is_none() {
        return;
    }
    let mut line = [0; 1024];
    // SAFETY: the arguments are FFmpeg's own, and it ends the line within the length given.
    let line = unsafe {
        ffi::av_log_format_line2(object, level, format, arguments, line.as_mut_ptr(), line.len() as c_int, &mut 1);
        crate::pad::avutil::string(line.as_ptr())
    };
    let line = line.trim();
    let words = without_prefixes(line);
    if is_of_filter {
        return FILTER_LINES.with_borrow_mut(|lines| lines.iter_mut().for_each(|lines| lines.push(words.to_owned())));
    }
    if let Some(listener) = listener {
        listener(line);
    }
    if is_fault && let Some(faults) = heard().get_mut(&owner) {
        faults.out_of_memory |= last_error.0 == libc::ENOMEM;
        if faults.lines.len() < MOST_LINES {
            faults.lines.push(words.to_owned());
        }
    }
    if level <= ffi::AV_LOG_ERROR || UNKNOWN_OPTION.iter().any(|sign| line.contains(sign)) {
        // A codec's thread can log while it is being torn down; nobody would read that.
        let _ = COMPLAINTS.try_with(|complaints| {
            let mut complaints = complaints.borrow_mut();
            if complaints.len() == MOST_LINES {
                complaints.remove(0);
            }
            complaints.push(words.to_owned());
        });
    }
    set_errno(last_error);
}

/// A line without the `[h264 @ 0x1234] ` before it, or its full stop.
fn without_prefixes(mut line: &str) -> &str {
    while let Some((_, rest)) = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        line = rest;
    }
    line.trim_end_matches('.')
}
