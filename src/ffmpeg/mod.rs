//! FFmpeg boundary: what `ffmpeg-next` does not wrap, or wraps with a panic or a lost error.
//!
//! C enums are read and written as integers here, since a file can hold a value that the Rust enum lacks.
#![allow(unsafe_code)]

mod audio;
mod codec;
mod demux;
mod frame;
mod log;
mod mux;
mod scale;
pub mod side_data;
mod subtitle;
mod tags;

use std::ffi::{CString, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, anyhow};
pub use audio::AudioConverter;
pub use codec::{CodecInfo, Decoder, Encoder, EncoderInfo, VideoSettings};
pub use demux::{Chapter, Demuxer, Stream, StreamKind, is_hidden};
use ffmpeg_next::ffi;
pub use frame::{AvFrame, Palette, Picture};
pub use log::{forward_log, take_complaints};
pub use mux::{Muxer, MuxerInfo, StreamCodec};
pub use scale::Scaler;
pub use subtitle::SubtitleConverter;
pub use tags::Tags;

use crate::error::PipeClosed;

/// The versions of the FFmpeg libraries that are loaded.
pub fn versions() -> String {
    let dotted = |version: u32| format!("{}.{}.{}", version >> 16, (version >> 8) & 255, version & 255);
    // SAFETY: the version is a static C string.
    let release = unsafe { crate::pad::avutil::string(ffi::av_version_info()) };
    format!(
        "FFmpeg {release} (libavutil {}, libavcodec {}, libavformat {}, libswscale {})",
        dotted(ffmpeg_next::util::version()),
        dotted(ffmpeg_next::codec::version()),
        dotted(ffmpeg_next::format::version()),
        dotted(ffmpeg_next::software::scaling::version()),
    )
}

/// Settings of the whole process that suit the libraries. Call it before the process has a second thread.
pub fn tune_process() {
    // SAFETY: no other thread exists yet to read the environment or to allocate.
    unsafe {
        if std::env::var_os("SVT_LOG").is_none() {
            // SVT-AV1 prints past FFmpeg's log.
            std::env::set_var("SVT_LOG", "0");
        }
        // Demuxers allocate each raw frame anew. Left alone, glibc would map it, fault it in and unmap it every time.
        #[cfg(target_env = "gnu")]
        for (setting, value) in [(libc::M_ARENA_MAX, 1), (libc::M_MMAP_MAX, 0), (libc::M_TRIM_THRESHOLD, 512 << 20)] {
            libc::mallopt(setting, value);
        }
        // Those frames now come from the heap. Marking the room that it will grow into saves most of their page faults.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        {
            const ROOM: usize = 448 << 20;
            let room = libc::memalign(2 << 20, ROOM);
            if !room.is_null() {
                libc::madvise(room, ROOM, libc::MADV_HUGEPAGE);
                libc::free(room);
            }
        }
    }
}

/// FFmpeg's error, with what it logged about it on this thread.
fn fault(error: ffmpeg_next::Error) -> anyhow::Error {
    let complaints = take_complaints();
    match (error, complaints.first()) {
        (ffmpeg_next::Error::Other { errno: libc::EPIPE }, _) => PipeClosed.into(),
        (_, None) => anyhow!("{}", describe(error.into())),
        (_, Some(_)) => {
            anyhow!("{} ({})", describe(error.into()), complaints[complaints.len().saturating_sub(3)..].join("; "))
        }
    }
}

/// FFmpeg's words for an error code. The crate has none for its own codes before it is initialised.
pub fn describe(code: c_int) -> String {
    let mut text = [0; 128];
    // SAFETY: FFmpeg writes a C string of at most this length, for any code.
    unsafe {
        ffi::av_strerror(code, text.as_mut_ptr(), text.len());
        crate::pad::avutil::string(text.as_ptr())
    }
}

fn check(code: c_int) -> Result<c_int> {
    if code < 0 { Err(fault(code.into())) } else { Ok(code) }
}

fn allocated<T>(pointer: *mut T) -> Result<*mut T> {
    if pointer.is_null() { Err(anyhow!("out of memory")) } else { Ok(pointer) }
}

/// A URL for a local path, whatever is in its name. `None` is the standard stream `descriptor`.
fn url(path: Option<&Path>, descriptor: u8) -> Result<CString> {
    Ok(CString::new(match path {
        Some(path) => [b"file:", path.as_os_str().as_bytes()].concat(),
        None => format!("pipe:{descriptor}").into_bytes(),
    })?)
}

/// # Safety
/// `field` points at a live C enum or `int`.
unsafe fn int<T>(field: *const T) -> c_int {
    const { assert!(size_of::<T>() == size_of::<c_int>()) };
    // SAFETY: the caller's promise.
    unsafe { *field.cast() }
}

/// # Safety
/// `field` points at a live C enum or `int`, which Rust never reads as an enum.
unsafe fn set_int<T>(field: *mut T, value: c_int) {
    const { assert!(size_of::<T>() == size_of::<c_int>()) };
    // SAFETY: the caller's promise.
    unsafe { *field.cast() = value }
}

/// A C array as a slice.
///
/// # Safety
/// `start` is null, or points at `count` items that live and stay unchanged for `'a`.
unsafe fn array<'a, T>(start: *const T, count: impl TryInto<usize>) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count.try_into().unwrap_or(0)) } }
}

/// Sets an option of an FFmpeg object or of its private part, and gives FFmpeg's code.
///
/// # Safety
/// `object` points at a live struct that starts with an `AVClass`.
unsafe fn set_option<T>(object: *mut T, key: &str, value: &str) -> c_int {
    let (Ok(key), Ok(value)) = (CString::new(key), CString::new(value)) else { return -libc::EINVAL };
    // SAFETY: the caller's promise.
    unsafe { ffi::av_opt_set(object.cast::<c_void>(), key.as_ptr(), value.as_ptr(), ffi::AV_OPT_SEARCH_CHILDREN) }
}

/// Reads the colour fields of a frame, a codec context or codec parameters, which differ in two names.
macro_rules! read_color {
    ($raw:expr, $matrix:ident, $location:ident) => {
        crate::pad::color::ColorTags {
            matrix: crate::pad::color::Matrix(int(&raw const (*$raw).$matrix) as u32),
            primaries: int(&raw const (*$raw).color_primaries) as u32,
            transfer: int(&raw const (*$raw).color_trc) as u32,
            full_range: Some(int(&raw const (*$raw).color_range)).filter(|range| *range != 0).map(|range| range == 2),
            chroma_location: int(&raw const (*$raw).$location) as u32,
            premultiplied: false,
        }
    };
}
use read_color;

macro_rules! write_color {
    ($raw:expr, $location:ident, $tags:expr) => {{
        set_int(&raw mut (*$raw).colorspace, $tags.matrix.0 as i32);
        set_int(&raw mut (*$raw).color_primaries, $tags.primaries as i32);
        set_int(&raw mut (*$raw).color_trc, $tags.transfer as i32);
        set_int(&raw mut (*$raw).color_range, $tags.full_range.map_or(0, |full| 1 + i32::from(full)));
        set_int(&raw mut (*$raw).$location, $tags.chroma_location as i32);
    }};
}
use write_color;

fn rational(ratio: Option<crate::pad::units::Ratio>) -> ffi::AVRational {
    ratio.map_or(ffi::AVRational { num: 0, den: 1 }, |ratio| ffi::AVRational {
        num: ratio.num as i32,
        den: ratio.den as i32,
    })
}

fn ratio(raw: ffi::AVRational) -> Option<crate::pad::units::Ratio> {
    crate::pad::units::Ratio::new(raw.num, raw.den)
}
