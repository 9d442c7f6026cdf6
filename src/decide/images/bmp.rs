//! BMP. Its writer stores a BMP's pixels as they were stored, and FFmpeg's makes one from anything else.

use super::{ImageRules, named};
use crate::metadata::ImageKind;

pub const RULES: ImageRules = ImageRules {
    serves: |facts| {
        let options = facts.options;
        let is_own = facts.container.like_input && facts.origin.source.is_still();
        is_own && options.pix_fmt.is_none() && options.encoder_options.is_empty()
    },
    ..ImageRules::exact(ImageKind::Bmp, |facts| [named("bgra bgr24 pal8"), vec![facts.origin.decoded]].concat())
};
