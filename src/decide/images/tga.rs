//! TGA.

use super::{Facts, ImageRules, named};
use crate::metadata::ImageKind;
use crate::pad::avutil::PixFmt;

pub const RULES: ImageRules = ImageRules::exact(ImageKind::Tga, formats);

fn formats(facts: Facts<'_>) -> Vec<PixFmt> {
    let mut formats = named("bgr24 bgra rgb555le gray pal8 ya8");
    // Few readers know one bit, or a fourth byte that is no alpha, so only a TGA that has them keeps them.
    let own = facts.origin.decoded;
    formats.extend((facts.container.like_input && !formats.contains(&own)).then_some(own));
    formats
}
