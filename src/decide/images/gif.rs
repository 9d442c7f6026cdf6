//! GIF. Its writer keeps each frame's colours, which FFmpeg's does not.

use super::{ImageRules, named, untuned};
use crate::diagnostics::usage;
use crate::metadata::ImageKind;

pub const RULES: ImageRules = ImageRules {
    serves: |_| true,
    tune: |facts, encoding, warnings| match facts.options.encoder_options.first() {
        Some((key, _)) => Err(usage!("gif has no option '{key}', nor any other; leave out --encoder-option")),
        None => Ok(untuned(facts, &encoding.name, &[], warnings)),
    },
    ..ImageRules::exact(ImageKind::Gif, |_| named("bgra"))
};
