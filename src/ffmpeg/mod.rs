//! FFmpeg boundary: what `ffmpeg-next` does not wrap, or wraps with a panic or a lost error.
//!
//! C enums are read and written as integers here, since a file can hold a value that the Rust enum lacks.
#![allow(unsafe_code)]

mod audio;
mod avio;
mod codec;
mod coded;
mod decoder;
mod demux;
mod encoder;
mod error;
mod faults;
mod filter;
mod frame;
mod hardware;
mod log;
mod memory;
mod mux;
mod packet;
mod picture;
mod scale;
pub mod side_data;
mod stream;
mod subtitle;
mod syntax;
mod tags;
mod timecode;

use std::ffi::{CString, c_int, c_void};

pub use audio::AudioConverter;
pub use codec::{CodecInfo, EncoderInfo};
pub use coded::{Coded, FrameType};
pub use decoder::Decoder;
pub use demux::{Demuxer, Recognized};
pub use encoder::{Encoder, VideoSettings};
use error::{allocated, check, describe, fault};
pub use error::{excess, out_of_memory, too_large};
use ffmpeg_next::ffi;
pub use ffmpeg_next::format::stream::Disposition;
pub use ffmpeg_next::packet::Flags as PacketFlags;
pub use ffmpeg_next::{Packet, Rational, Rescale};
pub use filter::{Filter, Graph};
pub use frame::AvFrame;
pub use hardware::{Api, HardwareDevice, HardwareFault};
pub use log::{Faults, forward_log};
use log::{ran_out_of_memory, take_complaints};
pub use mux::{Muxer, MuxerInfo, StreamCodec};
pub use packet::{delay, is_hidden, is_shrunk, packet_of, share};
pub use picture::{Palette, Picture};
pub use scale::Scaler;
pub use stream::{Chapter, Program, Stream, StreamKind};
pub use subtitle::{SubtitleConverter, SubtitleDecoder};
pub use syntax::{Elements, SyntaxReader};
pub use tags::Tags;
pub use timecode::timecode_after;

use crate::pad::units::Ratio;

pub const MICROSECONDS: Rational = Rational(1, 1_000_000);

/// The time base in which each frame at `rate` lasts one tick.
pub fn time_base_of(rate: Ratio) -> Rational {
    Rational(rate.den as i32, rate.num as i32)
}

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

fn rational(ratio: Option<Ratio>) -> ffi::AVRational {
    ratio.map_or(ffi::AVRational { num: 0, den: 1 }, |ratio| ffi::AVRational {
        num: ratio.num as i32,
        den: ratio.den as i32,
    })
}

fn ratio(raw: ffi::AVRational) -> Option<Ratio> {
    Ratio::new(raw.num, raw.den)
}
