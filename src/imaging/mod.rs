//! Safe wrappers over the C libraries of image formats. No policy.
#![allow(unsafe_code)]

pub mod jpeg;
pub mod jxl;
pub mod tiff;
pub mod webp;

/// The bindings that `build.rs` has made from a library's own headers, as a module called `ffi`.
macro_rules! bindings {
    ($file:literal) => {
        #[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks, reason = "generated")]
        mod ffi {
            include!(concat!(env!("OUT_DIR"), "/", $file, ".rs"));
        }
    };
}
use bindings;
