//! The largest things we take on. `docs/reference.md` states the same figures.

use crate::diagnostics::coded;
use crate::pad::units::Size;

/// The longest side of a picture or canvas, in pixels.
pub const SIDE: usize = 65_535;
/// The most pixels in a picture or canvas: 16384x16384.
pub const PIXELS: usize = 1 << 28;
/// The most slices in a volume texture.
pub const DEPTH: usize = 2048;
/// The longest expression, in bytes.
pub const EXPRESSION_BYTES: usize = 4096;
/// The deepest nesting of brackets in an expression, as in FFmpeg.
pub const EXPRESSION_NESTING: usize = 99;
/// The largest `--blur`, in pixels.
pub const BLUR_SIGMA: f64 = 1024.0;

/// Says why `size` is too large, if it is.
pub fn excess(size: Size) -> Option<String> {
    (size.width > SIDE || size.height > SIDE || size.width * size.height > PIXELS)
        .then(|| format!("{size} is over the limit of {SIDE} pixels a side and {PIXELS} in all"))
}

/// The error for a canvas that has this `excess` over a limit: ours, FFmpeg's or a format's.
pub fn canvas_too_large(excess: &str) -> anyhow::Error {
    coded!(CanvasTooLarge, "a canvas of {excess}; ask for a smaller one")
}
