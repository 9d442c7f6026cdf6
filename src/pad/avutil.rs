//! FFmpeg boundary: the tables and parsers of libavutil that do no I/O.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int};
use std::fmt;

use ffmpeg_next::ffi;

use crate::pad::layout::Model;
use crate::pad::samples::{Number, Samples};
use crate::pad::units::Ratio;

// Declared again with integers in place of enums: a newer library can hold values that the Rust enum lacks.
unsafe extern "C" {
    safe fn av_pix_fmt_desc_get(format: c_int) -> *const ffi::AVPixFmtDescriptor;
    fn av_get_pix_fmt(name: *const c_char) -> c_int;
}

/// Copies a C string. Null gives the empty string.
///
/// # Safety
/// `text` is null or ends in a NUL.
pub unsafe fn string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}

/// A pixel format.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PixFmt(Owner);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Ffmpeg(c_int),
    Ours(Samples),
}

impl From<Samples> for PixFmt {
    fn from(samples: Samples) -> PixFmt {
        PixFmt(Owner::Ours(samples))
    }
}

/// Where a component's samples lie, in FFmpeg's terms.
#[derive(Debug, Clone, Copy)]
pub struct ComponentDescriptor {
    pub plane: usize,
    pub step: usize,
    pub offset: isize,
    pub shift: u32,
    pub depth: u32,
}

/// A pixel format, described as FFmpeg does.
#[derive(Debug, Clone)]
pub struct Descriptor {
    pub name: String,
    pub components: Vec<ComponentDescriptor>,
    pub log2_chroma: (u32, u32),
    pub big_endian: bool,
    pub palette: bool,
    pub bitstream: bool,
    pub hardware: bool,
    pub rgb: bool,
    pub alpha: bool,
    pub bayer: bool,
    pub float: bool,
}

impl From<Samples> for Descriptor {
    fn from(samples: Samples) -> Descriptor {
        let component =
            |plane| ComponentDescriptor { plane, step: samples.bytes(), offset: 0, shift: 0, depth: samples.bits };
        Descriptor {
            name: samples.name(),
            components: (0..samples.components()).map(component).collect(),
            log2_chroma: (samples.chroma.width.ilog2(), samples.chroma.height.ilog2()),
            big_endian: false,
            palette: false,
            bitstream: false,
            hardware: false,
            rgb: samples.model == Model::Rgb,
            alpha: samples.alpha,
            bayer: false,
            float: samples.number == Number::Float,
        }
    }
}

impl PixFmt {
    pub fn from_raw(value: c_int) -> Option<PixFmt> {
        let found = av_pix_fmt_desc_get(value);
        // SAFETY: a descriptor that is not null is a static table entry.
        (!found.is_null() && unsafe { !(*found).name.is_null() }).then_some(PixFmt(Owner::Ffmpeg(value)))
    }

    /// FFmpeg's number for it. One of ours is `AV_PIX_FMT_NONE`, which every call refuses.
    pub fn raw(self) -> c_int {
        match self.0 {
            Owner::Ffmpeg(value) => value,
            Owner::Ours(_) => -1,
        }
    }

    /// Its description, if it is one of ours.
    pub fn samples(self) -> Option<Samples> {
        match self.0 {
            Owner::Ffmpeg(_) => None,
            Owner::Ours(samples) => Some(samples),
        }
    }

    pub fn from_name(name: &str) -> Option<PixFmt> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name is a C string.
        PixFmt::from_raw(unsafe { av_get_pix_fmt(name.as_ptr()) })
    }

    /// A format that every FFmpeg has.
    pub fn known(name: &'static str) -> PixFmt {
        PixFmt::from_name(name).expect("a pixel format that every supported FFmpeg has")
    }

    /// Every format of FFmpeg's that lives in ordinary memory.
    pub fn all() -> impl Iterator<Item = PixFmt> {
        (0..).take_while(|&value| !av_pix_fmt_desc_get(value).is_null()).filter_map(PixFmt::from_raw).filter(|format| {
            let descriptor = format.descriptor();
            !descriptor.hardware && !descriptor.components.is_empty()
        })
    }

    pub fn name(self) -> String {
        self.descriptor().name
    }

    pub fn descriptor(self) -> Descriptor {
        if let Some(samples) = self.samples() {
            return samples.into();
        }
        // SAFETY: `from_raw` saw that this static table entry exists and has a name.
        let (raw, name) = unsafe {
            let raw = &*av_pix_fmt_desc_get(self.raw());
            (raw, string(raw.name))
        };
        let flag = |bit: c_int| raw.flags & bit as u64 != 0;
        let component = |c: &ffi::AVComponentDescriptor| ComponentDescriptor {
            plane: c.plane as usize,
            step: c.step as usize,
            offset: c.offset as isize,
            shift: c.shift as u32,
            depth: c.depth as u32,
        };
        let mut components: Vec<_> = raw.comp[..raw.nb_components as usize].iter().map(component).collect();
        if name == "rgb8" {
            // FFmpeg 5.1 describes it as 2:3:3, while its scaler and every later version use 3:3:2.
            for (component, bits) in components.iter_mut().zip([(5, 3), (2, 3), (0, 2)]) {
                (component.shift, component.depth) = bits;
            }
        }
        Descriptor {
            name,
            components,
            log2_chroma: (raw.log2_chroma_w.into(), raw.log2_chroma_h.into()),
            big_endian: flag(ffi::AV_PIX_FMT_FLAG_BE),
            palette: flag(ffi::AV_PIX_FMT_FLAG_PAL),
            bitstream: flag(ffi::AV_PIX_FMT_FLAG_BITSTREAM),
            hardware: flag(ffi::AV_PIX_FMT_FLAG_HWACCEL),
            rgb: flag(ffi::AV_PIX_FMT_FLAG_RGB),
            alpha: flag(ffi::AV_PIX_FMT_FLAG_ALPHA),
            bayer: flag(ffi::AV_PIX_FMT_FLAG_BAYER),
            float: flag(ffi::AV_PIX_FMT_FLAG_FLOAT),
        }
    }

    /// The `yuvj` formats are their `yuv` twins with full range implied.
    pub fn implies_full_range(self) -> bool {
        self.name().starts_with("yuvj")
    }

    /// The same memory layout, with no range implied.
    pub fn without_implied_range(self) -> PixFmt {
        PixFmt::from_name(&self.name().replacen("yuvj", "yuv", 1)).unwrap_or(self)
    }
}

impl fmt::Display for PixFmt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

impl fmt::Debug for PixFmt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// FFmpeg's colour names with their sRGB values.
pub fn named_colors() -> impl Iterator<Item = (String, [u8; 3])> {
    (0..).map_while(|index| {
        let mut rgb = std::ptr::null();
        // SAFETY: past the table's end the name is null; otherwise `rgb` points at three static bytes.
        unsafe {
            let name = ffi::av_get_known_color_name(index, &mut rgb);
            (!name.is_null()).then(|| (string(name), *rgb.cast::<[u8; 3]>()))
        }
    })
}

/// Reads a number in any of FFmpeg's forms (`.5`, `0x10`, `2Ki`, `3dB`) from the start of `text`, with its length.
pub fn leading_number(text: &str) -> Option<(f64, usize)> {
    let text = CString::new(text.split('\0').next()?).ok()?;
    let mut end = std::ptr::null_mut();
    // SAFETY: the text is a C string, and `end` comes back pointing into it.
    let (value, length) = unsafe {
        let value = ffi::av_strtod(text.as_ptr(), &mut end);
        (value, end.cast_const().offset_from(text.as_ptr()) as usize)
    };
    (length > 0).then_some((value, length))
}

/// The nearest fraction with terms of at most `largest`, if `value` is positive and in that range.
pub fn nearest_ratio(value: f64, largest: i32) -> Option<Ratio> {
    // SAFETY: plain arithmetic.
    let found = unsafe { ffi::av_d2q(value, largest) };
    Ratio::new(found.num, found.den)
}

/// FFmpeg's own value for an expression: the oracle for ours.
#[cfg(test)]
pub fn evaluate(text: &str, variables: &[(&str, f64)]) -> Option<f64> {
    use std::ptr::{null, null_mut};
    let text = CString::new(text).ok()?;
    let names: Vec<CString> = variables.iter().map(|(name, _)| CString::new(*name).unwrap()).collect();
    let names: Vec<_> = names.iter().map(|name| name.as_ptr()).chain([null()]).collect();
    let values: Vec<f64> = variables.iter().map(|(_, value)| *value).collect();
    let mut tree = null_mut();
    // SAFETY: the names end in null and match the values; the tree is freed once. The offset of 100 mutes the log.
    unsafe {
        if ffi::av_expr_parse(&mut tree, text.as_ptr(), names.as_ptr(), null(), null(), null(), null(), 100, null_mut())
            < 0
        {
            return None;
        }
        let value = ffi::av_expr_eval(tree, values.as_ptr(), null_mut());
        ffi::av_expr_free(tree);
        Some(value)
    }
}
