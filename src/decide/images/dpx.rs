//! DPX.

use super::{Facts, ImageRules, named};
use crate::decide::codecs::Sizes;
use crate::metadata::ImageKind;
use crate::pad::avutil::PixFmt;

/// What every program reads.
const USUAL: &str = "gray rgb24 rgba abgr gray16le gray16be rgb48le rgb48be rgba64le rgba64be gbrp10le gbrp10be \
                     gbrp12le gbrp12be";
/// What only a DPX or `--pix-fmt` leads to.
const RARE: &str = "gray10le gray12le gbrap10le gbrap12le grayf32le grayf32be gbrpf32le gbrpf32be gbrapf32le gbrapf32be \
                    uyvy422 yuva422p yuv444p yuva444p yuv422p10le yuva422p10le yuv444p10le yuva444p10le yuv422p12le \
                    yuva422p12le yuv444p12le yuva444p12le yuv422p16le yuva422p16le yuv444p16le yuva444p16le";

pub const RULES: ImageRules =
    ImageRules { sizes: Sizes::Chroma, keeps_parts: true, ..ImageRules::exact(ImageKind::Dpx, formats) };

fn formats(facts: Facts<'_>) -> Vec<PixFmt> {
    let may_be_rare = facts.container.like_input || facts.options.pix_fmt.is_some();
    [named(USUAL), named(if may_be_rare { RARE } else { "" })].concat()
}
