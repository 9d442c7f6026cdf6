//! SMPTE timecodes.

use std::ffi::{CString, c_char};

use ffmpeg_next::ffi;

use super::rational;
use crate::pad::avutil::string;
use crate::pad::units::Ratio;

/// The timecode so many `frames` after `start`, at `rate`. Both are `HH:MM:SS:FF`, with a `;` if numbers are dropped.
pub fn timecode_after(start: &str, rate: Ratio, frames: i32) -> Option<String> {
    let (start, mut text) = (CString::new(start).ok()?, [0 as c_char; 32]);
    // SAFETY: the struct is plain numbers, and the text has more than the 23 bytes that FFmpeg asks for.
    unsafe {
        let mut code: ffi::AVTimecode = std::mem::zeroed();
        let outcome =
            ffi::av_timecode_init_from_string(&mut code, rational(Some(rate)), start.as_ptr(), std::ptr::null_mut());
        code.flags |= ffi::AVTimecodeFlag::AV_TIMECODE_FLAG_24HOURSMAX as u32;
        (outcome >= 0).then(|| string(ffi::av_timecode_make_string(&code, text.as_mut_ptr(), frames.min(1 << 30))))
    }
}
