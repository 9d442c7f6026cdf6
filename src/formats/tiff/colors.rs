//! What a directory's tags say of its colours.

use super::form::Form;
use crate::metadata::ifd::{Listing, Value};
use crate::metadata::tiff::{EXTRA_SAMPLES, YCBCR_RANGE, YCBCR_SITING, YCBCR_WEIGHTS};
use crate::metadata::{Metadata, Native};
use crate::pad::color::{ColorTags, Matrix};
use crate::pad::layout::Model;
use crate::pad::samples::Number;

/// Each matrix with the weight of red in its luma.
const MATRICES: [(Matrix, f64); 4] =
    [(Matrix::BT470, 0.299), (Matrix::BT709, 0.2126), (Matrix::BT2020, 0.2627), (Matrix(7), 0.212)];
pub const FULL_RANGE: [f64; 6] = [0.0, 255.0, 128.0, 255.0, 128.0, 255.0];
pub const LIMITED_RANGE: [f64; 6] = [16.0, 235.0, 128.0, 240.0, 128.0, 240.0];
/// H.273's code for the curve of sRGB, and FFmpeg's for chroma that lies on the first pixel of its block.
const SRGB: u32 = 13;
pub const COSITED: u32 = 3;

/// What the directory says of its colours. YCbCr that has no match in them is noted in `metadata`.
pub fn read(listing: &Listing, form: &Form, metadata: &mut Metadata) -> ColorTags {
    let premultiplied = form.shown.alpha && listing.integers(EXTRA_SAMPLES).iter().find(|&&code| code != 0) == Some(&1);
    let mut tags = ColorTags { premultiplied, ..ColorTags::NONE };
    if matches!(form.shown.model, Model::Cmyk | Model::Lab) && form.shown.number == Number::Float {
        // Other floats are linear light, but these become sRGB's own values.
        tags.transfer = SRGB;
    }
    if form.shown.model != Model::Yuv {
        return tags;
    }
    let reals = |tag| listing.tags.get(&tag).map(Value::as_reals).unwrap_or_default();
    let red = reals(YCBCR_WEIGHTS).first().copied().unwrap_or(MATRICES[0].1);
    let (matrix, weight) =
        MATRICES.into_iter().min_by(|a, b| (a.1 - red).abs().total_cmp(&(b.1 - red).abs())).unwrap_or(MATRICES[0]);
    let range: Vec<_> = reals(YCBCR_RANGE).iter().map(|value| value / 2f64.powi(form.bits as i32 - 8)).collect();
    let is_full = range.first().is_none_or(|&black| black < 8.0);
    let usual = if is_full { FULL_RANGE } else { LIMITED_RANGE };
    if (weight - red).abs() > 0.002 || range.iter().zip(usual).any(|(value, usual)| (value - usual).abs() > 1.5) {
        metadata.native.push(Native::new(Some("own matrix or range of YCbCr"), &[], &[]));
    }
    let chroma_location = if listing.integer(YCBCR_SITING) == Some(2) { COSITED } else { 2 };
    ColorTags { matrix, full_range: Some(is_full), chroma_location, ..tags }
}
