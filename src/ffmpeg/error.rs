//! FFmpeg's codes, null pointers and limits, as our errors.

use std::ffi::c_int;

use anyhow::{Result, anyhow};
use ffmpeg_next::ffi;

use super::log::{ran_out_of_memory, take_complaints};
use crate::diagnostics::coded;
use crate::pad::limits;
use crate::pad::units::Size;

/// Says why FFmpeg's codecs refuse a picture of `size`, if they do.
pub fn excess(size: Size) -> Option<String> {
    // This is `av_image_check_size`, which would also log.
    let is_refused = (size.width + 128) * (size.height + 128) >= limits::PIXELS;
    limits::excess(size).or_else(|| {
        is_refused.then(|| {
            format!(
                "{size} is over FFmpeg's limit, which is 16255x16255 for a square; PNG, JPEG, TIFF and DDS go up to \
                 16384x16384"
            )
        })
    })
}

/// The error for an input whose picture is too large.
pub fn too_large(excess: &str) -> anyhow::Error {
    coded!(TooLarge, "its size of {excess}; give a smaller picture")
}

pub fn out_of_memory() -> anyhow::Error {
    coded!(OutOfMemory, "out of memory; free some, or use fewer --jobs or --threads")
}

/// FFmpeg's error, with what it logged about it on this thread.
pub(super) fn fault(error: ffmpeg_next::Error) -> anyhow::Error {
    let code = c_int::from(error);
    if code == -libc::ENOMEM || ran_out_of_memory() {
        return out_of_memory();
    }
    let complaints = take_complaints();
    if code == -libc::EPIPE {
        return coded!(PipeClosed, "the reader closed the pipe");
    }
    if let Some(excess) = complaints.iter().find_map(|line| excess(refused_size(line)?)) {
        return too_large(&excess);
    }
    if complaints.is_empty() {
        return anyhow!("{}", describe(code));
    }
    anyhow!("{} ({})", describe(code), complaints[complaints.len().saturating_sub(3)..].join("; "))
}

/// The size in "Picture size 20000x20000 is invalid", which is all that FFmpeg tells of a picture that is too large.
fn refused_size(line: &str) -> Option<Size> {
    let (width, height) = line.strip_prefix("Picture size ")?.split(' ').next()?.split_once('x')?;
    let side = |text: &str| usize::try_from(text.parse::<i32>().ok()?).ok();
    Some(Size::new(side(width)?, side(height)?))
}

/// FFmpeg's words for an error code. The crate has none for its own codes before it is initialised.
pub(super) fn describe(code: c_int) -> String {
    let mut text = [0; 128];
    // SAFETY: FFmpeg writes a C string of at most this length, for any code.
    unsafe {
        ffi::av_strerror(code, text.as_mut_ptr(), text.len());
        crate::pad::avutil::string(text.as_ptr())
    }
}

pub(super) fn check(code: c_int) -> Result<c_int> {
    if code < 0 { Err(fault(code.into())) } else { Ok(code) }
}

pub(super) fn allocated<T>(pointer: *mut T) -> Result<*mut T> {
    if pointer.is_null() { Err(out_of_memory()) } else { Ok(pointer) }
}
