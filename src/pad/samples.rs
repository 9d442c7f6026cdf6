//! The pixel formats that image files have and FFmpeg lacks: CMYK, Lab, signed and wide integers, halves and doubles.

use crate::pad::layout::Model;
use crate::pad::units::Size;

/// What kind of number a sample is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Number {
    Unsigned,
    /// Two's complement in the low `bits` of its word. Black is 0, and white the largest value.
    Signed,
    Float,
}

/// A planar format, with one plane for each component in the model's own order, and alpha last.
///
/// A sample lies in the low bits of a little-endian word of 1, 2, 4 or 8 bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Samples {
    pub model: Model,
    pub alpha: bool,
    pub number: Number,
    /// From 1 to 64. A float has 16, 32 or 64.
    pub bits: u32,
    /// The pixels that share a chroma sample of YUV. Each side is a power of two.
    pub chroma: Size,
}

impl Samples {
    /// Opaque, with no subsampling.
    pub const fn new(model: Model, number: Number, bits: u32) -> Samples {
        Samples { model, alpha: false, number, bits, chroma: Size::ONE }
    }

    pub fn components(self) -> usize {
        let colors = match self.model {
            Model::Cmyk => 4,
            Model::Rgb | Model::Yuv | Model::Lab | Model::Xyz => 3,
            Model::Grey | Model::Palette | Model::Opaque => 1,
        };
        colors + usize::from(self.alpha)
    }

    /// The bytes of a sample's word.
    pub fn bytes(self) -> usize {
        (self.bits.div_ceil(8) as usize).next_power_of_two()
    }

    /// As in `cmyk-u8` or `graya-f16`.
    pub fn name(self) -> String {
        let model = match self.model {
            Model::Rgb => "rgb",
            Model::Yuv => "yuv",
            Model::Xyz => "xyz",
            Model::Cmyk => "cmyk",
            Model::Lab => "lab",
            Model::Grey | Model::Palette | Model::Opaque => "gray",
        };
        let number = match self.number {
            Number::Unsigned => 'u',
            Number::Signed => 's',
            Number::Float => 'f',
        };
        let chroma = if self.chroma == Size::ONE { String::new() } else { format!("-{}", self.chroma) };
        format!("{model}{}{chroma}-{number}{}", if self.alpha { "a" } else { "" }, self.bits)
    }
}
