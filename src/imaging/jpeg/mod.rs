//! libjpeg-turbo.

mod coefficients;
mod compress;
mod decompress;

use std::ffi::{c_int, c_uint};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use anyhow::{Result, anyhow};
pub use coefficients::{Block, Coefficients, Rewrite};
pub use compress::{Settings, write_planes, write_rows};
pub use decompress::{Decompressor, Header};

use crate::ffmpeg::out_of_memory;
use crate::pad::avutil::string;

super::bindings!("jpeg");

/// The longest side that libjpeg takes.
pub const LONGEST_SIDE: usize = 65_500;
/// The side of a block of samples.
pub const BLOCK: usize = 8;

/// What a file's components are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Color {
    Grey,
    YCbCr,
    Rgb,
    /// Rows of either kind are CMYK in which 255 is no ink, as Adobe has it.
    Cmyk,
    Ycck,
}

impl Color {
    pub fn components(self) -> usize {
        match self {
            Color::Grey => 1,
            Color::YCbCr | Color::Rgb => 3,
            Color::Cmyk | Color::Ycck => 4,
        }
    }

    /// libjpeg's names for it in the file, and in rows.
    fn spaces(self) -> (ffi::J_COLOR_SPACE, ffi::J_COLOR_SPACE) {
        match self {
            Color::Grey => (ffi::JCS_GRAYSCALE, ffi::JCS_GRAYSCALE),
            Color::YCbCr => (ffi::JCS_YCbCr, ffi::JCS_YCbCr),
            Color::Rgb => (ffi::JCS_RGB, ffi::JCS_RGB),
            Color::Cmyk => (ffi::JCS_CMYK, ffi::JCS_CMYK),
            Color::Ycck => (ffi::JCS_YCCK, ffi::JCS_CMYK),
        }
    }
}

/// What libjpeg has met and gone on after.
#[derive(Debug, Clone, Default)]
pub struct Complaints {
    /// The first that means a part of the picture is wrong.
    pub damage: Option<String>,
    /// Whether coded data was left over. Damage does that, and so do some cameras.
    pub has_surplus: bool,
}

/// libjpeg's error manager, which its callbacks take for the whole of this.
#[repr(C)]
struct Errors {
    manager: ffi::jpeg_error_mgr,
    complaints: Complaints,
}

/// What unwinds from libjpeg's handler of errors, which must not return.
struct Fatal(c_uint, String);

impl Errors {
    /// The box is leaked, as libjpeg writes to it. Its owner frees it.
    fn leak() -> *mut Errors {
        let mut errors = Box::new(Errors { manager: Default::default(), complaints: Complaints::default() });
        // SAFETY: this only fills the struct in.
        unsafe { ffi::jpeg_std_error(&mut errors.manager) };
        errors.manager.error_exit = Some(fail);
        errors.manager.emit_message = Some(complain);
        Box::into_raw(errors)
    }
}

/// The code and the words of the latest message.
///
/// # Safety
/// `info` is a live object of libjpeg's.
unsafe fn message(info: ffi::j_common_ptr) -> (c_uint, String) {
    let mut text = [0; ffi::JMSG_LENGTH_MAX as usize];
    // SAFETY: the caller's promise, and a buffer of the length that libjpeg asks for.
    unsafe {
        if let Some(format) = (*(*info).err).format_message {
            format(info, text.as_mut_ptr());
        }
        ((*(*info).err).msg_code as c_uint, string(text.as_ptr()))
    }
}

unsafe extern "C-unwind" fn fail(info: ffi::j_common_ptr) {
    // SAFETY: libjpeg passes its live object.
    let (code, text) = unsafe { message(info) };
    resume_unwind(Box::new(Fatal(code, text)))
}

unsafe extern "C-unwind" fn complain(info: ffi::j_common_ptr, level: c_int) {
    // Other levels are traces.
    if level >= 0 {
        return;
    }
    // SAFETY: libjpeg passes its live object, whose manager is the start of an `Errors`.
    let ((code, text), complaints) = unsafe { (message(info), &mut (*(*info).err.cast::<Errors>()).complaints) };
    match code {
        ffi::JWRN_EXTRANEOUS_DATA => complaints.has_surplus = true,
        // These are slips in headers, and the picture is whole.
        ffi::JWRN_ADOBE_XFORM | ffi::JWRN_JFIF_MAJOR | ffi::JWRN_NOT_SEQUENTIAL => {}
        _ => drop(complaints.damage.get_or_insert(text)),
    }
}

/// Runs calls to libjpeg, and catches its error. The object is then fit only to be destroyed.
fn guarded<T>(calls: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(calls)).map_err(|payload| match payload.downcast::<Fatal>() {
        Ok(fatal) if fatal.0 == ffi::JERR_OUT_OF_MEMORY => out_of_memory(),
        Ok(fatal) => anyhow!("{}", fatal.1),
        Err(panic) => resume_unwind(panic),
    })
}
