//! The colour spaces that a file states without an ICC profile, and their H.273 codes.

use super::ffi;
use crate::pad::color::{ColorTags, Transfer, UNSPECIFIED};

/// H.273's primaries that JPEG XL has a name for.
const NAMED: [(u32, ffi::JxlPrimaries, ffi::JxlWhitePoint); 4] = [
    (1, ffi::JXL_PRIMARIES_SRGB, ffi::JXL_WHITE_POINT_D65),
    (9, ffi::JXL_PRIMARIES_2100, ffi::JXL_WHITE_POINT_D65),
    (11, ffi::JXL_PRIMARIES_P3, ffi::JXL_WHITE_POINT_DCI),
    (12, ffi::JXL_PRIMARIES_P3, ffi::JXL_WHITE_POINT_D65),
];

#[derive(Clone, Copy)]
pub struct ColorEncoding(pub(super) ffi::JxlColorEncoding);

impl ColorEncoding {
    /// The primaries of `tags`, or sRGB's if it has none, with the curve `transfer`.
    pub fn new(tags: ColorTags, transfer: Transfer) -> ColorEncoding {
        let mut raw = ffi::JxlColorEncoding {
            primaries: ffi::JXL_PRIMARIES_SRGB,
            white_point: ffi::JXL_WHITE_POINT_D65,
            rendering_intent: ffi::JXL_RENDERING_INTENT_RELATIVE,
            ..Default::default()
        };
        if let Some(&(_, primaries, white)) = NAMED.iter().find(|(code, ..)| *code == tags.primaries) {
            (raw.primaries, raw.white_point) = (primaries, white);
        } else if let Some(points) = tags.chromaticities() {
            (raw.primaries, raw.white_point) = (ffi::JXL_PRIMARIES_CUSTOM, ffi::JXL_WHITE_POINT_CUSTOM);
            [raw.primaries_red_xy, raw.primaries_green_xy, raw.primaries_blue_xy, raw.white_point_xy] = points;
        }
        (raw.transfer_function, raw.gamma) = match transfer {
            Transfer::Srgb | Transfer::Log(_) => (ffi::JXL_TRANSFER_FUNCTION_SRGB, 0.0),
            Transfer::Bt709 | Transfer::Smpte240 => (ffi::JXL_TRANSFER_FUNCTION_709, 0.0),
            Transfer::Gamma(gamma) => (ffi::JXL_TRANSFER_FUNCTION_GAMMA, 1.0 / gamma),
            Transfer::Linear => (ffi::JXL_TRANSFER_FUNCTION_LINEAR, 0.0),
            Transfer::Pq => (ffi::JXL_TRANSFER_FUNCTION_PQ, 0.0),
            Transfer::Hlg => (ffi::JXL_TRANSFER_FUNCTION_HLG, 0.0),
        };
        ColorEncoding(raw)
    }

    /// Its primaries and its curve. Either is unspecified if H.273 has no code for it.
    pub fn tags(self) -> ColorTags {
        let raw = self.for_grey(self.0.color_space == ffi::JXL_COLOR_SPACE_GRAY);
        let named = NAMED.iter().find(|&&(_, primaries, white)| (primaries, white) == (raw.primaries, raw.white_point));
        let is_gamma = raw.transfer_function == ffi::JXL_TRANSFER_FUNCTION_GAMMA;
        ColorTags {
            primaries: named.map_or(UNSPECIFIED, |(code, ..)| *code),
            // The named curves have H.273's numbers.
            transfer: if is_gamma { UNSPECIFIED } else { raw.transfer_function },
            ..ColorTags::NONE
        }
    }

    /// The same white and curve, for a grey picture or one in colour. Grey has no primaries of its own.
    pub(super) fn for_grey(self, is_grey: bool) -> ffi::JxlColorEncoding {
        let was_grey = self.0.color_space == ffi::JXL_COLOR_SPACE_GRAY;
        ffi::JxlColorEncoding {
            color_space: if is_grey { ffi::JXL_COLOR_SPACE_GRAY } else { ffi::JXL_COLOR_SPACE_RGB },
            primaries: if is_grey || was_grey { ffi::JXL_PRIMARIES_SRGB } else { self.0.primaries },
            ..self.0
        }
    }
}
