//! The pixel format that a JPEG's picture is decoded to.

use crate::decide::images::jpeg::CMYK;
use crate::imaging::jpeg::{Color, Header};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix};
use crate::pad::units::Size;

/// FFmpeg's `AVCHROMA_LOC_CENTER`.
const CENTRED: u32 = 2;

/// The pixels that share a sample of Cb and Cr, if there is such a block.
pub fn chroma(header: &Header) -> Option<Size> {
    match (header.color, &header.sampling[..]) {
        (Color::Grey, _) => Some(Size::ONE),
        (Color::YCbCr, &[luma, blue, red]) if blue == red && luma.is_multiple_of(blue) => Some(luma.in_blocks(blue)),
        _ => None,
    }
}

pub fn format_of(header: &Header) -> (PixFmt, ColorTags) {
    let tags = ColorTags { full_range: Some(true), ..ColorTags::NONE };
    let luma_tags = ColorTags { matrix: Matrix::BT470, chroma_location: CENTRED, ..tags };
    // A subsampling that no format has takes the next finer one.
    let yuv = match chroma(header).map(|block| (block.width, block.height)) {
        Some((4, 1)) => "yuvj411p",
        Some((2 | 4, 2 | 4)) => "yuvj420p",
        Some((2, 1)) => "yuvj422p",
        Some((1, 2 | 4)) => "yuvj440p",
        _ => "yuvj444p",
    };
    match header.color {
        Color::Grey => (PixFmt::known("gray"), luma_tags),
        Color::YCbCr => (PixFmt::known(yuv), luma_tags),
        Color::Rgb => (PixFmt::known("gbrp"), tags),
        Color::Cmyk | Color::Ycck => (CMYK.into(), tags),
    }
}
