//! FFmpeg's log: kept per thread to explain errors, and passed on only when someone asks.

use std::cell::RefCell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::{Once, OnceLock};

use ffmpeg_next::ffi;

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

thread_local! {
    static COMPLAINTS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Faults that FFmpeg only warns of: a parameter that x264 or x265 does not know, and data that is missing.
const MERE_WARNINGS: [&str; 4] = ["Error parsing option", "Unknown option", "Packet corrupt", "Failed to open segment"];
const MOST_COMPLAINTS: usize = 64;

#[cfg(target_arch = "x86_64")]
type Arguments = *mut ffi::__va_list_tag;
#[cfg(not(target_arch = "x86_64"))]
type Arguments = ffi::va_list;

/// Sends each line of FFmpeg's log to `listener` from now on.
pub fn forward_log(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

/// The last errors that FFmpeg logged on this thread since the call before. The first call takes the log over.
pub fn take_complaints() -> Vec<String> {
    static HOOK: Once = Once::new();
    // SAFETY: the callback has the right signature and may run on any thread.
    HOOK.call_once(|| unsafe { ffi::av_log_set_callback(Some(callback)) });
    COMPLAINTS.take()
}

unsafe extern "C" fn callback(object: *mut c_void, level: c_int, format: *const c_char, arguments: Arguments) {
    let (level, listener) = (level & 0xff, LISTENER.get());
    if level > if listener.is_some() { ffi::AV_LOG_INFO } else { ffi::AV_LOG_WARNING } {
        return;
    }
    let (mut line, mut with_prefix) = ([0; 1024], 1);
    // SAFETY: the arguments are FFmpeg's own, and it ends the line within the length given.
    let line = unsafe {
        ffi::av_log_format_line2(
            object,
            level,
            format,
            arguments,
            line.as_mut_ptr(),
            line.len() as c_int,
            &mut with_prefix,
        );
        crate::pad::avutil::string(line.as_ptr())
    };
    let line = line.trim();
    if let Some(listener) = listener {
        listener(line);
    }
    if level <= ffi::AV_LOG_ERROR || MERE_WARNINGS.iter().any(|words| line.contains(words)) {
        let mut words = line;
        while let Some((_, rest)) = words.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
            words = rest;
        }
        // A codec's thread can log while it is being torn down; nobody would read that.
        let _ = COMPLAINTS.try_with(|complaints| {
            let mut complaints = complaints.borrow_mut();
            if complaints.len() == MOST_COMPLAINTS {
                complaints.remove(0);
            }
            complaints.push(words.trim_end_matches('.').to_owned());
        });
    }
}
